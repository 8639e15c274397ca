//! Maps with string keys. They are shared and changed in place, as Go's are.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;

use bulkhead_go::strings::to_valid_utf8;
use bumpalo::collections::Vec as ArenaVec;

use crate::{Arena, Value};

/// Above this size, making room in a sorted vector costs more than a tree.
const FEW: usize = 64;

/// The type of a map's members.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MapKind {
    /// `map[string]any`.
    Any,
    /// `map[string]string`.
    Strings,
    /// `map[string][]byte`.
    Bytes,
}

impl MapKind {
    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Any => "map[string]interface {}",
            Self::Strings => "map[string]string",
            Self::Bytes => "map[string][]uint8",
        }
    }

    pub(crate) fn zero<'a>(self) -> Value<'a> {
        match self {
            Self::Any => Value::Nil,
            Self::Strings => Value::String(b""),
            Self::Bytes => Value::Bytes(b""),
        }
    }
}

/// Reads a lazy map's member by its key. Each call gives a fresh value.
pub type Members<'a> = &'a dyn Fn(&str) -> Value<'a>;

type Entry<'a> = (&'a [u8], Value<'a>);

/// Most keys differ in their first byte, which saves the call to `memcmp`.
#[inline(always)]
fn by_key(a: &Entry<'_>, b: &Entry<'_>) -> Ordering {
    a.0.first().cmp(&b.0.first()).then_with(|| a.0.cmp(b.0))
}

/// A member that is still unread is [`Value::Missing`].
enum Entries<'a> {
    Few(ArenaVec<'a, Entry<'a>>),
    /// The arena never frees the tree; the instance that holds it serves one request.
    Many(BTreeMap<&'a [u8], Value<'a>>),
}

/// A map, in the order of its keys' bytes.
pub struct Map<'a> {
    kind: MapKind,
    nil: bool,
    entries: RefCell<Entries<'a>>,
    members: Option<Members<'a>>,
}

impl<'a> Map<'a> {
    fn new(arena: &'a Arena, kind: MapKind, entries: impl IntoIterator<Item = Entry<'a>>) -> Self {
        let given = entries.into_iter();
        let mut entries = ArenaVec::with_capacity_in(given.size_hint().0, arena);
        given.for_each(|entry| entries.push(entry));
        if !entries.is_sorted_by(|a, b| by_key(a, b).is_lt()) {
            entries.reverse();
            entries.sort_by(by_key);
            entries.dedup_by_key(|entry| entry.0);
        }
        Self { kind, nil: false, entries: RefCell::new(Entries::Few(entries)), members: None }
    }

    /// A map of these entries. Of two with one key, the last wins.
    pub fn of(
        arena: &'a Arena,
        kind: MapKind,
        entries: impl IntoIterator<Item = Entry<'a>>,
    ) -> Value<'a> {
        Value::Map(arena.alloc(Self::new(arena, kind, entries)))
    }

    /// A `map[string]any` with fixed keys.
    pub fn object(
        arena: &'a Arena,
        entries: impl IntoIterator<Item = (&'a str, Value<'a>)>,
    ) -> Value<'a> {
        Self::of(
            arena,
            MapKind::Any,
            entries.into_iter().map(|(key, value)| (key.as_bytes(), value)),
        )
    }

    /// A nil map, which is empty, and `null` in JSON.
    pub fn nil(arena: &'a Arena, kind: MapKind) -> Value<'a> {
        Value::Map(arena.alloc(Self { nil: true, ..Self::new(arena, kind, []) }))
    }

    /// A `map[string]any` that reads each member when it is first used.
    pub fn lazy(
        arena: &'a Arena,
        keys: impl IntoIterator<Item = impl AsRef<str>>,
        members: impl Fn(&str) -> Value<'a> + 'a,
    ) -> Value<'a> {
        let unread =
            keys.into_iter().map(|key| (arena.alloc_str(key.as_ref()).as_bytes(), Value::Missing));
        let members: Members<'a> = arena.alloc(members);
        Value::Map(
            arena.alloc(Self { members: Some(members), ..Self::new(arena, MapKind::Any, unread) }),
        )
    }

    /// A new map with each member converted. Members that are unread stay so.
    pub fn copy(
        &self,
        arena: &'a Arena,
        kind: MapKind,
        mut convert: impl FnMut(Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let entries = self.stored().into_iter().map(|(key, value)| match value {
            Value::Missing => (key, value),
            _ => (key, convert(value)),
        });
        Value::Map(arena.alloc(Self { members: self.members, ..Self::new(arena, kind, entries) }))
    }

    /// The type of its members.
    pub fn kind(&self) -> MapKind {
        self.kind
    }

    /// Whether it is a nil map.
    pub fn is_nil(&self) -> bool {
        self.nil
    }

    /// How many members it has.
    pub fn count(&self) -> usize {
        match &*self.entries.borrow() {
            Entries::Few(entries) => entries.len(),
            Entries::Many(entries) => entries.len(),
        }
    }

    /// Whether it has a key.
    pub fn has(&self, key: &[u8]) -> bool {
        self.find(key).is_some()
    }

    /// The member under a key.
    pub fn get(&self, key: &[u8]) -> Option<Value<'a>> {
        self.find(key).map(|entry| self.read(entry))
    }

    /// Its keys, with no member read.
    pub fn keys(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.stored().into_iter().map(|(key, _)| key)
    }

    /// Its keys and members as they are now.
    pub fn entries(&self) -> Vec<Entry<'a>> {
        let mut entries = self.stored();
        if self.members.is_some() {
            entries.iter_mut().for_each(|entry| entry.1 = self.read(*entry));
        }
        entries
    }

    /// Adds or replaces a member.
    pub fn set(&self, key: &'a [u8], value: Value<'a>) {
        let mut entries = self.entries.borrow_mut();
        match &mut *entries {
            Entries::Few(few) => match few.binary_search_by_key(&key, |entry| entry.0) {
                Ok(index) => few[index].1 = value,
                Err(index) if few.len() < FEW => few.insert(index, (key, value)),
                Err(_) => {
                    *entries = Entries::Many(few.iter().copied().chain([(key, value)]).collect())
                }
            },
            Entries::Many(many) => _ = many.insert(key, value),
        }
    }

    /// Takes a member out.
    pub fn remove(&self, key: &[u8]) {
        match &mut *self.entries.borrow_mut() {
            Entries::Few(few) => {
                _ = few.binary_search_by_key(&key, |entry| entry.0).map(|index| few.remove(index))
            }
            Entries::Many(many) => _ = many.remove(key),
        }
    }

    fn find(&self, key: &[u8]) -> Option<Entry<'a>> {
        match &*self.entries.borrow() {
            // Most keys differ in length, which is quicker to compare than order.
            Entries::Few(few) if few.len() <= 16 => {
                few.iter().find(|entry| entry.0 == key).copied()
            }
            Entries::Few(few) => {
                few.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| few[index])
            }
            Entries::Many(many) => many.get_key_value(key).map(|(key, value)| (*key, *value)),
        }
    }

    fn stored(&self) -> Vec<Entry<'a>> {
        match &*self.entries.borrow() {
            Entries::Few(few) => few.to_vec(),
            Entries::Many(many) => many.iter().map(|(key, value)| (*key, *value)).collect(),
        }
    }

    fn read(&self, (key, stored): Entry<'a>) -> Value<'a> {
        let (Value::Missing, Some(members)) = (stored, self.members) else { return stored };
        let value = members(&to_valid_utf8(key));
        self.set(key, value);
        value
    }
}
