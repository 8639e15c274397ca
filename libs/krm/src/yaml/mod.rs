//! A YAML tree that keeps comments, key order and quoting, and is written as kyaml writes it.
//!
//! ```
//! use bulkhead_krm::yaml::Node;
//!
//! let mut resource = Node::parse("kind: Pod # small\n")?;
//! resource.ensure_path(&["metadata", "labels"]).unwrap().set("on", Node::string("yes"));
//! assert_eq!(resource.to_string(), "kind: Pod # small\nmetadata:\n  labels:\n    \"on\": \"yes\"\n");
//! # Ok::<(), bulkhead_krm::yaml::Error>(())
//! ```
//!
//! Aliases and merge keys are resolved when they are read, so code that walks a tree never meets one.
//! They are written again wherever they still stand for what the tree holds.

mod indent;
mod json;
mod links;
mod node;
mod read;
mod scalar;
mod write;

pub use indent::{Layout, SeqIndent};
pub use node::{Comments, Node, Style, Value};
pub use read::{Document, parse};
pub use scalar::Type;

/// Kubernetes' deepest objects, the schemas in CRDs, stay under 100 levels. Walks of a tree recurse.
pub const MAX_DEPTH: usize = 200;

/// What the aliases of a text may expand to, besides [`MAX_ALIAS_GROWTH`] times its length.
pub const MAX_ALIAS_BYTES: usize = 16 << 20;

/// Lets a long list of resources have as many aliases in each as a short one.
pub const MAX_ALIAS_GROWTH: usize = 32;

/// Why a text cannot be read, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct Error {
    /// From 1.
    pub line: usize,
    /// From 1.
    pub column: usize,
    /// What is wrong there.
    pub cause: String,
}
