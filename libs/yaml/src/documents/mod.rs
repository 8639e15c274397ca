//! Reads and writes YAML as Kubernetes' tools do (`sigs.k8s.io/yaml`), so that a file means here what
//! it means to `kubectl apply`.
//!
//! - [`read_file`] and [`parse`] turn a stream of YAML or JSON into [`Document`]s. `read` builds them
//!   from the parser's events.
//! - A document knows where each of its parts is, and with `text`, each character of a string.
//! - [`to_string`] writes a value so that readers of YAML 1.1 and 1.2 both get it back.
//!
//! An [`Error`] gives the file, line and column. It quotes no value, since files hold secrets.

mod document;
mod error;
mod read;
mod text;
mod write;

pub use document::{Document, Position};
pub use error::{Cause, Error};
pub use read::{decode, decode_text, parse, read_bytes, read_file};
pub use write::{WriteError, to_string};

/// The largest file. Kubernetes stores no object over 1.5 MiB, so this holds a cluster's dump of
/// dozens of the largest, and stops a device or a mistaken archive from filling memory.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// How deep mappings and lists may nest. The deepest real CRDs reach a third of this; the limit
/// keeps every recursive reader of the values within its stack.
pub const MAX_DEPTH: usize = 200;

/// About how much memory the copies made for one file's anchors and aliases may take. Aliases of
/// aliases grow exponentially, while real files copy a few kilobytes.
pub const MAX_ALIAS_BYTES: usize = 64 << 20;
