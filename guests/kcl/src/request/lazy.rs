//! Objects whose members are fetched when the program asks for them, each at most once.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

use bulkhead_kcl_lang::Arena;
use bulkhead_kcl_lang::formats::json;
use bulkhead_kcl_lang::value::{Dict, Entry, Foreign, Merge, Value};
use bulkhead_sdk::{Document, pointer};

/// How many levels of a resource are read member by member, which passes over the likes of
/// `metadata.managedFields` and `status.atProvider.manifest`. Below, one call for the whole costs
/// less than several for its parts.
const LAZY_LEVELS: u8 = 3;
/// An object that starts with this many members that are not objects counts as a table, such as a
/// ConfigMap's `data`. Going over it takes one call for the rest, and not four for each.
const TABLE_START: usize = 16;
/// Up to this many keys, a search costs less than an index.
const MAX_SEARCHED_KEYS: usize = 32;

/// What has been fetched. It stays in the arena, once. The program may change a dict, so each
/// use makes its own [`Value`] of it.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Text(&'a str),
    Json(&'a str),
    /// JSON whose dicts make their missing parents when the program assigns below them.
    Growing(&'a str),
    List(&'a [Part<'a>]),
    Object(&'a dyn Foreign<'a>),
}

/// Makes parts, and values of them.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub arena: &'a Arena,
    /// Why a part could not be read, since [`Foreign`] cannot fail.
    failure: &'a Cell<Option<&'a str>>,
}

struct Object<'a, F> {
    reader: Reader<'a>,
    keys: &'a [&'a str],
    /// The position of each key, once a key is looked up among many.
    positions: OnceCell<BTreeMap<&'a str, usize>>,
    parts: &'a [OnceCell<Part<'a>>],
    fetch: F,
    /// Can give all the members in one call, once. With it comes its level.
    whole: Cell<Option<(&'a Document, u8)>>,
}

impl<'a> Reader<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, failure: arena.alloc(Cell::new(None)) }
    }

    pub fn failure(self) -> Option<&'a str> {
        self.failure.get()
    }

    pub fn fail(self, cause: &str) {
        self.failure.set(Some(self.arena.alloc_str(cause)));
    }

    pub fn text(self, text: &str) -> Part<'a> {
        Part::Text(self.arena.alloc_str(text))
    }

    pub fn json(self, json: String) -> Part<'a> {
        Part::Json(self.arena.alloc(json))
    }

    pub fn list(self, items: impl ExactSizeIterator<Item = Part<'a>>) -> Part<'a> {
        Part::List(self.arena.alloc_slice_fill_iter(items))
    }

    /// An object with these keys, which all differ.
    pub fn object(
        self,
        keys: &'a [impl AsRef<str>],
        fetch: impl Fn(&'a str) -> Part<'a> + 'a,
    ) -> Part<'a> {
        Part::Object(self.unread(keys, fetch))
    }

    fn unread<F>(self, keys: &'a [impl AsRef<str>], fetch: F) -> &'a Object<'a, F> {
        self.arena.alloc(Object {
            reader: self,
            keys: self.arena.alloc_slice_fill_iter(keys.iter().map(AsRef::as_ref)),
            positions: OnceCell::new(),
            parts: self.arena.alloc_slice_fill_default(keys.len()),
            fetch,
            whole: Cell::new(None),
        })
    }

    /// The same, for keys that the host gave.
    pub fn named(self, keys: Vec<String>, fetch: impl Fn(&'a str) -> Part<'a> + 'a) -> Part<'a> {
        self.object(self.arena.alloc(keys), fetch)
    }

    /// An object of a few parts that are at hand.
    pub fn record(self, members: impl IntoIterator<Item = (&'a str, Part<'a>)>) -> Part<'a> {
        let (keys, parts): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        let keys = &*self.arena.alloc_slice_copy(&keys);
        self.object(keys, move |key| parts[keys.iter().take_while(|known| **known != key).count()])
    }

    /// A resource, or another value of the request. A missing one is an empty object.
    pub fn document(self, document: Option<Document>) -> Part<'a> {
        document.map_or(Part::Json("{}"), |document| self.level(document, 1))
    }

    fn level(self, document: Document, level: u8) -> Part<'a> {
        let Some(keys) = document.keys() else { return self.json(document.json()) };
        let document = &*self.arena.alloc(document);
        let keys = &*self.arena.alloc(keys);
        let object = self.unread(keys, move |key: &'a str| {
            let at = pointer::from_keys([key]);
            let member = if level < LAZY_LEVELS {
                document.part(&at).map(|member| self.level(member, level + 1))
            } else {
                document.json_at(&at).map(|json| self.json(json))
            };
            member.unwrap_or(Part::Json("null"))
        });
        object.whole.set(Some((document, level)));
        Part::Object(object)
    }

    pub fn value(self, part: Part<'a>) -> Value<'a> {
        match part {
            Part::Text(text) => Value::string(text),
            Part::Json(json) => json::read(json).unwrap_or_else(|error| {
                self.fail(&error.0.message);
                Value::Undefined
            }),
            Part::Growing(json) => {
                let value = self.value(Part::Json(json));
                let_grow(&value);
                value
            }
            Part::List(items) => Value::list(items.iter().map(|item| self.value(*item)).collect()),
            Part::Object(object) => Value::Dict(Dict::foreign(object)),
        }
    }
}

fn let_grow(value: &Value) {
    match value {
        Value::Dict(dict) => {
            dict.let_grow();
            dict.entries().iter().for_each(|entry| let_grow(&entry.value));
        }
        Value::List(list) => list.items().iter().for_each(let_grow),
        _ => {}
    }
}

impl<'a, F: Fn(&'a str) -> Part<'a>> Object<'a, F> {
    fn position(&self, key: &str) -> Option<usize> {
        if self.keys.len() <= MAX_SEARCHED_KEYS {
            return self.keys.iter().position(|known| *known == key);
        }
        self.positions
            .get_or_init(|| self.keys.iter().copied().zip(0..).collect())
            .get(key)
            .copied()
    }

    fn part(&self, at: usize) -> Part<'a> {
        *self.parts[at].get_or_init(|| (self.fetch)(self.keys[at]))
    }

    fn entry(&self, at: usize) -> Entry<'a> {
        Entry::new(self.keys[at], Merge::Union, self.reader.value(self.part(at)))
    }

    fn is_table(&self) -> bool {
        self.keys.len() > TABLE_START
            && (0..TABLE_START).all(|at| !matches!(self.part(at), Part::Object(_)))
    }
}

impl<'a, F: Fn(&'a str) -> Part<'a>> Foreign<'a> for Object<'a, F> {
    fn get(&self, key: &str) -> Option<Entry<'a>> {
        self.position(key).map(|at| self.entry(at))
    }

    fn entries(&self) -> Vec<Entry<'a>> {
        if let Some((document, level)) = self.whole.take()
            && (level == LAZY_LEVELS || self.is_table())
        {
            // The text has the keys in the same order.
            let members = bulkhead_scan::json::members(self.reader.arena.alloc(document.json()));
            for (part, (_, json)) in self.parts.iter().zip(members) {
                if level == LAZY_LEVELS || !json.starts_with('{') {
                    part.get_or_init(|| Part::Json(json));
                }
            }
        }
        (0..self.keys.len()).map(|at| self.entry(at)).collect()
    }

    fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }
}
