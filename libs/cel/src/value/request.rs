//! The request's messages and objects. A member is fetched when it is first used, and then kept.

use std::cell::{Cell, OnceCell};

use bulkhead_sdk::{Composite, Document, Readiness, SecretData, Step, Subject, pointer};

use super::{Map, Value, json, names};
use crate::Arena;

/// The host searches an object for each member that is asked for. After this many, the object is
/// read whole, so that a loop over it takes linear time.
const MAX_SINGLE_READS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Observed,
    Desired,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    State(Side),
    Resources(Side),
    /// With no name, the composite.
    Resource(Side, Option<&'a str>),
    Context,
    Object(&'a Document),
}

/// Makes values of the parts of a request.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub arena: &'a Arena,
    pub step: Step,
}

impl<'a> Reader<'a> {
    pub fn state(self, side: Side) -> Value<'a> {
        Value::Message(self.unread(Origin::State(side)))
    }

    pub fn context(self) -> Value<'a> {
        Value::Map(Map::Unread(self.unread(Origin::Context)))
    }

    pub fn document(self, document: Document) -> Value<'a> {
        let Some(keys) = document.keys() else {
            return json::parse(&self.arena.bump, &document.json());
        };
        let object = self.unread(Origin::Object(self.arena.documents.alloc(document)));
        object.members.get_or_init(|| self.members(&keys));
        Value::Map(Map::Unread(object))
    }

    fn unread(self, origin: Origin<'a>) -> &'a Unread<'a> {
        let (members, reads) = Default::default();
        self.arena.bump.alloc(Unread { reader: self, origin, members, reads })
    }

    fn members(self, keys: &[impl AsRef<str>]) -> &'a [Member<'a>] {
        let bump = &self.arena.bump;
        bump.alloc_slice_fill_iter(
            keys.iter()
                .map(|key| Member { key: bump.alloc_str(key.as_ref()), value: OnceCell::new() }),
        )
    }

    fn names(self, side: Side) -> Vec<String> {
        match side {
            Side::Observed => self.step.observed_names(),
            Side::Desired => self.step.desired_names(),
        }
    }

    fn body(self, side: Side, name: Option<&str>) -> Option<Document> {
        match side {
            Side::Observed => self.step.observed(subject(name)).body(),
            Side::Desired => self.step.desired(subject(name)).body(),
        }
    }

    fn connection_details(self, side: Side, name: Option<&str>) -> Value<'a> {
        let details: SecretData = match side {
            Side::Observed => self.step.observed(subject(name)).connection_details(),
            Side::Desired => self.step.desired(subject(name)).connection_details(),
        };
        let bump = &self.arena.bump;
        let entries = details.iter().map(|(key, secret)| {
            (Value::String(bump.alloc_str(key)), Value::Bytes(bump.alloc_slice_copy(secret)))
        });
        Value::Map(Map::Entries(bump.alloc_slice_fill_iter(entries)))
    }

    /// The number of the `Ready` enum. Crossplane sets none on what it observes.
    fn ready(self, side: Side, name: Option<&str>) -> Value<'a> {
        let readiness =
            (side == Side::Desired).then(|| self.step.desired(subject(name)).readiness());
        Value::Int(match readiness {
            None | Some(Readiness::Unspecified) => 0,
            Some(Readiness::Ready) => 1,
            Some(Readiness::NotReady) => 2,
        })
    }
}

fn subject(name: Option<&str>) -> Subject {
    name.map_or(Composite.into(), Subject::from)
}

pub struct Member<'a> {
    pub key: &'a str,
    value: OnceCell<Value<'a>>,
}

/// A message or a map that the host holds.
pub struct Unread<'a> {
    reader: Reader<'a>,
    origin: Origin<'a>,
    members: OnceCell<&'a [Member<'a>]>,
    reads: Cell<usize>,
}

impl<'a> Unread<'a> {
    pub fn type_name(&self) -> &'static str {
        match self.origin {
            Origin::State(_) => names::STATE,
            Origin::Resource(..) => names::RESOURCE,
            _ => "map",
        }
    }

    /// Sorted by key.
    pub fn members(&self) -> &'a [Member<'a>] {
        let reader = self.reader;
        self.members.get_or_init(|| match self.origin {
            Origin::State(_) => reader.members(&["composite", "resources"]),
            Origin::Resource(..) => reader.members(&["connection_details", "ready", "resource"]),
            Origin::Resources(side) => reader.members(&reader.names(side)),
            Origin::Context => reader.members(&reader.step.context_keys()),
            Origin::Object(object) => reader.members(&object.keys().unwrap_or_default()),
        })
    }

    /// The value of one of the [`Unread::members`].
    pub fn value(&self, index: usize) -> Value<'a> {
        let member = &self.members()[index];
        if member.value.get().is_none()
            && let Origin::Object(object) = self.origin
            && self.reads.replace(self.reads.get() + 1) == MAX_SINGLE_READS
        {
            self.read_whole(object);
        }
        *member.value.get_or_init(|| self.read(member.key))
    }

    /// Whether a message's field has more than its default; `None` if there is no such field.
    pub fn is_set(&'a self, field: &'a str) -> Option<bool> {
        if let (Origin::Resource(side, name), "resource") = (self.origin, field) {
            return Some(self.reader.body(side, name).is_some());
        }
        Some(match Map::Unread(self).get(Value::String(field))? {
            Value::Map(map) => map.len() > 0,
            Value::Message(it) => {
                it.members().iter().any(|field| it.is_set(field.key) == Some(true))
            }
            other => !other.equals(Value::Int(0)),
        })
    }

    fn read(&self, key: &'a str) -> Value<'a> {
        let reader = self.reader;
        let resource = |side, name| Value::Message(reader.unread(Origin::Resource(side, name)));
        let document = match (self.origin, key) {
            (Origin::State(side), "composite") => return resource(side, None),
            (Origin::State(side), _) => {
                return Value::Map(Map::Unread(reader.unread(Origin::Resources(side))));
            }
            (Origin::Resources(side), _) => return resource(side, Some(key)),
            (Origin::Resource(side, name), "ready") => return reader.ready(side, name),
            (Origin::Resource(side, name), "resource") => reader.body(side, name),
            (Origin::Resource(side, name), _) => return reader.connection_details(side, name),
            (Origin::Context, _) => reader.step.context(key),
            (Origin::Object(object), _) => object.part(&pointer::from_keys([key])),
        };
        document.map_or(Value::Map(Map::Entries(&[])), |document| reader.document(document))
    }

    fn read_whole(&self, object: &Document) {
        let whole = json::parse(&self.reader.arena.bump, &object.json());
        if let Value::Map(Map::Entries(entries)) = whole {
            for (member, (_, value)) in self.members().iter().zip(entries) {
                member.value.get_or_init(|| *value);
            }
        }
    }
}
