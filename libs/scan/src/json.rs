//! JSON as the host writes it: valid, with no white space, and with no needless escape.
//!
//! The functions that split it may panic on any other text.

use std::borrow::Cow;
use std::fmt::Write;

use crate::{Block, find};

#[inline(always)]
fn needs_escape(block: Block) -> u32 {
    block.below(b' ') | block.equal(b'"') | block.equal(b'\\')
}

/// Appends a string in quotes.
#[inline]
pub fn write_string(out: &mut String, text: &str) {
    out.push('"');
    write_escaped(out, text);
    out.push('"');
}

/// Appends a string as it stands between quotes.
#[inline]
pub fn write_escaped(out: &mut String, text: &str) {
    match find(text.as_bytes(), 0, needs_escape) {
        None => out.push_str(text),
        Some(first) => write_with_escapes(out, text, first),
    }
}

#[inline(never)]
fn write_with_escapes(out: &mut String, text: &str, first: usize) {
    let mut written = 0;
    let mut next = Some(first);
    while let Some(at) = next {
        if at > written {
            out.push_str(&text[written..at]);
        }
        out.push('\\');
        match text.as_bytes()[at] {
            b'\n' => out.push('n'),
            b'"' => out.push('"'),
            b'\\' => out.push('\\'),
            b'\r' => out.push('r'),
            b'\t' => out.push('t'),
            0x08 => out.push('b'),
            0x0c => out.push('f'),
            other => _ = write!(out, "u{other:04x}"),
        }
        written = at + 1;
        next = find(text.as_bytes(), written, needs_escape);
    }
    out.push_str(&text[written..]);
}

/// A string as it stands between quotes.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    write_escaped(&mut escaped, text);
    escaped
}

/// The string that stands between quotes.
#[inline]
pub fn unescape(escaped: &str) -> Cow<'_, str> {
    if find(escaped.as_bytes(), 0, |block| block.equal(b'\\')).is_none() {
        return escaped.into();
    }
    serde_json::from_str(&["\"", escaped, "\""].concat()).map_or(escaped.into(), Cow::Owned)
}

/// What stands between a string's quotes; `None` for any other value.
#[inline]
pub fn inside_quotes(value: &str) -> Option<&str> {
    value.strip_prefix('"')?.strip_suffix('"')
}

/// The items of a list.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut cursor = Cursor::new(list);
    std::iter::from_fn(move || cursor.next_part().then(|| cursor.value()))
}

/// The escaped keys of an object, each with its value.
pub fn members(object: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut cursor = Cursor::new(object);
    std::iter::from_fn(move || cursor.next_part().then(|| (cursor.key(), cursor.value())))
}

/// Goes through a text once, into the lists and objects that its caller wants opened.
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    /// Stands before a value.
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// The first byte of the value ahead.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.text.as_bytes()[self.at]
    }

    /// Before a list or an object, or after a part of one: moves to its next part, or else past it.
    #[inline]
    pub fn next_part(&mut self) -> bool {
        let passed = self.peek();
        self.at += 1;
        let is_empty = matches!(passed, b'[' | b'{') && matches!(self.peek(), b']' | b'}');
        self.at += usize::from(is_empty);
        !is_empty && !matches!(passed, b']' | b'}')
    }

    /// Moves past a member's key, and returns it still escaped.
    #[inline]
    pub fn key(&mut self) -> &'a str {
        let start = self.at + 1;
        let end = self.string_end(self.at);
        self.at = end + 1;
        &self.text[start..end - 1]
    }

    /// Moves past a value, and returns its text.
    #[inline]
    pub fn value(&mut self) -> &'a str {
        let start = self.at;
        let bytes = self.text.as_bytes();
        self.at = match self.peek() {
            b'"' => self.string_end(start),
            b'[' | b'{' => self.group_end(start),
            _ => find(bytes, start, |chunk| {
                chunk.equal(b',') | chunk.equal(b']') | chunk.equal(b'}')
            })
            .unwrap_or(bytes.len()),
        };
        &self.text[start..self.at]
    }

    fn string_end(&self, quote: usize) -> usize {
        let bytes = self.text.as_bytes();
        let mut from = quote + 1;
        while let Some(at) = find(bytes, from, |block| block.equal(b'"') | block.equal(b'\\')) {
            if bytes[at] == b'"' {
                return at + 1;
            }
            from = at + 2;
        }
        unreachable!("every string ends")
    }

    fn group_end(&self, mut from: usize) -> usize {
        let bytes = self.text.as_bytes();
        // Brackets of the other kind pair up inside, so they need no counting.
        let (open, close) = if bytes[from] == b'[' { (b'[', b']') } else { (b'{', b'}') };
        let counts = |block: Block| block.equal(b'"') | block.equal(open) | block.equal(close);
        let mut depth = 0;
        while let Some(at) = find(bytes, from, counts) {
            from = at + 1;
            match bytes[at] {
                b'"' => from = self.string_end(at),
                byte if byte == open => depth += 1,
                _ if depth == 1 => return from,
                _ => depth -= 1,
            }
        }
        unreachable!("every bracket closes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_inside_strings_end_nothing() {
        let object = r#"{"a\"":"},\\","":[{"b":"]"},[]],"c":-1.5}"#;
        let found: Vec<_> = members(object).collect();
        assert_eq!(found, [(r#"a\""#, r#""},\\""#), ("", r#"[{"b":"]"},[]]"#), ("c", "-1.5")]);
        assert_eq!(items(found[1].1).collect::<Vec<_>>(), [r#"{"b":"]"}"#, "[]"]);
        assert_eq!((members("{}").count(), items("[]").count(), items("[0]").count()), (0, 0, 1));
    }

    #[test]
    fn each_character_is_escaped_as_serde_does_wherever_it_stands() {
        for (special, at) in ('\0'..='\u{80}').flat_map(|c| (0..20).map(move |at| (c, at))) {
            let text = format!("{}{special}é{special}", "a".repeat(at));
            let mut written = String::new();
            write_string(&mut written, &text);
            assert_eq!(written, serde_json::to_string(&text).unwrap());
            assert_eq!(unescape(inside_quotes(&written).unwrap()), text);
        }
    }
}
