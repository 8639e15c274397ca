//! Damages samples at random, from a fixed seed: the quick form of `make fuzz`, for `make test`.
//!
//! With `MUTATION_SECONDS` set, each test goes on for that long. `MUTATION_SEED` picks other cases.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

const MAX_BYTES: usize = 16 << 10;
const EDGE_BYTES: [u8; 8] = [0, 1, 0x7f, 0x80, 0xff, b'0', b'7', b'\n'];

/// Gives `check` this many mutants of the samples. `words` are pieces of the format.
///
/// `check` panics on a fault, and says whether its input was accepted. Those that were are mutated
/// further.
pub fn run(samples: &[&[u8]], words: &[&str], cases: usize, check: impl Fn(&[u8]) -> bool) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let end = setting("MUTATION_SECONDS").map(|time| Instant::now() + Duration::from_secs(time));
    let mut random = Random(setting("MUTATION_SEED").unwrap_or(1));
    for sample in samples {
        assert!(check(sample), "a sample is refused: {}", sample.escape_ascii());
    }
    let mut descendants: Vec<_> = samples.iter().map(|sample| sample.to_vec()).collect();
    let mut tried = 0;
    let mut accepted = 0;
    while end.map_or(tried < cases, |end| Instant::now() < end) {
        let line = random.below(samples.len());
        if random.below(50) == 0 {
            descendants[line] = samples[line].to_vec();
        }
        let mut input = descendants[line].clone();
        for _ in 0..=random.below(3) {
            mutate(&mut input, samples, words, &mut random);
        }
        input.truncate(MAX_BYTES);
        let Ok(is_accepted) = catch_unwind(AssertUnwindSafe(|| check(&input))) else {
            panic!("case {tried} is b\"{}\"", input.escape_ascii());
        };
        tried += 1;
        if is_accepted {
            accepted += 1;
            descendants[line] = input;
        }
    }
    println!("{tried} mutants, of which {accepted} were accepted");
    assert!(0 < accepted && accepted < tried, "the mutants do not reach both outcomes");
}

fn mutate(input: &mut Vec<u8>, samples: &[&[u8]], words: &[&str], random: &mut Random) {
    let word = random.pick(words).bytes();
    if input.is_empty() {
        return input.extend(word);
    }
    let at = random.below(input.len());
    let end = input.len().min(at + 1 + random.below(16));
    match random.below(10) {
        0 => input[at] ^= 1 << random.below(8),
        1 => input[at] = random.pick(&EDGE_BYTES),
        2 => drop(input.drain(at..end)),
        3 => drop(input.splice(at..at, word)),
        4 => input[at..].iter_mut().zip(word).for_each(|(old, new)| *old = new),
        5 => {
            let copies = input[at..end].repeat(1 << random.below(9));
            input.splice(at..at, copies);
        }
        6 => {
            let other = random.pick(samples);
            let piece = other[random.below(other.len())..].iter().take(1 << random.below(11));
            input.splice(at..at, piece.copied());
        }
        7 => input.truncate(at),
        _ => {
            let is_edge = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'$';
            let start = input[..at].iter().rposition(is_edge).map_or(0, |edge| edge + 1);
            let end = input[at..].iter().position(is_edge).map_or(input.len(), |edge| at + edge);
            input.splice(start..end, word);
        }
    }
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}
