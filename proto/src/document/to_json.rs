//! From the wire form to canonical JSON text, with no tree in between.

use super::wire::{self, Fields, Node};
use super::{DocumentError, MAX_DEPTH, Result};

/// Up to here a float holds every integer, so both ways of printing one agree.
const MAX_EXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

pub fn write(node: Node<'_>, size_hint: usize) -> Result<String> {
    let mut writer = JsonWriter { out: Vec::with_capacity(size_hint), members: Vec::new() };
    writer.node(node, 0)?;
    // Every string ends at an ASCII quote, so checking the whole checks each of them.
    String::from_utf8(writer.out).map_err(|_| DocumentError::InvalidUtf8)
}

struct JsonWriter<'a> {
    out: Vec<u8>,
    /// The members of all the objects that are open, innermost last.
    members: Vec<(&'a [u8], &'a [u8])>,
}

impl<'a> JsonWriter<'a> {
    #[inline]
    fn node(&mut self, node: Node<'a>, depth: usize) -> Result<()> {
        match node {
            Node::Null => self.out.extend_from_slice(b"null"),
            Node::Bool(true) => self.out.extend_from_slice(b"true"),
            Node::Bool(false) => self.out.extend_from_slice(b"false"),
            Node::Number(number) => self.number(number)?,
            Node::String(text) => self.string(text),
            Node::Object(_) | Node::List(_) if depth == MAX_DEPTH => {
                return Err(DocumentError::TooDeep);
            }
            Node::Object(members) => self.object(members, depth + 1)?,
            Node::List(items) => self.list(items, depth + 1)?,
        }
        Ok(())
    }

    fn object(&mut self, members: &'a [u8], depth: usize) -> Result<()> {
        let first = self.members.len();
        let mut fields = Fields::new(members);
        while let Some(entry) = fields.next_item()? {
            self.members.push(wire::member(entry)?);
        }
        let end = self.members.len();
        // Most keys differ in their first byte, which saves the call to `memcmp`.
        self.members[first..]
            .sort_by(|(a, _), (b, _)| a.first().cmp(&b.first()).then_with(|| a.cmp(b)));

        self.out.push(b'{');
        for at in first..end {
            let (key, value) = self.members[at];
            if at + 1 < end && self.members[at + 1].0 == key {
                continue; // The sort is stable, and the last of two equal keys wins.
            }
            self.string(key);
            self.out.push(b':');
            self.node(wire::node(value)?, depth)?;
            self.out.push(b',');
        }
        self.members.truncate(first);
        self.close(b'}');
        Ok(())
    }

    fn list(&mut self, items: &'a [u8], depth: usize) -> Result<()> {
        self.out.push(b'[');
        let mut fields = Fields::new(items);
        while let Some(item) = fields.next_item()? {
            self.node(wire::node(item)?, depth)?;
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn close(&mut self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }

    /// As Go's `encoding/json` writes a float: JavaScript's form, but with the sign of zero kept.
    fn number(&mut self, number: f64) -> Result<()> {
        if !number.is_finite() {
            return Err(DocumentError::NotFinite);
        }
        let whole = number as i64;
        if number == 0.0 && number.is_sign_negative() {
            self.out.extend_from_slice(b"-0");
        } else if whole as f64 == number && number.abs() < MAX_EXACT_INTEGER {
            self.out.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
        } else {
            self.out.extend_from_slice(ryu_js::Buffer::new().format_finite(number).as_bytes());
        }
        Ok(())
    }

    #[inline]
    fn string(&mut self, mut text: &[u8]) {
        self.out.push(b'"');
        while let Some(at) = first_to_escape(text) {
            self.out.extend_from_slice(&text[..at]);
            self.escape(text[at]);
            text = &text[at + 1..];
        }
        self.out.extend_from_slice(text);
        self.out.push(b'"');
    }

    fn escape(&mut self, byte: u8) {
        let letter = match byte {
            b'"' | b'\\' => byte,
            0x08 => b'b',
            0x0c => b'f',
            b'\n' => b'n',
            b'\r' => b'r',
            b'\t' => b't',
            _ => return self.out.extend_from_slice(format!("\\u{byte:04x}").as_bytes()),
        };
        self.out.extend_from_slice(&[b'\\', letter]);
    }
}

/// Looks at eight bytes at a time.
#[inline]
fn first_to_escape(text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    // The lowest byte with its high bit set is the first one below `limit`.
    let below =
        |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);

    let (words, tail) = text.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let found = below(word, 0x20) | equal(word, b'"') | equal(word, b'\\');
        if found != 0 {
            return Some(index * 8 + found.trailing_zeros() as usize / 8);
        }
    }
    let in_tail = tail.iter().position(|byte| matches!(byte, ..0x20 | b'"' | b'\\'))?;
    Some(text.len() - tail.len() + in_tail)
}
