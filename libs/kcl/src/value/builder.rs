//! Makes dicts.

use bumpalo::collections::Vec;

use crate::value::index::{Index, SCAN_LIMIT};
use crate::value::{Arena, Dict, Entry, Merge, Value};

/// A dict that is still being filled.
pub struct DictBuilder<'a> {
    entries: Vec<'a, Entry<'a>>,
    index: Option<Index<'a>>,
}

impl<'a> DictBuilder<'a> {
    /// An empty one, with room for `capacity` entries.
    #[inline]
    pub fn new(arena: &'a Arena, capacity: usize) -> Self {
        Self { entries: Vec::with_capacity_in(capacity, arena), index: None }
    }

    /// One that starts with the entries of `dict`, and has room for `more`.
    pub fn from_dict(arena: &'a Arena, dict: &Dict<'a>, more: usize) -> Self {
        let mut builder = Self::new(arena, dict.entries().len() + more);
        builder.entries.extend_from_slice_copy(dict.entries());
        builder
    }

    /// The entries so far.
    pub fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    /// The entry for a key, whose value may be changed.
    pub fn entry(&mut self, key: &str) -> Option<&mut Entry<'a>> {
        if self.entries.len() <= SCAN_LIMIT {
            return self.entries.iter_mut().find(|entry| entry.key == key);
        }
        let index = self.index.get_or_insert_with(|| Index::of(self.entries.bump(), &self.entries));
        index.find(&self.entries, key).map(|at| &mut self.entries[at])
    }

    /// Adds an entry whose key is not there yet.
    #[inline]
    pub fn push(&mut self, entry: Entry<'a>) {
        if self.index.is_some() {
            self.index_next(entry.key);
        }
        self.entries.push(entry);
    }

    fn index_next(&mut self, key: &str) {
        match &mut self.index {
            Some(index) if index.has_room_for(self.entries.len() + 1) => {
                index.add(key, self.entries.len());
            }
            _ => self.index = None,
        }
    }

    /// Adds an entry, or replaces the one that has its key.
    pub fn put(&mut self, entry: Entry<'a>) {
        match self.entry(entry.key) {
            Some(earlier) => *earlier = entry,
            None => self.push(entry),
        }
    }

    /// Sets a key as decoded data has it: as by `key: value`, but with no merging.
    pub fn insert(&mut self, key: &'a str, value: Value<'a>) {
        self.put(Entry::new(key, Merge::Union, value));
    }

    /// The dict.
    #[inline]
    pub fn finish(self) -> &'a Dict<'a> {
        Dict::new(self.entries.bump(), self.entries.into_bump_slice())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_first_place_at_any_size() {
        let arena = Arena::new();
        for size in [3, SCAN_LIMIT + 1, 500] {
            let keys: std::vec::Vec<_> =
                (0..size).map(|n| &*arena.alloc_str(&n.to_string())).collect();
            let mut builder = DictBuilder::new(&arena, 0);
            keys.iter().for_each(|key| builder.insert(key, Value::None));
            keys.iter().rev().for_each(|key| builder.insert(key, Value::Str(key)));
            let dict = builder.finish();
            assert!(dict.entries().iter().map(|entry| entry.key).eq(keys.iter().copied()));
            assert!(
                keys.iter().all(|key| matches!(dict.get(key), Some(Value::Str(s)) if s == *key))
            );
            assert!(dict.get("missing").is_none());
        }
    }
}
