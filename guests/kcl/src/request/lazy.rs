//! Objects whose members are fetched when the program asks for them, each at most once.

use std::cell::{Cell, OnceCell};

use bulkhead_kcl_lang::formats::json;
use bulkhead_kcl_lang::value::{Arena, Dict, Entry, Foreign, Merge, Value};
use bulkhead_sdk::{Document, pointer};

use crate::data;

/// How many levels of a resource are read member by member, which passes over the likes of
/// `metadata.managedFields` and `status.atProvider.manifest`. Below, one call for the whole costs
/// less than several for its parts.
const LAZY_LEVELS: u8 = 3;
/// An object that starts with this many members that are not objects counts as a table, such as a
/// ConfigMap's `data`. Going over it takes one call for the rest, and not four for each.
const TABLE_START: usize = 16;

/// What has been fetched. A lambda may change a dict, so each use makes its own [`Value`] of it.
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
    /// The position of each key.
    keys: &'a Dict<'a>,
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
        let position = |(at, key): (usize, &'a _)| {
            Entry::new(AsRef::as_ref(key), Merge::Union, Value::Int(at as i64))
        };
        let positions = self.arena.alloc_slice_fill_iter(keys.iter().enumerate().map(position));
        let parts = self.arena.alloc_slice_fill_default(keys.len());
        let keys = Dict::new(self.arena, positions);
        self.arena.alloc(Object { reader: self, keys, parts, fetch, whole: Cell::new(None) })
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
            Part::Text(text) => Value::Str(text),
            Part::Json(json) => json::read(self.arena, json).unwrap_or_else(|error| {
                self.fail(&error.0.message);
                Value::Undefined
            }),
            Part::Growing(json) => grow(self.value(Part::Json(json))),
            Part::List(items) => Value::List(
                self.arena.alloc_slice_fill_iter(items.iter().map(|item| self.value(*item))),
            ),
            Part::Object(object) => Value::Dict(Dict::foreign(self.arena, object)),
        }
    }
}

fn grow(value: Value) -> Value {
    match value {
        Value::Dict(dict) => data::members(dict.growing(true)).for_each(|(_, it)| _ = grow(it)),
        Value::List(items) => items.iter().for_each(|item| _ = grow(*item)),
        _ => {}
    }
    value
}

impl<'a, F: Fn(&'a str) -> Part<'a>> Object<'a, F> {
    fn part(&self, key: &Entry<'a>) -> Part<'a> {
        let Value::Int(at) = key.value else { unreachable!("keys map to positions") };
        *self.parts[at as usize].get_or_init(|| (self.fetch)(key.key))
    }

    fn member(&self, key: &Entry<'a>) -> Value<'a> {
        self.reader.value(self.part(key))
    }

    fn is_table(&self) -> bool {
        let keys = self.keys.entries();
        keys.len() > TABLE_START
            && keys[..TABLE_START].iter().all(|key| !matches!(self.part(key), Part::Object(_)))
    }
}

impl<'a, F: Fn(&'a str) -> Part<'a>> Foreign<'a> for Object<'a, F> {
    fn get(&self, key: &str) -> Option<Value<'a>> {
        self.keys.entry(key).map(|key| self.member(key))
    }

    fn entries(&self) -> &'a [Entry<'a>] {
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
        let entries =
            self.keys.entries().iter().map(|entry| Entry { value: self.member(entry), ..*entry });
        self.reader.arena.alloc_slice_fill_iter(entries)
    }

    fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }
}
