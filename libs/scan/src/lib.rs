//! Searches text sixteen bytes at a time, also where the text is shorter than that.
//!
//! Most of what a guest searches is keys and short lines. On those, `memchr` and the standard
//! library go byte by byte, at a dozen units of fuel each.
//!
//! - [`find`] looks for the bytes that a test marks in a [`Block`].
//! - [`json`] writes strings, and splits the JSON that the host writes.

mod block;
pub mod json;

pub use self::block::Block;

/// The first byte at or after `from` that a test marks.
#[inline(always)]
pub fn find(text: &[u8], mut from: usize, test: impl Fn(Block) -> u32) -> Option<usize> {
    let marks = loop {
        match (text[from..].first_chunk(), text.last_chunk()) {
            (Some(block), _) => match test(Block::new(*block)) {
                0 => from += Block::BYTES,
                marks => break marks,
            },
            (_, Some(last)) => break test(Block::new(*last)) >> (from + Block::BYTES - text.len()),
            _ => break mark_short(text, &test) >> from,
        }
    };
    (marks != 0).then(|| from + marks.trailing_zeros() as usize)
}

/// Tests the start and the end of a text side by side. Between them they cover it.
#[inline(always)]
fn mark_short(text: &[u8], test: impl Fn(Block) -> u32) -> u32 {
    fn ends<const N: usize>(text: &[u8]) -> Option<[u64; 2]> {
        let word = |end: &[u8; N]| {
            let mut word = [0; 8];
            word[..N].copy_from_slice(end);
            u64::from_le_bytes(word)
        };
        Some([word(text.first_chunk()?), word(text.last_chunk()?)])
    }
    let (width, words) = match () {
        () if let Some(words) = ends::<8>(text) => (8, words),
        () if let Some(words) = ends::<4>(text) => (4, words),
        () if let Some(words) = ends::<2>(text) => (2, words),
        () if let Some(words) = ends::<1>(text) => (1, words),
        () => return 0,
    };
    let marks = test(Block::of_words(words));
    let filled = (1 << width) - 1;
    marks & filled | (marks >> 8 & filled) << (text.len() - width)
}

/// [`str::from_utf8`], but quick on short ASCII.
#[inline]
#[expect(unsafe_code, reason = "the point is to skip the slower check")]
pub fn as_str(text: &[u8]) -> Option<&str> {
    match find(text, 0, Block::beyond_ascii) {
        // SAFETY: ASCII is UTF-8.
        None => Some(unsafe { str::from_utf8_unchecked(text) }),
        Some(_) => str::from_utf8(text).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_plain_search_finds() {
        for length in 0..40 {
            for (first, second) in (0..=length).flat_map(|a| (a..=length).map(move |b| (a, b))) {
                let text =
                    Vec::from_iter((0..length).map(|at| u8::from(at != first && at != second)));
                for from in 0..=length {
                    let wanted = (from..length).find(|at| text[*at] == 0);
                    assert_eq!(find(&text, from, |block| block.equal(0)), wanted);
                }
            }
        }
    }

    #[test]
    fn only_utf8_is_a_str() {
        assert_eq!([&b"a"[..], "é".as_bytes(), b"a\xff"].map(as_str), [Some("a"), Some("é"), None]);
    }
}
