//! Tells whether a document is one that was seen before, whatever the order of its members.
//!
//! Go encodes a map in another order each time. Matching members by their size is several times
//! faster than sorting them, and exact.

use std::ops::Range;

use bytes::Bytes;

use super::wire::{self, Fields, Node};
use super::{Document, DocumentError, MAX_DEPTH, Result};

/// A document, indexed so as to know it again.
pub struct Likeness {
    bytes: Bytes,
    /// The first is the document, and the children of each lie together.
    parts: Vec<Part>,
}

#[derive(Clone)]
struct Part {
    /// Where its member or item is in the bytes.
    entry: Range<u32>,
    key: Range<u32>,
    /// An object's are ordered by size and key. Any other value than an object or a list has none.
    children: Range<u32>,
    is_list: bool,
}

impl Document {
    /// A number that the order of members does not change. Unequal documents may share one.
    pub fn outline(&self) -> u64 {
        let sum = self.bytes.iter().fold(0_u32, |sum, byte| sum.wrapping_add(u32::from(*byte)));
        (self.bytes.len() as u64) << 32 | u64::from(sum)
    }

    /// Indexes a copy of an object or a list. There is none of other values, or with a repeated key,
    /// where the order does matter.
    pub fn likeness(&self) -> Option<Likeness> {
        u32::try_from(self.bytes.len()).ok()?;
        let copy = Self { bytes: Bytes::copy_from_slice(&self.bytes), message: self.message };
        let root = Part { entry: 0..0, key: 0..0, children: 0..0, is_list: false };
        let mut likeness = Likeness { bytes: copy.bytes.clone(), parts: vec![root] };
        likeness.index(0, copy.node().ok()?, 0).ok()?;
        likeness.parts.shrink_to_fit();
        (likeness.parts.len() > 1).then_some(likeness)
    }
}

impl Likeness {
    /// If so, the two have the same JSON text. An equal value in another encoding may not match.
    pub fn matches(&self, document: &Document) -> bool {
        let same = document.node().and_then(|node| self.has_children_of(&self.parts[0], node));
        same == Ok(true)
    }

    /// The bytes that it holds.
    pub fn weight(&self) -> usize {
        self.bytes.len() + size_of_val(&self.parts[..])
    }

    fn index(&mut self, at: usize, node: Node<'_>, depth: usize) -> Result<()> {
        let (Node::Object(entries) | Node::List(entries)) = node else { return Ok(()) };
        if depth == MAX_DEPTH {
            return Err(DocumentError::TooDeep);
        }
        let is_list = matches!(node, Node::List(_));
        let (mut fields, mut children) = (Fields::new(entries), Vec::new());
        while let Some(entry) = fields.next_item()? {
            let (key, value) = if is_list { (&entry[..0], entry) } else { wire::member(entry)? };
            children.push((entry, key, value));
        }
        if !is_list {
            children.sort_unstable_by_key(|(_, key, _)| *key);
            if children.array_windows().any(|[(_, one, _), (_, next, _)]| one == next) {
                return Err(DocumentError::Malformed);
            }
            children.sort_by_key(|(entry, ..)| entry.len());
        }
        let first = self.parts.len();
        self.parts[at].children = first as u32..(first + children.len()) as u32;
        self.parts[at].is_list = is_list;
        for (entry, key, _) in &children {
            let (entry, key) = (self.range_of(entry), self.range_of(key));
            self.parts.push(Part { entry, key, children: 0..0, is_list: false });
        }
        let mut values = (first..).zip(children);
        values.try_for_each(|(at, (.., value))| self.index(at, wire::node(value)?, depth + 1))
    }

    fn has_children_of(&self, part: &Part, node: Node<'_>) -> Result<bool> {
        let children = &self.parts[part.children.start as usize..part.children.end as usize];
        match (node, part.is_list) {
            (Node::List(items), true) => self.has_items(children, Fields::new(items)),
            (Node::Object(members), false) => self.has_members(children, Fields::new(members)),
            _ => Ok(false),
        }
    }

    fn has_items(&self, parts: &[Part], mut items: Fields<'_>) -> Result<bool> {
        for part in parts {
            match items.next_item()? {
                Some(item) if self.is(part, item, item)? => {}
                _ => return Ok(false),
            }
        }
        Ok(items.next_item()?.is_none())
    }

    fn has_members(&self, parts: &[Part], mut members: Fields<'_>) -> Result<bool> {
        // As many members as parts, and no part twice: so each part once.
        let (mut few, mut many) = ([false; 32], Vec::new());
        let seen = few.get_mut(..parts.len()).unwrap_or_else(|| {
            many.resize(parts.len(), false);
            &mut many
        });
        for _ in parts {
            let Some(entry) = members.next_item()? else { return Ok(false) };
            let (key, value) = wire::member(entry)?;
            let order = |part: &Part| {
                part.entry.len().cmp(&entry.len()).then_with(|| self.slice(&part.key).cmp(key))
            };
            let Ok(at) = parts.binary_search_by(order) else { return Ok(false) };
            if std::mem::replace(&mut seen[at], true) || !self.is(&parts[at], entry, value)? {
                return Ok(false);
            }
        }
        Ok(members.next_item()?.is_none())
    }

    fn is(&self, part: &Part, entry: &[u8], value: &[u8]) -> Result<bool> {
        match part.children.is_empty() {
            true => Ok(self.slice(&part.entry) == entry),
            false => self.has_children_of(part, wire::node(value)?),
        }
    }

    fn slice(&self, range: &Range<u32>) -> &[u8] {
        &self.bytes[range.start as usize..range.end as usize]
    }

    /// An empty key may be no part of the bytes.
    fn range_of(&self, part: &[u8]) -> Range<u32> {
        let start = part.first().and_then(|first| self.bytes.element_offset(first)).unwrap_or(0);
        start as u32..(start + part.len()) as u32
    }
}
