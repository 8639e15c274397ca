//! Field paths in the form that a plan keeps and a tree follows.

use std::fmt;

use bulkhead_field_path as syntax;
use bulkhead_scan::json;
use bulkhead_sdk::{Error, Result, bail, pointer};
use serde::{Deserialize, Serialize};

use crate::Arena;

/// The host takes no document that is nested deeper.
const MAX_SEGMENTS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Segment<'a> {
    /// A key, escaped as it is between JSON's quotes.
    Field(#[serde(deserialize_with = "crate::plan::text")] &'a str),
    Index(u32),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FieldPath<'a> {
    #[serde(borrow)]
    pub segments: Vec<Segment<'a>>,
    /// The part to ask the host for, when the path is read from an observed resource.
    pub fetch: Fetch<'a>,
}

/// The start of a path as a JSON Pointer.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Fetch<'a> {
    #[serde(deserialize_with = "crate::plan::text")]
    pub pointer: &'a str,
    /// How many segments it covers.
    pub depth: usize,
}

/// Why a path leads to no value.
#[derive(Debug)]
pub enum Miss {
    /// The value may yet appear.
    NotFound,
    Failed(Error),
}

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<'a> FieldPath<'a> {
    pub fn parse(path: &str, arena: &'a Arena) -> Result<Self> {
        let parsed = syntax::parse(path).map_err(|cause| {
            Error::new(format!("{path:?} is not a field path such as spec.ports[0]: {cause}"))
        })?;
        if parsed.len() > MAX_SEGMENTS {
            bail!("a field path may have {MAX_SEGMENTS} parts at most");
        }
        let escaped = |segment| match segment {
            syntax::Segment::Field(key) => Segment::Field(arena.alloc(json::escape(key))),
            syntax::Segment::Index(index) => Segment::Index(index),
            syntax::Segment::Wildcard => Segment::Field("*"),
        };
        let segments = parsed.into_iter().map(escaped).collect();
        Ok(Self { segments, fetch: Fetch::default() })
    }

    /// Makes reading the path fetch no deeper than `most` segments.
    pub fn fetching(mut self, most: usize, arena: &'a Arena) -> Self {
        let mut at = String::new();
        for segment in self.segments.iter().take(most) {
            match segment {
                // A pointer does not tell an index from a key, and a field path does.
                Segment::Field(key) if pointer::index(key).is_none() => {
                    pointer::push(&mut at, &json::unescape(key));
                }
                _ => break,
            }
            self.fetch.depth += 1;
        }
        self.fetch.pointer = arena.alloc(at);
        self
    }
}

/// Shows segments as a field path.
pub struct Shown<'a>(pub &'a [Segment<'a>]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, segment)| match *segment {
            Segment::Index(index) => write!(f, "[{index}]"),
            Segment::Field(key) if key == "*" || key.contains('.') => {
                write!(f, "[{}]", json::unescape(key))
            }
            Segment::Field(key) if at == 0 => f.write_str(&json::unescape(key)),
            Segment::Field(key) => write!(f, ".{}", json::unescape(key)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fetch_stops_before_what_could_be_an_index() {
        let arena = Arena::new();
        let path = FieldPath::parse("a[b/c].0.d", &arena).unwrap().fetching(usize::MAX, &arena);
        assert_eq!((path.fetch.pointer, path.fetch.depth), ("/a/b~1c", 2));
    }
}
