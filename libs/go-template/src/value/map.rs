//! Maps with string keys. They are shared and changed in place, as Go's are.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;

use bulkhead_go::strings::to_valid_utf8;

use super::entries::Entries;
use super::memory::{self, Container};
use crate::{Text, Value};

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

    pub(crate) fn zero(self) -> Value {
        match self {
            Self::Any => Value::Nil,
            Self::Strings => Value::String(Text::EMPTY),
            Self::Bytes => Value::Bytes(Text::EMPTY),
        }
    }
}

/// A map, in the order of its keys' bytes.
#[derive(Clone)]
pub struct Map(pub(super) Rc<Table>);

pub(super) struct Table {
    kind: MapKind,
    nil: bool,
    /// A member that is still unread is [`Value::Missing`].
    entries: RefCell<Entries>,
    source: Option<Rc<Source>>,
    is_copy: bool,
}

/// Where a lazy map and its copies get their members.
struct Source<F: ?Sized = dyn Fn(&str) -> Value> {
    /// What copies have read, unchanged. So all copies read a member once, and share its texts.
    originals: RefCell<BTreeMap<Text, Value>>,
    read: F,
}

impl Table {
    fn new(kind: MapKind, entries: Vec<(Text, Value)>) -> Self {
        let entries = RefCell::new(Entries::new(entries));
        Self { kind, nil: false, entries, source: None, is_copy: false }
    }

    fn into_value(self) -> Value {
        Value::Map(Map(Rc::new(self)))
    }
}

impl Map {
    /// A map of these entries. Of two with one key, the last wins.
    pub fn of(kind: MapKind, entries: impl IntoIterator<Item = (Text, Value)>) -> Value {
        Table::new(kind, Vec::from_iter(entries)).into_value()
    }

    /// A `map[string]any` with fixed keys.
    pub fn object(entries: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
        Self::of(MapKind::Any, entries.into_iter().map(|(key, value)| (Text::constant(key), value)))
    }

    /// A nil map, which is empty, and `null` in JSON.
    pub fn nil(kind: MapKind) -> Value {
        let mut table = Table::new(kind, Vec::new());
        table.nil = true;
        table.into_value()
    }

    /// A `map[string]any` that reads each member when it is first used. Each call of `read` must
    /// give a fresh value.
    pub fn lazy(
        keys: impl IntoIterator<Item = impl Into<Text>>,
        read: impl Fn(&str) -> Value + 'static,
    ) -> Value {
        let unread = keys.into_iter().map(|key| (key.into(), Value::Missing));
        let mut table = Table::new(MapKind::Any, unread.collect());
        table.source = Some(Rc::new(Source { originals: RefCell::default(), read }));
        table.into_value()
    }

    /// A new map with each member converted. Members that are unread stay so.
    pub fn copy(&self, kind: MapKind, mut convert: impl FnMut(&Value) -> Value) -> Value {
        let entries = self.0.entries.borrow().map(|key, value| match value {
            Value::Missing => (key.clone(), Value::Missing),
            _ => (key.clone(), convert(value)),
        });
        let mut table = Table::new(kind, entries);
        table.source = self.0.source.clone();
        table.is_copy = true;
        table.into_value()
    }

    /// The type of its members.
    pub fn kind(&self) -> MapKind {
        self.0.kind
    }

    /// Whether it is a nil map.
    pub fn is_nil(&self) -> bool {
        self.0.nil
    }

    /// How many members it has.
    pub fn count(&self) -> usize {
        self.0.count()
    }

    /// Whether it has a key.
    pub fn has(&self, key: &[u8]) -> bool {
        self.0.entries.borrow().find(key).is_some()
    }

    /// The member under a key.
    pub fn get(&self, key: &[u8]) -> Option<Value> {
        let unread = match self.0.entries.borrow().find(key)? {
            (key, Value::Missing) => key.clone(),
            (_, value) => return Some(value.clone()),
        };
        Some(self.read(unread))
    }

    /// Its keys, with no member read.
    pub fn keys(&self) -> Vec<Text> {
        self.0.entries.borrow().map(|key, _| key.clone())
    }

    /// Its keys and members as they are now.
    pub fn entries(&self) -> Vec<(Text, Value)> {
        self.read_all();
        self.0.entries.borrow().map(|key, value| (key.clone(), value.clone()))
    }

    /// Visits its keys and members, which must not change meanwhile.
    #[inline]
    pub fn try_for_each<E>(
        &self,
        visit: impl FnMut(&Text, &Value) -> Result<(), E>,
    ) -> Result<(), E> {
        self.read_all();
        self.0.entries.borrow().try_for_each(visit)
    }

    /// Adds or replaces a member.
    pub fn set(&self, key: Text, value: Value) {
        memory::watch(&self.0, &value);
        self.0.entries.borrow_mut().set(key, value);
    }

    /// Takes a member out.
    pub fn remove(&self, key: &[u8]) {
        self.0.entries.borrow_mut().remove(key);
    }

    #[inline]
    fn read_all(&self) {
        if self.0.source.is_some() {
            self.keys().iter().for_each(|key| _ = self.get(key));
        }
    }

    #[inline(never)]
    fn read(&self, key: Text) -> Value {
        let Some(source) = &self.0.source else { return Value::Missing };
        let fresh = || (source.read)(&to_valid_utf8(&key));
        let value = if self.0.is_copy {
            source.originals.borrow_mut().entry(key.clone()).or_insert_with(fresh).deep_copy()
        } else {
            fresh()
        };
        self.0.entries.borrow_mut().set(key, value.clone());
        value
    }
}

impl Container for Table {
    fn count(&self) -> usize {
        self.entries.borrow().count()
    }

    fn for_each_member(&self, visit: &mut dyn FnMut(&Value)) {
        let Ok(()) = self.entries.borrow().try_for_each::<Infallible>(|_, value| {
            visit(value);
            Ok(())
        });
    }

    fn clear(&self) {
        memory::release(self.entries.take());
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        self.clear();
    }
}
