//! JSON that stays text until a path goes through it.
//!
//! All text is in the form that the host writes, so equal values have equal text.

mod merge;
mod wildcard;

use std::borrow::Cow;
use std::cmp::Ordering;

use bulkhead_field_path::MAX_SET_INDEX;
use bulkhead_go::{Value, json};
use bulkhead_scan::json as text;
use bulkhead_sdk::{Error, Result, bail};
use serde::{Deserialize, Deserializer, Serialize};

pub use self::merge::Merge;
use crate::Arena;
use crate::path::{Miss, Segment, Shown};

pub const NULL: Node<'_> = Node::Text("null");

/// The most members that are searched one by one.
const MAX_SCANNED: usize = 12;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Node<'a> {
    /// Any value, unopened.
    Text(#[serde(deserialize_with = "crate::plan::text")] &'a str),
    /// Sorted by escaped key.
    Object(#[serde(deserialize_with = "members")] Vec<(&'a str, Node<'a>)>),
    List(Vec<Node<'a>>),
}

/// Reads an object's members, with [`plan::text`](crate::plan::text) for the keys.
fn members<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<(&'a str, Node<'a>)>, D::Error> {
    #[derive(Deserialize)]
    struct Member<'a>(#[serde(deserialize_with = "crate::plan::text")] &'a str, Node<'a>);

    let members = Vec::<Member<'a>>::deserialize(from)?;
    Ok(members.into_iter().map(|Member(key, node)| (key, node)).collect())
}

/// The Go type that the original holds a whole number in. Transforms can tell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Numbers {
    /// `float64`, as in all that comes from a request.
    Floats,
    /// `int64`, as in all that has been through Kubernetes' JSON decoder.
    Integers,
}

/// Conversions.
impl<'a> Node<'a> {
    pub fn from_value(value: &Value, arena: &'a Arena) -> Result<Self> {
        Ok(Self::Text(arena.alloc(json::marshal_plain(value)?)))
    }

    pub fn string(string: &str, arena: &'a Arena) -> Self {
        let mut json = String::with_capacity(string.len() + 2);
        text::write_string(&mut json, string);
        Self::Text(arena.alloc(json))
    }

    pub fn to_value(&self, numbers: Numbers) -> Result<Value> {
        if let Some(text) = self.as_str() {
            return Ok(text.into_owned().into());
        }
        let text = self.to_json();
        let mut deserializer = serde_json::Deserializer::from_str(&text);
        deserializer.disable_recursion_limit();
        let value = Value::deserialize(&mut deserializer)?;
        Ok(if numbers == Numbers::Floats { value.with_floats() } else { value })
    }

    pub fn as_str(&self) -> Option<Cow<'a, str>> {
        let Self::Text(text) = self else { return None };
        Some(text::unescape(text::inside_quotes(text)?))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Text("null"))
    }

    /// What it is, in words for an error.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Object(_) => "an object",
            Self::List(_) => "a list",
            Self::Text(text) => match text.as_bytes().first() {
                Some(b'{') => "an object",
                Some(b'[') => "a list",
                Some(b'"') => "a string",
                Some(b't' | b'f') => "a boolean",
                Some(b'n') => "null",
                _ => "a number",
            },
        }
    }

    pub fn to_json(&self) -> Cow<'a, str> {
        if let Self::Text(text) = self {
            return Cow::Borrowed(text);
        }
        let mut out = String::new();
        self.write(&mut out);
        Cow::Owned(out)
    }

    /// Appends it as JSON.
    pub fn write(&self, out: &mut String) {
        match self {
            Self::Text(text) => out.push_str(text),
            Self::Object(members) => {
                out.push('{');
                for (index, (key, member)) in members.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    out.push('"');
                    out.push_str(key);
                    out.push_str("\":");
                    member.write_part(out);
                }
                out.push('}');
            }
            Self::List(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    item.write_part(out);
                }
                out.push(']');
            }
        }
    }

    /// Most parts are text, which is not worth a call.
    #[inline(always)]
    fn write_part(&self, out: &mut String) {
        if let Self::Text(text) = self { out.push_str(text) } else { self.write(out) }
    }
}

/// Paths.
impl<'a> Node<'a> {
    /// Splits an object or a list into its members, which stay text.
    #[inline]
    pub fn open(&mut self) -> &mut Self {
        if let Self::Text(text) = *self {
            *self = Self::split(text);
        }
        self
    }

    fn split(text: &'a str) -> Self {
        match text.as_bytes().first() {
            Some(b'{') => {
                let members = text::members(text).map(|(key, value)| (key, Self::Text(value)));
                let mut members: Vec<_> = members.collect();
                // Escaping can change the order of keys.
                members.sort_by(|a, b| compare(a.0, b.0));
                Self::Object(members)
            }
            Some(b'[') => Self::List(text::items(text).map(Self::Text).collect()),
            _ => Self::Text(text),
        }
    }

    /// An object's member, by its escaped key.
    pub fn member(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Object(members) = self.open() else { return None };
        search(members, key).ok().map(|at| &mut members[at].1)
    }

    /// A member that is a string, or else the empty string, as Kubernetes' getters give.
    pub fn string_member(&mut self, key: &str) -> Cow<'a, str> {
        self.member(key).and_then(|member| member.as_str()).unwrap_or_default()
    }

    /// Sets or, with `None`, removes a member. Anything but an object stays as it is.
    pub fn put(&mut self, key: &'a str, value: Option<Self>) {
        let Self::Object(members) = self.open() else { return };
        match (search(members, key), value) {
            (Ok(at), Some(value)) => members[at].1 = value,
            (Ok(at), None) => drop(members.remove(at)),
            (Err(at), Some(value)) => members.insert(at, (key, value)),
            (Err(_), None) => {}
        }
    }

    /// The value at a path, given that this node is `depth` segments down it.
    pub fn get(&mut self, path: &[Segment<'_>], depth: usize) -> Result<&mut Self, Miss> {
        let mut node = self;
        for (at, segment) in path.iter().enumerate().skip(depth) {
            node = match (node.open(), *segment) {
                (Self::Object(members), Segment::Field(key)) => {
                    let found = search(members, key).map_err(|_| Miss::NotFound)?;
                    &mut members[found].1
                }
                (Self::List(items), Segment::Index(index)) => {
                    items.get_mut(index as usize).ok_or(Miss::NotFound)?
                }
                (Self::Text("null"), Segment::Field(_)) => return Err(Miss::NotFound),
                (other, _) => return Err(wrong_shape("read", path, at, other).into()),
            };
        }
        Ok(node)
    }

    /// Puts a value at a path, making the objects and list items that lead there.
    pub fn set(&mut self, path: &[Segment<'a>], value: Self) -> Result<()> {
        if path.iter().any(|segment| matches!(segment, Segment::Index(i) if *i > MAX_SET_INDEX)) {
            bail!("cannot write {}: an index may be {MAX_SET_INDEX} at most", Shown(path));
        }
        let mut node = self;
        for (at, segment) in path.iter().enumerate() {
            let container = || match path.get(at + 1) {
                Some(Segment::Index(_)) => Self::List(Vec::new()),
                _ => Self::Object(Vec::new()),
            };
            node = match (node.open(), *segment) {
                (Self::Object(members), Segment::Field(key)) => {
                    let found = search(members, key).unwrap_or_else(|gap| {
                        members.insert(gap, (key, container()));
                        gap
                    });
                    &mut members[found].1
                }
                (Self::List(items), Segment::Index(index)) => {
                    items.resize(items.len().max(index as usize + 1), NULL);
                    let item = &mut items[index as usize];
                    // A null item gives way, though a null member does not.
                    if item.is_null() {
                        *item = container();
                    }
                    item
                }
                (other, _) => return Err(wrong_shape("write", path, at, other)),
            };
        }
        if !path.is_empty() {
            *node = value;
        }
        Ok(())
    }
}

/// As a binary search answers. Most keys are there, and among a few it is quickest to go by length.
#[inline]
fn search(members: &[(&str, Node<'_>)], key: &str) -> Result<usize, usize> {
    let few = if members.len() <= MAX_SCANNED { members } else { &[] };
    few.iter().position(|member| member.0 == key).map_or_else(|| bisect(members, key), Ok)
}

#[inline(never)]
fn bisect(members: &[(&str, Node<'_>)], key: &str) -> Result<usize, usize> {
    members.binary_search_by(|member| compare(member.0, key))
}

/// Most keys differ in their first byte, which saves the call to `memcmp`.
#[inline]
fn compare(a: &str, b: &str) -> Ordering {
    a.as_bytes().first().cmp(&b.as_bytes().first()).then_with(|| a.cmp(b))
}

#[cold]
fn wrong_shape(action: &str, path: &[Segment<'_>], at: usize, found: &Node<'_>) -> Error {
    let wanted = if matches!(path[at], Segment::Index(_)) { "a list" } else { "an object" };
    let parent = if at == 0 { "the resource".into() } else { Shown(&path[..at]).to_string() };
    let path = Shown(path);
    let found = found.describe();
    Error::new(format!("cannot {action} {path}: {parent} is {found}, not {wanted}"))
}
