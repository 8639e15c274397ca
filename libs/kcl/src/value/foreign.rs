//! Dicts whose content is still outside the program.

use crate::value::{Dict, Entry, Value};

/// An object that costs something to read, such as a part of the request. Each call gives values
/// that nobody else holds, since the program may change them.
pub trait Foreign<'a> {
    /// One member, which may be foreign too.
    fn get(&self, key: &str) -> Option<Entry<'a>>;

    /// All the members, with keys that differ.
    fn entries(&self) -> Vec<Entry<'a>>;

    /// Whether there are no members.
    fn is_empty(&self) -> bool;
}

/// A foreign object. A clone has the same members, also those that are read later.
#[derive(Clone)]
pub(super) struct Unread<'a> {
    pub(super) source: &'a dyn Foreign<'a>,
    /// The members that the program has asked for.
    pub(super) seen: Dict<'a>,
}

impl<'a> Unread<'a> {
    pub(super) fn get(&self, key: &str) -> Option<Value<'a>> {
        self.seen.get(key).or_else(|| {
            let entry = self.source.get(key)?;
            let value = entry.value.clone();
            self.seen.push(entry);
            Some(value)
        })
    }

    /// Members that were handed out stay the same values, which the program may have changed.
    pub(super) fn into_entries(self) -> Vec<Entry<'a>> {
        let mut entries = self.source.entries();
        for entry in &mut entries {
            match self.seen.get(&entry.key) {
                Some(seen) => entry.value = seen,
                None if self.seen.is_shared() => self.seen.push(entry.clone()),
                None => {}
            }
        }
        entries
    }
}
