//! What KRM functions work on.
//!
//! - [`yaml`] is a tree that keeps comments, key order and quoting.
//! - [`list`] is a `ResourceList` of such trees.

pub mod list;
pub mod yaml;
