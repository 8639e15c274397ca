//! YAML as Go's libraries read and write it, on the values of templates.
//!
//! - [`documents`] reads a stream as Kubernetes' decoder does.
//! - [`read`] and [`write`] are `gopkg.in/yaml.v3`, which is behind `fromYaml` and `toYaml`.
//!
//! `events` builds values with libyaml. `simple` reads the plainest documents in a fraction of its
//! time. Both leave the meaning of scalars and keys to a `dialect`.

mod dialect;
mod events;
mod simple;
mod stream;
mod write;

use crate::{Text, Value};

use self::dialect::Dialect;
pub use self::stream::{Document, documents};
pub use self::write::write;

/// How deep mappings and lists may nest: what the host takes, and well within the stack.
const MAX_DEPTH: usize = 250;

/// Why a text is not YAML. It quotes no value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    /// The cause.
    pub message: String,
    /// The line, from 1.
    pub line: usize,
}

/// Reads the first document of a text. Its strings are copies, so that none keeps the text alive.
pub fn read(text: &[u8]) -> Result<Value, Error> {
    first_document(text, &Text::EMPTY, Dialect::V3)
}

/// Strings share the memory of `source`, if the text lies in it.
fn first_document(text: &[u8], source: &Text, dialect: Dialect) -> Result<Value, Error> {
    simple::read(text, source, dialect).map_or_else(|| events::read(text, dialect), Ok)
}
