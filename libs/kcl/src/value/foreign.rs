//! Dicts whose content is still outside the program.

use std::cell::RefCell;

use crate::value::{Arena, DictBuilder, Entry, Value};

/// An object that costs something to read, such as a part of the request.
pub trait Foreign<'a> {
    /// One member, which may be foreign too.
    fn get(&self, key: &str) -> Option<Value<'a>>;

    /// All the members, with keys that differ.
    fn entries(&self) -> &'a [Entry<'a>];

    /// Whether there are no members.
    fn is_empty(&self) -> bool;
}

/// A foreign object, and the members that the program has asked for.
pub(crate) struct Unread<'a> {
    source: &'a dyn Foreign<'a>,
    seen: RefCell<Option<DictBuilder<'a>>>,
}

impl<'a> Unread<'a> {
    pub(crate) fn new(source: &'a dyn Foreign<'a>) -> Self {
        Self { source, seen: RefCell::new(None) }
    }

    pub(crate) fn untouched(&self) -> Option<&'a dyn Foreign<'a>> {
        self.seen.borrow().is_none().then_some(self.source)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.seen.borrow().is_none() && self.source.is_empty()
    }

    pub(crate) fn get(&self, arena: &'a Arena, key: &str) -> Option<Value<'a>> {
        let mut seen = self.seen.borrow_mut();
        if let Some(entry) = seen.as_mut().and_then(|seen| seen.entry(key)) {
            return Some(entry.value);
        }
        let value = self.source.get(key)?;
        seen.get_or_insert_with(|| DictBuilder::new(arena, 4)).insert(arena.alloc_str(key), value);
        Some(value)
    }

    /// Members that were handed out stay the same values, which a lambda may have changed.
    pub(crate) fn entries(&self, arena: &'a Arena) -> &'a [Entry<'a>] {
        let entries = self.source.entries();
        let Some(mut seen) = self.seen.take() else { return entries };
        arena.alloc_slice_fill_iter(entries.iter().map(|entry| Entry {
            value: seen.entry(entry.key).map_or(entry.value, |seen| seen.value),
            ..*entry
        }))
    }
}
