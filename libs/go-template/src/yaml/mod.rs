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

use crate::{Arena, Value};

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

/// Reads the first document of a text.
pub fn read<'a>(arena: &'a Arena, text: &'a [u8]) -> Result<Value<'a>, Error> {
    first_document(arena, text, Dialect::V3)
}

fn first_document<'a>(
    arena: &'a Arena,
    text: &'a [u8],
    dialect: Dialect,
) -> Result<Value<'a>, Error> {
    simple::read(arena, text, dialect).map_or_else(|| events::read(arena, text, dialect), Ok)
}
