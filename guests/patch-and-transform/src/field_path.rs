//! Crossplane's field paths, such as `spec.ports[0]` and `metadata.labels[example.org/team]`.

use std::fmt;

use bulkhead_sdk::{Error, Result, bail, pointer};
use serde::{Deserialize, Serialize};

use crate::Arena;
use crate::tree::text;

/// The host takes no document that is nested deeper.
const MAX_SEGMENTS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Segment<'a> {
    /// A key, escaped as it is between JSON's quotes.
    Field(&'a str),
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
        let segments = parse(path, arena).map_err(|cause| {
            Error::new(format!("{path:?} is not a field path such as spec.ports[0]: {cause}"))
        })?;
        Ok(Self { segments, fetch: Fetch::default() })
    }

    /// Makes reading the path fetch no deeper than `most` segments.
    pub fn fetching(mut self, most: usize, arena: &'a Arena) -> Self {
        let mut at = String::new();
        for segment in self.segments.iter().take(most) {
            match segment {
                // A pointer does not tell an index from a key, and a field path does.
                Segment::Field(key) if pointer::index(key).is_none() => {
                    pointer::push(&mut at, &text::unescape(key));
                }
                _ => break,
            }
            self.fetch.depth += 1;
        }
        self.fetch.pointer = arena.alloc(at);
        self
    }
}

fn parse<'a>(path: &str, arena: &'a Arena) -> Result<Vec<Segment<'a>>> {
    let field = |name: &str| Segment::Field(arena.alloc(text::escape(unquote(name))));
    if path.starts_with('.') {
        bail!("it starts with a dot");
    }
    let mut segments = Vec::new();
    let mut rest = path;
    while !rest.is_empty() {
        let (name, tail) = rest.split_at(rest.find(['.', '[', ']']).unwrap_or(rest.len()));
        segments.extend((!name.is_empty()).then(|| field(name)));
        rest = tail.get(1..).unwrap_or_default();
        match tail.chars().next() {
            Some(']') => bail!("a ] has no ["),
            Some('.') if rest.is_empty() || rest.starts_with(['.', '[']) => {
                bail!("a dot is not followed by a name");
            }
            Some('[') => {
                let Some((inside, after)) = rest.split_once(']') else { bail!("a [ has no ]") };
                if inside.is_empty() || inside.contains('[') {
                    bail!("brackets are empty or nested");
                }
                let index = inside.parse().ok().filter(|_| !inside.starts_with('+'));
                segments.push(index.map_or_else(|| field(inside), Segment::Index));
                rest = after;
            }
            _ => {}
        }
    }
    if segments.len() > MAX_SEGMENTS {
        bail!("it has more than {MAX_SEGMENTS} parts");
    }
    Ok(segments)
}

/// A field's name without the quotes that may stand around it.
pub fn unquote(name: &str) -> &str {
    name.trim_matches(['\'', '"'])
}

/// Shows segments as a field path.
pub struct Shown<'a>(pub &'a [Segment<'a>]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, segment)| match *segment {
            Segment::Index(index) => write!(f, "[{index}]"),
            Segment::Field(key) if key == "*" || key.contains('.') => {
                write!(f, "[{}]", text::unescape(key))
            }
            Segment::Field(key) if at == 0 => f.write_str(&text::unescape(key)),
            Segment::Field(key) => write!(f, ".{}", text::unescape(key)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Segment::{Field, Index};
    use super::*;

    #[test]
    fn only_bare_digits_in_brackets_are_an_index() {
        let arena = Arena::new();
        assert_eq!(
            parse("a.0[01]['2'][+3][x.y/z]b", &arena).unwrap(),
            [Field("a"), Field("0"), Index(1), Field("2"), Field("+3"), Field("x.y/z"), Field("b")]
        );
    }

    #[test]
    fn malformed_paths_are_refused() {
        for path in [".a", "a.", "a..b", "a.[0]", "a[", "a]", "a[]", "a[[0]]", &"[0]".repeat(257)] {
            assert!(parse(path, &Arena::new()).is_err(), "{path}");
        }
    }

    #[test]
    fn a_fetch_stops_before_what_could_be_an_index() {
        let arena = Arena::new();
        let path = FieldPath::parse("a[b/c].0.d", &arena).unwrap().fetching(usize::MAX, &arena);
        assert_eq!((path.fetch.pointer, path.fetch.depth), ("/a/b~1c", 2));
    }
}
