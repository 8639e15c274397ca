//! The wire form of `Struct`, `Value` and `ListValue`, read in place and written in one pass.
//!
//! These three messages have no field that a writer could add, so an unknown tag is malformed. That
//! keeps every step of a reader constant in cost, which lets the host charge for it.

use prost::encoding::{decode_varint, encode_varint, encoded_len_varint};

use super::{DocumentError::Malformed, Result};

/// A member of a `Struct`, or an item of a `ListValue`.
pub const ITEM: u8 = 1 << 3 | 2;
const MEMBER_KEY: u8 = 1 << 3 | 2;
const MEMBER_VALUE: u8 = 2 << 3 | 2;

pub const NULL_VALUE: u8 = 1 << 3;
pub const NUMBER_VALUE: u8 = 2 << 3 | 1;
pub const STRING_VALUE: u8 = 3 << 3 | 2;
pub const BOOL_VALUE: u8 = 4 << 3;
pub const STRUCT_VALUE: u8 = 5 << 3 | 2;
pub const LIST_VALUE: u8 = 6 << 3 | 2;

/// One level of a value.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    Null,
    Bool(bool),
    Number(f64),
    String(&'a [u8]),
    Object(&'a [u8]),
    List(&'a [u8]),
}

/// A cursor over the fields of a message.
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    pub fn new(message: &'a [u8]) -> Self {
        Self(message)
    }

    pub fn bytes_left(&self) -> usize {
        self.0.len()
    }

    /// The next member of a `Struct` or item of a `ListValue`.
    #[inline]
    pub fn next_item(&mut self) -> Result<Option<&'a [u8]>> {
        match self.tag() {
            None => Ok(None),
            Some(ITEM) => self.delimited().map(Some),
            Some(_) => Err(Malformed),
        }
    }

    /// The next field's payload, if it has this tag.
    #[inline]
    fn optional(&mut self, tag: u8) -> Result<Option<&'a [u8]>> {
        let Some(rest) = self.0.strip_prefix(&[tag]) else { return Ok(None) };
        self.0 = rest;
        self.delimited().map(Some)
    }

    #[inline]
    fn tag(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    fn varint(&mut self) -> Result<u64> {
        match self.0 {
            [short @ ..0x80, rest @ ..] => {
                self.0 = rest;
                Ok(u64::from(*short))
            }
            [low, high @ ..0x80, rest @ ..] => {
                self.0 = rest;
                Ok(u64::from(low & 0x7f) | u64::from(*high) << 7)
            }
            _ => self.long_varint(),
        }
    }

    /// Apart, so that the usual case is small enough to be inlined.
    #[inline(never)]
    fn long_varint(&mut self) -> Result<u64> {
        decode_varint(&mut self.0).map_err(|_| Malformed)
    }

    #[inline]
    fn delimited(&mut self) -> Result<&'a [u8]> {
        let length = usize::try_from(self.varint()?).map_err(|_| Malformed)?;
        self.0.split_off(..length).ok_or(Malformed)
    }

    #[inline]
    fn double(&mut self) -> Result<f64> {
        let (bits, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(f64::from_le_bytes(*bits))
    }

    #[inline]
    fn end<T>(self, read: T) -> Result<T> {
        if self.0.is_empty() { Ok(read) } else { Err(Malformed) }
    }
}

/// A member's key and encoded `Value`. Writers may order the two freely, and leave out an empty one.
#[inline]
pub fn member(entry: &[u8]) -> Result<(&[u8], &[u8])> {
    let mut fields = Fields(entry);
    let key = fields.optional(MEMBER_KEY)?;
    let value = fields.optional(MEMBER_VALUE)?;
    let key = if key.is_some() { key } else { fields.optional(MEMBER_KEY)? };
    fields.end((key.unwrap_or_default(), value.unwrap_or_default()))
}

/// The top level of an encoded `Value`. One with no kind is null, as in Go.
#[inline]
pub fn node(value: &[u8]) -> Result<Node<'_>> {
    let mut fields = Fields(value);
    let node = match fields.tag() {
        None => Node::Null,
        Some(NULL_VALUE) => fields.varint().map(|_| Node::Null)?,
        Some(NUMBER_VALUE) => Node::Number(fields.double()?),
        Some(STRING_VALUE) => Node::String(fields.delimited()?),
        Some(BOOL_VALUE) => Node::Bool(fields.varint()? != 0),
        Some(STRUCT_VALUE) => Node::Object(fields.delimited()?),
        Some(LIST_VALUE) => Node::List(fields.delimited()?),
        Some(_) => return Err(Malformed),
    };
    fields.end(node)
}

/// Writes nested fields before their lengths are known.
///
/// Each length gets one byte. The few that need more are spliced in by [`Writer::finish`], so the
/// time stays linear however deep the nesting.
#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
    /// Where each long length goes, and its value.
    long_lengths: Vec<(usize, u64)>,
    /// How many bytes those will add.
    growth: usize,
}

/// A field whose length is still to be written.
pub struct Open {
    length_at: usize,
    growth_before: usize,
}

impl Writer {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity), ..Self::default() }
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn field(&mut self, tag: u8, payload: &[u8]) {
        let field = self.open(tag);
        self.raw(payload);
        self.close(field);
    }

    #[inline]
    pub fn open(&mut self, tag: u8) -> Open {
        self.raw(&[tag, 0]);
        Open { length_at: self.bytes.len() - 1, growth_before: self.growth }
    }

    #[inline]
    pub fn close(&mut self, field: Open) {
        let length = self.bytes.len() - field.length_at - 1 + self.growth - field.growth_before;
        match u8::try_from(length) {
            Ok(short @ ..0x80) => self.bytes[field.length_at] = short,
            _ => {
                self.long_lengths.push((field.length_at, length as u64));
                self.growth += encoded_len_varint(length as u64) - 1;
            }
        }
    }

    /// Starts a member of a `Struct`; the fields of its `Value` come next.
    #[inline]
    pub fn open_member(&mut self, key: &str) -> [Open; 2] {
        let entry = self.open(ITEM);
        self.field(MEMBER_KEY, key.as_bytes());
        [self.open(MEMBER_VALUE), entry]
    }

    #[inline]
    pub fn close_member(&mut self, [value, entry]: [Open; 2]) {
        self.close(value);
        self.close(entry);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut whole = Vec::with_capacity(self.bytes.len() + self.growth);
        let mut copied = 0;
        self.long_lengths.sort_unstable();
        for (at, length) in self.long_lengths {
            whole.extend_from_slice(&self.bytes[copied..at]);
            encode_varint(length, &mut whole);
            copied = at + 1;
        }
        whole.extend_from_slice(&self.bytes[copied..]);
        whole
    }
}
