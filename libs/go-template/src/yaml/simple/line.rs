//! What stands on one line: keys, scalars, and lists and mappings in brackets.

use crate::{List, ListKind, Text, Value};
use bulkhead_scan::find;

use crate::yaml::MAX_DEPTH;
use crate::yaml::dialect::{Dialect, Member};

/// libyaml looks no further than this for the colon after a key.
const MAX_KEY_BYTES: usize = 1000;

/// A value, and the text after it.
type Read<'a> = Option<(Value, &'a str)>;

#[derive(Clone, Copy)]
pub struct Values<'a> {
    /// The text whose memory strings share.
    pub source: &'a Text,
    pub dialect: Dialect,
}

pub fn is_item(text: &str) -> bool {
    matches!(text.as_bytes(), [b'-'] | [b'-', b' ', ..])
}

pub fn is_blank(text: &str) -> bool {
    matches!(text.as_bytes(), [] | [b'#', ..])
}

/// Splits a plain scalar from what ends it: a comment, or the colon after a key.
fn split_plain(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let mut from = 0;
    while let Some(at) = find(bytes, from, |block| block.equal(b':') | block.equal(b'#')) {
        let ends = match bytes[at] {
            b':' => matches!(bytes.get(at + 1), None | Some(b' ')),
            _ => bytes[..at].last() == Some(&b' '),
        };
        if ends {
            let (plain, rest) = text.split_at(at);
            return (plain.trim_ascii_end(), rest);
        }
        from = at + 1;
    }
    (text.trim_ascii_end(), "")
}

impl<'a> Values<'a> {
    /// The key that a line begins with, and what follows its colon.
    #[inline]
    pub fn key(self, text: &'a str) -> Read<'a> {
        let (key, rest) = match text.as_bytes().first()? {
            b'"' | b'\'' => self.quoted(text)?,
            first if first.is_ascii_alphanumeric() => {
                let (key, rest) = split_plain(text);
                (self.dialect.plain(key, self.source), rest)
            }
            _ => return None,
        };
        let is_key = matches!(rest.as_bytes(), [b':'] | [b':', b' ', ..]);
        (is_key && text.len() - rest.len() < MAX_KEY_BYTES)
            .then(|| (key, rest[1..].trim_ascii_start()))
    }

    /// The value that fills the rest of a line.
    pub fn value(self, text: &'a str, depth: usize) -> Option<Value> {
        let first = text.as_bytes().first()?;
        if first.is_ascii_alphanumeric() || b"/._(<$~-".contains(first) && !is_item(text) {
            let (plain, rest) = split_plain(text);
            return is_blank(rest).then(|| self.dialect.plain(plain, self.source));
        }
        let (value, rest) = self.flow(text, depth)?;
        (rest.is_empty() || rest.starts_with(' ') && is_blank(rest.trim_ascii_start()))
            .then_some(value)
    }

    fn quoted(self, text: &'a str) -> Read<'a> {
        let bytes = text.as_bytes();
        let mut from = 1;
        let mark = bytes[0];
        loop {
            let at = find(bytes, from, |block| block.equal(mark) | block.equal(b'\\'))?;
            match (mark, &bytes[at..]) {
                // JSON and YAML agree on these escapes.
                (b'"', [b'\\', b'"' | b'\\' | b'n' | b't', ..]) => from = at + 2,
                (_, [b'\\', ..]) => return None,
                _ if from == 1 => {
                    let inside = self.source.view(&bytes[1..at]);
                    return Some((Value::String(inside), &text[at + 1..]));
                }
                _ => {
                    let unescaped: String = serde_json::from_str(&text[..=at]).ok()?;
                    return Some((Value::text(unescaped), &text[at + 1..]));
                }
            }
        }
    }

    fn flow(self, text: &'a str, depth: usize) -> Read<'a> {
        match text.as_bytes() {
            _ if depth >= MAX_DEPTH => None,
            [b'"' | b'\'', ..] => self.quoted(text),
            [b'[', ..] => {
                let (items, rest) = parts(text, ']', |text| self.flow(text, depth + 1))?;
                Some((List::of(ListKind::Any, items), rest))
            }
            [b'{', ..] => {
                let (members, rest) = parts(text, '}', |text| self.flow_member(text, depth + 1))?;
                Some((self.dialect.mapping(members.into_iter()).ok()?, rest))
            }
            [b'-', first, ..] | [first, ..] if first.is_ascii_alphanumeric() => {
                let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"._/-".contains(byte);
                let (word, rest) = text.split_at(text.bytes().take_while(is_word).count());
                Some((self.dialect.plain(word, self.source), rest))
            }
            _ => None,
        }
    }

    fn flow_member(self, text: &'a str, depth: usize) -> Option<(Member, &'a str)> {
        let (key, rest) = self.flow(text, depth).filter(|_| !text.starts_with(['[', '{']))?;
        let colon = if text.starts_with(['"', '\'']) { ":" } else { ": " };
        let rest = rest.strip_prefix(colon).filter(|_| text.len() - rest.len() < MAX_KEY_BYTES)?;
        let (value, rest) = self.flow(rest.trim_ascii_start(), depth)?;
        Some((Member::Own(key, value), rest))
    }
}

/// Reads from an opening bracket to the closing one.
fn parts<'a, T>(
    text: &'a str,
    close: char,
    part: impl Fn(&'a str) -> Option<(T, &'a str)>,
) -> Option<(Vec<T>, &'a str)> {
    let mut parts = Vec::new();
    let mut rest = text[1..].trim_ascii_start();
    while !rest.starts_with(close) {
        let next = if parts.is_empty() { rest } else { rest.strip_prefix(',')?.trim_ascii_start() };
        let (read, after) = part(next)?;
        parts.push(read);
        rest = after.trim_ascii_start();
    }
    Some((parts, &rest[1..]))
}
