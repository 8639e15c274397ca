//! Dicts, and instances of schemas.

use std::cell::Cell;
use std::fmt;

use crate::value::foreign::Unread;
use crate::value::index::{self, Index};
use crate::value::{Arena, Arguments, Foreign, Value};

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
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The key.
    pub key: &'a str,
    /// The value.
    pub value: Value<'a>,
    /// The operator that it was written with.
    pub merge: Merge,
    /// The `0` of `key[0] = value`.
    pub index: Option<i16>,
}

impl<'a> Entry<'a> {
    /// An entry with no index.
    pub fn new(key: &'a str, merge: Merge, value: Value<'a>) -> Self {
        Self { key, value, merge, index: None }
    }
}

/// What makes a dict an instance of a schema.
#[derive(Clone, Copy, Debug)]
pub struct Instance<'a> {
    /// The schema's place in the compiled code.
    pub schema: u32,
    /// The schema's name.
    pub name: &'a str,
    /// The dotted path of the schema's package, or `__main__`.
    pub package: &'a str,
    /// The entries that it was made from, for when it is made again with more.
    pub config: &'a Dict<'a>,
    /// The schema's arguments.
    pub arguments: Arguments<'a>,
}

/// String keys and their values, in the order in which the keys came.
pub struct Dict<'a> {
    arena: &'a Arena,
    entries: Cell<&'a [Entry<'a>]>,
    index: Cell<Option<&'a Index<'a>>>,
    unread: Cell<Option<&'a Unread<'a>>>,
    instance: Cell<Option<&'a Instance<'a>>>,
    grows: Cell<bool>,
    origin: Cell<Option<u32>>,
}

impl<'a> Dict<'a> {
    /// A dict of entries whose keys all differ.
    #[inline]
    pub fn new(arena: &'a Arena, entries: &'a [Entry<'a>]) -> &'a Self {
        arena.alloc(Self {
            arena,
            entries: Cell::new(entries),
            index: Cell::new(None),
            unread: Cell::new(None),
            instance: Cell::new(None),
            grows: Cell::new(false),
            origin: Cell::new(None),
        })
    }

    /// A dict that asks `source` for what the program reads.
    pub fn foreign(arena: &'a Arena, source: &'a dyn Foreign<'a>) -> &'a Self {
        let dict = Self::new(arena, &[]);
        dict.unread.set(Some(arena.alloc(Unread::new(source))));
        dict
    }

    /// Makes a new dict an instance.
    pub fn of_schema(&'a self, instance: Option<&'a Instance<'a>>) -> &'a Self {
        self.instance.set(instance);
        self
    }

    /// Lets `dict.a.b = 1` make a missing `a`, in a new dict and in those made from it.
    pub fn growing(&'a self, grows: bool) -> &'a Self {
        self.grows.set(grows);
        self
    }

    /// See [`Dict::growing`].
    pub fn grows(&self) -> bool {
        self.grows.get()
    }

    /// Says where in the compiled code a new dict is written, for errors.
    pub fn written_at(&'a self, origin: Option<u32>) -> &'a Self {
        self.origin.set(origin);
        self
    }

    /// See [`Dict::written_at`].
    pub fn origin(&self) -> Option<u32> {
        self.origin.get()
    }

    /// Its schema, unless it is a plain dict.
    pub fn instance(&self) -> Option<&'a Instance<'a>> {
        self.instance.get()
    }

    /// All the entries.
    #[inline]
    pub fn entries(&self) -> &'a [Entry<'a>] {
        if self.is_unread() {
            self.read_whole();
        }
        self.entries.get()
    }

    #[cold]
    fn read_whole(&self) {
        if let Some(unread) = self.unread.take() {
            self.entries.set(unread.entries(self.arena));
        }
    }

    /// Whether it has no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        match self.unread.get() {
            Some(unread) => unread.is_empty(),
            None => self.entries.get().is_empty(),
        }
    }

    /// The value for a key.
    #[inline]
    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        match self.unread.get() {
            Some(unread) => unread.get(self.arena, key),
            None => self.entry(key).map(|entry| entry.value),
        }
    }

    /// The entry for a key.
    #[inline]
    pub fn entry(&self, key: &str) -> Option<&'a Entry<'a>> {
        let entries = self.entries();
        if entries.len() <= index::SCAN_LIMIT {
            return entries.iter().find(|entry| entry.key == key);
        }
        self.look_up(entries, key)
    }

    #[inline(never)]
    fn look_up(&self, entries: &'a [Entry<'a>], key: &str) -> Option<&'a Entry<'a>> {
        let index = self.index.get().unwrap_or_else(|| {
            let index = &*self.arena.alloc(Index::of(self.arena, entries));
            self.index.set(Some(index));
            index
        });
        index.find(entries, key).map(|at| &entries[at])
    }

    /// Whether it is still foreign data that has not been read whole.
    pub fn is_unread(&self) -> bool {
        self.unread.get().is_some()
    }

    /// The same dict, of which nothing has been read yet; `None` if something has.
    pub fn unread_copy(&self) -> Option<&'a Self> {
        let source = self.unread.get()?.untouched()?;
        Some(Self::foreign(self.arena, source).growing(self.grows()))
    }

    /// Changes this dict for all who hold it, as a lambda does through its parameter.
    pub fn become_like(&self, other: &Self) {
        self.entries.set(other.entries());
        self.index.set(None);
        self.unread.set(None);
        self.instance.set(other.instance());
    }
}

impl fmt::Debug for Dict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.entries().iter().map(|entry| (entry.key, entry.value))).finish()
    }
}
