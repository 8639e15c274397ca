//! Dicts, and instances of schemas.

use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut};
use std::fmt;
use std::rc::Rc;

use crate::value::foreign::Unread;
use crate::value::index::{Index, SCAN_LIMIT};
use crate::value::release::{Holder, release};
use crate::value::{Arguments, Foreign, Str, Value, growth};

/// How an entry combines with an earlier one that has its key. It stays with the entry, so that a
/// config means the same wherever it is merged later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// `key: value`
    Union,
    /// `key = value`
    Override,
    /// `key += value`
    Insert,
}

/// A key and its value.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// The key.
    pub key: Str<'a>,
    /// The value.
    pub value: Value<'a>,
    /// The operator that it was written with.
    pub merge: Merge,
    /// The `0` of `key[0] = value`.
    pub index: Option<i16>,
}

impl<'a> Entry<'a> {
    /// An entry with no index.
    #[inline]
    pub fn new(key: impl Into<Str<'a>>, merge: Merge, value: Value<'a>) -> Self {
        Self { key: key.into(), value, merge, index: None }
    }

    /// Whether it is `key = value`, which takes nothing from the key's earlier value.
    pub fn replaces(&self) -> bool {
        self.merge == Merge::Override && self.index.is_none()
    }

    /// The same entry with another value.
    pub fn with_value(&self, value: Value<'a>) -> Self {
        Self { key: self.key.clone(), value, ..*self }
    }
}

/// What makes a dict an instance of a schema.
#[derive(Clone, Debug)]
pub struct Instance<'a> {
    /// The schema's place in the compiled code.
    pub schema: u32,
    /// The schema's name.
    pub name: &'a str,
    /// The dotted path of the schema's package, or `__main__`.
    pub package: &'a str,
    /// The keys of the config that it was made from, for when it is made again with more.
    pub configured: Vec<Str<'a>>,
    /// Where in the compiled code that config is written.
    pub origin: Option<u32>,
    /// The schema's arguments.
    pub arguments: Arguments<'a>,
}

/// String keys and their values, in the order in which the keys came. A clone is the same dict.
#[derive(Clone, Default)]
pub struct Dict<'a>(pub(super) Rc<Body<'a>>);

#[derive(Clone, Default)]
pub(super) struct Body<'a> {
    pub(super) content: RefCell<Content<'a>>,
    grows: Cell<bool>,
    origin: Cell<Option<u32>>,
}

#[derive(Clone, Default)]
pub(super) struct Content<'a> {
    /// Empty while the dict is `unread`.
    pub(super) entries: Vec<Entry<'a>>,
    index: OnceCell<Index>,
    pub(super) unread: Option<Unread<'a>>,
    instance: Option<Rc<Instance<'a>>>,
}

impl<'a> Content<'a> {
    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        if self.entries.len() <= SCAN_LIMIT {
            return self.entries.iter().position(|entry| entry.key == key);
        }
        self.look_up(key)
    }

    #[inline(never)]
    fn look_up(&self, key: &str) -> Option<usize> {
        self.index.get_or_init(|| Index::of(&self.entries)).find(&self.entries, key)
    }

    #[inline]
    fn push(&mut self, entry: Entry<'a>) {
        if let Some(index) = self.index.get_mut() {
            if index.has_room_for(self.entries.len() + 1) {
                index.add(&entry.key, self.entries.len());
            } else {
                self.index.take();
            }
        }
        growth::push(&mut self.entries, entry);
    }
}

impl<'a> Dict<'a> {
    /// A dict of entries whose keys all differ.
    #[inline]
    pub fn new(entries: Vec<Entry<'a>>) -> Self {
        Self(Rc::new(Body {
            content: RefCell::new(Content { entries, ..Content::default() }),
            grows: Cell::new(false),
            origin: Cell::new(None),
        }))
    }

    /// An empty dict, with room for `capacity` entries.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self::new(Vec::with_capacity(capacity))
    }

    /// A dict that asks `source` for what the program reads.
    pub fn foreign(source: &'a dyn Foreign<'a>) -> Self {
        let dict = Self::default();
        dict.0.content.borrow_mut().unread = Some(Unread { source, seen: Self::default() });
        dict
    }

    /// Makes it an instance, or a plain dict.
    pub fn of_schema(self, instance: Option<Rc<Instance<'a>>>) -> Self {
        self.0.content.borrow_mut().instance = instance;
        self
    }

    /// Lets `dict.a.b = 1` make a missing `a`, in this dict and in those made from it.
    pub fn let_grow(&self) {
        self.0.grows.set(true);
    }

    /// See [`Dict::let_grow`].
    pub fn grows(&self) -> bool {
        self.0.grows.get()
    }

    /// Says where in the compiled code it is written, for errors.
    pub fn written_at(self, origin: Option<u32>) -> Self {
        self.0.origin.set(origin);
        self
    }

    /// See [`Dict::written_at`].
    pub fn origin(&self) -> Option<u32> {
        self.0.origin.get()
    }

    /// Its schema, unless it is a plain dict.
    pub fn instance(&self) -> Option<Rc<Instance<'a>>> {
        self.0.content.borrow().instance.clone()
    }

    /// Whether it is an instance of a schema.
    #[inline]
    pub fn is_instance(&self) -> bool {
        self.0.content.borrow().instance.is_some()
    }

    /// All the entries. Nothing can change the dict while they are borrowed.
    #[inline]
    pub fn entries(&self) -> Ref<'_, [Entry<'a>]> {
        Ref::map(self.whole().borrow(), |content| content.entries.as_slice())
    }

    /// The entries, to change their values. Their keys must stay.
    pub(crate) fn entries_mut(&self) -> RefMut<'_, [Entry<'a>]> {
        RefMut::map(self.whole().borrow_mut(), |content| content.entries.as_mut_slice())
    }

    /// Each entry as it is when its turn comes. Entries that are added meanwhile get no turn.
    pub fn iter(&self) -> impl Iterator<Item = Entry<'a>> {
        (0..self.len()).map_while(|at| self.0.content.borrow().entries.get(at).cloned())
    }

    /// All the keys.
    pub fn keys(&self) -> Vec<Str<'a>> {
        self.entries().iter().map(|entry| entry.key.clone()).collect()
    }

    #[inline(always)]
    fn whole(&self) -> &RefCell<Content<'a>> {
        if self.is_unread() {
            self.read_whole();
        }
        &self.0.content
    }

    #[cold]
    fn read_whole(&self) {
        let mut content = self.0.content.borrow_mut();
        if let Some(unread) = content.unread.take() {
            content.entries = unread.into_entries();
        }
    }

    /// How many entries it has.
    pub fn len(&self) -> usize {
        self.entries().len()
    }

    /// Whether it has no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        let content = self.0.content.borrow();
        match &content.unread {
            Some(unread) => unread.source.is_empty(),
            None => content.entries.is_empty(),
        }
    }

    /// The value for a key.
    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        let content = self.0.content.borrow();
        match &content.unread {
            Some(unread) => unread.get(key),
            None => content.position(key).map(|at| content.entries[at].value.clone()),
        }
    }

    /// Adds an entry whose key is not there yet.
    #[inline]
    pub fn push(&self, entry: Entry<'a>) {
        self.whole().borrow_mut().push(entry);
    }

    /// Adds an entry, or replaces the one that has its key.
    pub fn put(&self, entry: Entry<'a>) {
        let mut content = self.whole().borrow_mut();
        match content.position(&entry.key) {
            Some(at) => content.entries[at] = entry,
            None => content.push(entry),
        }
    }

    /// Sets a key's value. An entry keeps its operator, and a new one is as by `key: value`.
    pub fn insert(&self, key: impl Into<Str<'a>>, value: Value<'a>) {
        let key = key.into();
        let mut content = self.whole().borrow_mut();
        match content.position(&key) {
            Some(at) => content.entries[at].value = value,
            None => content.push(Entry::new(key, Merge::Union, value)),
        }
    }

    /// Takes the entries out of a dict that nobody else holds, and copies those of any other.
    pub(crate) fn into_entries(self) -> Vec<Entry<'a>> {
        if self.is_shared() {
            return self.entries().to_vec();
        }
        std::mem::take(&mut self.whole().borrow_mut().entries)
    }

    /// Whether it is still foreign data that has not been read whole.
    #[inline(always)]
    pub fn is_unread(&self) -> bool {
        self.0.content.borrow().unread.is_some()
    }

    /// Whether both are the same dict.
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn is_shared(&self) -> bool {
        Rc::strong_count(&self.0) > 1
    }

    /// Becomes a dict of its own with the same values, unless nobody else holds it.
    #[inline]
    pub fn detach(&mut self) {
        Rc::make_mut(&mut self.0);
    }

    /// Takes the entries and the schema of another dict.
    pub(crate) fn become_like(&self, other: &Self) {
        let content = other.0.content.borrow().clone();
        self.0.content.replace(content);
    }
}

impl<'a> Holder<'a> for Content<'a> {
    fn give_up(&mut self, parts: &mut Vec<Value<'a>>) {
        parts.extend(self.entries.drain(..).map(|entry| entry.value));
        parts.extend(self.unread.take().map(|unread| Value::Dict(unread.seen)));
        if let Some(instance) = self.instance.take().and_then(Rc::into_inner) {
            parts.extend(instance.arguments.positional);
            parts.extend(instance.arguments.named.into_iter().map(|(_, value)| value));
        }
    }
}

impl Drop for Body<'_> {
    fn drop(&mut self) {
        release(self.content.get_mut());
    }
}

impl fmt::Debug for Dict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|entry| (entry.key, entry.value))).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_first_place_at_any_size() {
        for size in [3, SCAN_LIMIT + 1, 500] {
            let keys: Vec<Str> = (0..size).map(|n| n.to_string().into()).collect();
            let dict = Dict::default();
            keys.iter().for_each(|key| dict.insert(key.clone(), Value::None));
            keys.iter().rev().for_each(|key| dict.insert(key.clone(), Value::Str(key.clone())));
            assert_eq!(dict.keys(), keys);
            for key in &keys {
                assert!(matches!(dict.get(key), Some(Value::Str(text)) if text == *key));
            }
            assert!(dict.get("missing").is_none());
        }
    }
}
