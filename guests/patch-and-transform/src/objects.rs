//! What patches read and write: observed resources, and drafts.

use std::collections::BTreeMap;

use bulkhead_sdk::{Document, Result, bail};

use crate::Arena;
use crate::path::{Fetch, FieldPath, Miss, Segment};
use crate::tree::{NULL, Node, Numbers};

/// Something that a patch can read.
pub trait Readable<'a> {
    /// The value at a path. The empty path gives null.
    fn read(&mut self, path: &FieldPath<'a>) -> Result<Node<'a>, Miss>;

    fn numbers(&self) -> Numbers;
}

/// An observed resource, fetched from the host part by part.
pub struct Observed<'a> {
    document: Option<Document>,
    /// By JSON Pointer; `None` where the resource has no such part. The length in front
    /// settles most comparisons.
    parts: BTreeMap<(usize, &'a str), Option<Node<'a>>>,
    arena: &'a Arena,
}

impl<'a> Observed<'a> {
    pub fn new(document: Option<Document>, arena: &'a Arena) -> Self {
        Self { document, parts: BTreeMap::new(), arena }
    }

    /// Fetches the part at a JSON Pointer.
    pub fn at(&self, pointer: &str) -> Option<Node<'a>> {
        fetch(self.document.as_ref(), pointer, self.arena)
    }

    /// The part at a JSON Pointer, if it is a string that is not empty.
    pub fn name_at(&self, pointer: &str) -> Option<Node<'a>> {
        self.at(pointer).filter(|name| matches!(name, Node::Text(text) if is_name(text)))
    }
}

fn is_name(json: &str) -> bool {
    json.starts_with('"') && json != "\"\""
}

fn fetch<'a>(document: Option<&Document>, pointer: &str, arena: &'a Arena) -> Option<Node<'a>> {
    Some(Node::Text(arena.alloc(document?.json_at(pointer)?)))
}

impl<'a> Readable<'a> for Observed<'a> {
    fn read(&mut self, path: &FieldPath<'a>) -> Result<Node<'a>, Miss> {
        if path.segments.is_empty() {
            return Ok(NULL);
        }
        let Fetch { mut pointer, mut depth } = path.fetch;
        loop {
            let part = self.parts.entry((pointer.len(), pointer));
            match part.or_insert_with(|| fetch(self.document.as_ref(), pointer, self.arena)) {
                Some(part) => return part.get(&path.segments, depth).cloned(),
                None if depth <= 1 => return Err(Miss::NotFound),
                // The parent tells a missing field from a value of the wrong shape.
                None => (pointer, depth) = (&pointer[..pointer.rfind('/').unwrap_or(0)], depth - 1),
            }
        }
    }

    fn numbers(&self) -> Numbers {
        Numbers::Floats
    }
}

/// An object that patches write to: a desired resource, or the environment.
#[derive(Clone)]
pub struct Draft<'a> {
    pub root: Node<'a>,
    numbers: Numbers,
}

impl<'a> Draft<'a> {
    /// Starts from an object of the request, or from an empty one.
    pub fn fetch(document: Option<Document>, arena: &'a Arena) -> Self {
        Self::new(Node::Text(document.map_or("{}", |document| arena.alloc(document.json()))))
    }

    pub fn new(root: Node<'a>) -> Self {
        Self { root, numbers: Numbers::Floats }
    }

    /// Starts from a template's `base`, which has passed [`require_kind`].
    pub fn from_base(root: Node<'a>) -> Self {
        Self { root, numbers: Numbers::Integers }
    }

    /// Sets or, with `None`, removes a field of `metadata`.
    pub fn put_metadata(&mut self, key: &'a str, value: Option<Node<'a>>) {
        match self.root.member("metadata") {
            Some(metadata) => metadata.put(key, value),
            None => self.root.put("metadata", value.map(|value| Node::Object(vec![(key, value)]))),
        }
    }

    /// Ends a patch. Here the original decodes the whole object anew, as a Kubernetes object.
    pub fn settle(&mut self, written: &[Segment<'_>]) -> Result<()> {
        let retyped = matches!(written.first(), Some(Segment::Field("apiVersion" | "kind" | "*")));
        if retyped || self.numbers == Numbers::Floats {
            require_kind(&mut self.root, "the patched object")?;
        }
        self.numbers = Numbers::Integers;
        Ok(())
    }

    /// Whether a patch has written to an object of the request.
    pub fn is_patched(&self) -> bool {
        self.numbers == Numbers::Integers
    }
}

impl<'a> Readable<'a> for Draft<'a> {
    fn read(&mut self, path: &FieldPath<'a>) -> Result<Node<'a>, Miss> {
        if path.segments.is_empty() {
            return Ok(NULL);
        }
        self.root.get(&path.segments, 0).cloned()
    }

    fn numbers(&self) -> Numbers {
        self.numbers
    }
}

/// Refuses what Kubernetes does not decode as an object.
pub fn require_kind(object: &mut Node<'_>, what: &str) -> Result<()> {
    if !is_api_version(&object.string_member("apiVersion")) {
        bail!("{what} has an apiVersion with more than one /; write it as group/version");
    }
    if object.string_member("kind").is_empty() {
        bail!("{what} has no kind; it must be a Kubernetes object");
    }
    Ok(())
}

pub fn is_api_version(text: &str) -> bool {
    text.bytes().filter(|byte| *byte == b'/').count() <= 1
}
