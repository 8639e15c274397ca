//! Maps: literals, and objects of the request.

use std::cmp::Ordering;

use bumpalo::Bump;

use super::{Unread, Value};

#[derive(Clone, Copy)]
pub enum Map<'a> {
    /// Sorted by [`key_order`].
    Entries(&'a [(Value<'a>, Value<'a>)]),
    Unread(&'a Unread<'a>),
}

impl<'a> Map<'a> {
    /// The last of two equal keys wins, as in cel-go.
    pub fn new(bump: &'a Bump, mut entries: Vec<(Value<'a>, Value<'a>)>) -> Self {
        entries.reverse();
        entries.sort_by(|a, b| key_order(a.0, b.0));
        entries.dedup_by(|a, b| is_findable(a.0) && key_order(a.0, b.0).is_eq());
        Self::Entries(bump.alloc_slice_copy(&entries))
    }

    pub fn len(self) -> usize {
        match self {
            Self::Entries(entries) => entries.len(),
            Self::Unread(object) => object.members().len(),
        }
    }

    /// The key at an index below the length.
    pub fn key(self, index: usize) -> Value<'a> {
        match self {
            Self::Entries(entries) => entries[index].0,
            Self::Unread(object) => Value::String(object.members()[index].key),
        }
    }

    pub fn contains(self, key: Value<'a>) -> bool {
        self.find(key).is_some()
    }

    pub fn get(self, key: Value<'a>) -> Option<Value<'a>> {
        self.find(key).map(|index| self.value(index))
    }

    pub fn equals(self, other: Self) -> bool {
        let agrees =
            |index| other.get(self.key(index)).is_some_and(|value| self.value(index).equals(value));
        self.len() == other.len() && (0..self.len()).all(agrees)
    }

    /// The value at an index below the length.
    pub fn value(self, index: usize) -> Value<'a> {
        match self {
            Self::Entries(entries) => entries[index].1,
            Self::Unread(object) => object.value(index),
        }
    }

    /// A whole number also finds an `int` or `uint` key of the same value.
    fn find(self, key: Value<'a>) -> Option<usize> {
        match (self, key) {
            (Self::Unread(object), Value::String(key)) => {
                object.members().binary_search_by(|member| member.key.cmp(key)).ok()
            }
            (Self::Entries(entries), _) if is_findable(key) => {
                let find = |key| entries.binary_search_by(|entry| key_order(entry.0, key)).ok();
                find(key)
                    .or_else(|| find(Value::Int(key.to_whole()?.try_into().ok()?)))
                    .or_else(|| find(Value::Uint(key.to_whole()?.try_into().ok()?)))
            }
            _ => None,
        }
    }
}

/// cel-go takes any key, but tells lists, maps and messages apart by their address.
fn is_findable(key: Value) -> bool {
    matches!(key, Value::Null | Value::Type(_)) || key.compare(key).is_some()
}

/// By type, then by value.
fn key_order<'a>(a: Value<'a>, b: Value<'a>) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) | (Value::Type(a), Value::Type(b)) => a.cmp(b),
        _ => (a.type_name().cmp(b.type_name()))
            .then_with(|| a.compare(b).unwrap_or_else(|| is_findable(a).cmp(&is_findable(b)))),
    }
}
