//! A document's value, and where its parts are in the file.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::text::Spelling;

/// A place in a file. Both numbers count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column, in characters.
    pub column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// One document of a stream.
#[derive(Clone)]
pub struct Document {
    /// What it holds, with aliases and merge keys resolved.
    pub value: Value,
    /// The first key that replaces an equal one in its mapping, for strict readers to refuse.
    pub repeated_key: Option<Position>,
    pub(crate) places: Places,
}

impl Document {
    /// Where the document's content starts.
    pub fn start(&self) -> Position {
        self.places.at
    }

    /// Where the part at a path of keys and list indices is, or else the nearest part above it.
    pub fn position(&self, path: impl IntoIterator<Item = impl AsRef<str>>) -> Position {
        let mut places = &self.places;
        for segment in path {
            let Some(part) = places.part(segment.as_ref()) else { break };
            places = part;
        }
        places.at
    }

    /// Where a line and a column of the string at a path are, in whatever style it is written.
    /// `source` is the text that the document was parsed from.
    pub fn position_in_text(
        &self,
        source: &str,
        path: impl IntoIterator<Item = impl AsRef<str>>,
        at: Position,
    ) -> Option<Position> {
        let mut value = &self.value;
        let mut places = &self.places;
        for segment in path {
            let segment = segment.as_ref();
            value = value.get(segment).or_else(|| value.get(segment.parse::<usize>().ok()?))?;
            places = places.part(segment)?;
        }
        let Parts::Scalar(spelling) = places.parts else { return None };
        spelling.locate(source, value.as_str()?, at)
    }

    /// Takes the items of the list under a top-level key, each as a document of its own.
    pub fn take_items(&mut self, key: &str) -> Option<Vec<Self>> {
        let Parts::Members(members) = &mut self.places.parts else { return None };
        let Parts::Items(places) = &mut members.get_mut(key)?.parts else { return None };
        let values = self.value.get_mut(key)?.as_array_mut()?;
        Some(
            values
                .drain(..)
                .zip(places.drain(..))
                .map(|(value, places)| Self { value, places, repeated_key: None })
                .collect(),
        )
    }
}

/// Shows the place alone, since a document may hold secrets.
impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Document(at {})", self.start())
    }
}

/// A tree in the shape of a value. A mapping's member is placed at its key.
#[derive(Clone)]
pub(crate) struct Places {
    pub at: Position,
    pub parts: Parts,
}

impl Places {
    fn part(&self, segment: &str) -> Option<&Self> {
        match &self.parts {
            Parts::Scalar(_) => None,
            Parts::Items(items) => items.get(segment.parse::<usize>().ok()?),
            Parts::Members(members) => members.get(segment),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Parts {
    Scalar(Spelling),
    Items(Vec<Places>),
    Members(BTreeMap<String, Places>),
}
