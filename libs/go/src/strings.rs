//! Go's `strings` and `unicode`, on strings that need not be UTF-8.

use std::borrow::Cow;

/// The text that ranging over a Go string sees: each invalid byte is one U+FFFD.
pub fn to_valid_utf8(text: &[u8]) -> Cow<'_, str> {
    bulkhead_scan::as_str(text).map_or_else(|| runes(text).map(|(c, _)| c).collect(), Cow::Borrowed)
}

/// Each character with the bytes that it came from.
pub fn runes(text: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    text.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid();
        let bytes = move |(at, c): (usize, char)| (c, &valid.as_bytes()[at..at + c.len_utf8()]);
        let invalid = chunk.invalid().chunks(1).map(|byte| (char::REPLACEMENT_CHARACTER, byte));
        valid.char_indices().map(bytes).chain(invalid)
    })
}

/// `strings.ToUpper`, which maps one character to one: `ß` stays.
pub fn to_upper(text: &[u8]) -> String {
    let shifted = |c: char, by: u32| char::from_u32(u32::from(c) + by).unwrap_or(c);
    let upper = |c| match c {
        // Greek with iota subscript, where Rust knows only the mapping to two characters.
        '\u{1f80}'..='\u{1f87}' | '\u{1f90}'..='\u{1f97}' | '\u{1fa0}'..='\u{1fa7}' => {
            shifted(c, 8)
        }
        '\u{1fb3}' | '\u{1fc3}' | '\u{1ff3}' => shifted(c, 9),
        _ => only(c.to_uppercase()).unwrap_or(c),
    };
    to_valid_utf8(text).chars().map(upper).collect()
}

/// `strings.ToLower`, which maps one character to one, wherever it stands in a word.
pub fn to_lower(text: &[u8]) -> String {
    to_valid_utf8(text).chars().map(|c| c.to_lowercase().next().unwrap_or(c)).collect()
}

fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if chars.len() == 1 { chars.next() } else { None }
}

/// `strings.ReplaceAll`. An empty `old` matches around every character.
pub fn replace_all(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    if old.is_empty() {
        out.extend_from_slice(new.as_bytes());
        for (_, bytes) in runes(text) {
            out.extend_from_slice(bytes);
            out.extend_from_slice(new.as_bytes());
        }
        return out;
    }
    // `old` is valid, so no match holds an invalid byte.
    for chunk in text.utf8_chunks() {
        out.extend_from_slice(chunk.valid().replace(old, new).as_bytes());
        out.extend_from_slice(chunk.invalid());
    }
    out
}

/// `unicode.IsPrint`.
pub fn is_print(c: char) -> bool {
    // Rust escapes the same categories, and combining marks too if they come first.
    matches!(c, ' '..='~') || String::from_iter(['a', c]).escape_debug().count() == 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_maps_one_character_to_one() {
        assert_eq!(to_upper("straße ᾳ é".as_bytes()), "STRAßE ᾼ É");
        assert_eq!(to_lower("İ ΟΔΟΣ".as_bytes()), "i οδοσ");
    }

    #[test]
    fn each_invalid_byte_is_one_replacement() {
        assert_eq!(to_valid_utf8(b"a\xe2\x82b"), "a\u{fffd}\u{fffd}b");
    }

    #[test]
    fn replacing_keeps_invalid_bytes() {
        assert_eq!(replace_all(b"a-\xff-b", "-", "+"), b"a+\xff+b");
        assert_eq!(replace_all("aé".as_bytes(), "", "."), ".a.é.".as_bytes());
    }
}
