//! The order in which keys are written: `a2` before `a10`, and punctuation before digits before
//! letters.

/// Whose order it is. They differ only where a letter follows a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyOrder {
    /// For Kubernetes' objects: `a1-`, `a1b`, `a12`. go-yaml v2 swaps the last two, which this does
    /// not follow, since `a2` would then be both before and after them.
    Kubernetes,
    /// go-yaml v3: `a1b`, `a1-`, `a12`.
    V3,
}

impl KeyOrder {
    /// Whether `a` is written before `b`.
    pub fn precedes(self, a: &str, b: &str) -> bool {
        let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
            return a.len() < b.len();
        };
        let mut shared_digits = a[..at].bytes().rev().take_while(u8::is_ascii_digit);
        match (x.is_alphabetic(), y.is_alphabetic()) {
            (true, true) => x < y,
            (false, false) => {
                // A zero counts if the number has begun before it.
                let has_begun = (x == '0' || y == '0') && shared_digits.any(|digit| digit != b'0');
                (number(&a[at..], has_begun), x) < (number(&b[at..], has_begun), y)
            }
            (is_letter, _) => {
                let ends_number = shared_digits.next().is_some();
                let other_goes_on = x.is_ascii_digit() || y.is_ascii_digit();
                let letter_is_first = ends_number && (self == Self::V3 || other_goes_on);
                is_letter == letter_is_first
            }
        }
    }
}

/// The number that a text begins with, which wraps as Go's does, and the count of its digits.
fn number(text: &str, has_begun: bool) -> (i64, usize) {
    let digits = text.bytes().take_while(u8::is_ascii_digit);
    digits.fold((has_begun.into(), 0), |(sum, count), digit| {
        (sum.wrapping_mul(10).wrapping_add((digit - b'0').into()), count + 1)
    })
}

/// A merge sort. The order of keys is not quite total, and the standard sort may panic on such a one.
pub fn sorted<T>(mut members: Vec<T>, precedes: impl Fn(&T, &T) -> bool + Copy) -> Vec<T> {
    if members.is_sorted_by(|a, b| !precedes(b, a)) {
        return members;
    }
    let second_half = members.split_off(members.len() / 2);
    let mut right = sorted(second_half, precedes).into_iter().peekable();
    let mut merged = Vec::new();
    for member in sorted(members, precedes) {
        merged.extend(std::iter::from_fn(|| right.next_if(|other| precedes(other, &member))));
        merged.push(member);
    }
    merged.extend(right);
    merged
}
