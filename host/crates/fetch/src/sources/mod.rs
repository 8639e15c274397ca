//! Fetches trees of files from OCI registries, git and HTTP.
//!
//! - `remote` reads a reference. `oci`, `git` and `http` download what it names, within
//!   the `rules` of a policy.
//! - `archive` and `git` index a download as a [`Tree`], in memory: no file is ever written under
//!   a name that a source chose.
//! - [`Fetcher`] puts the cache of downloads before them, and keeps the `trees` in use.

mod archive;
mod fetcher;
mod git;
mod http;
mod oci;
mod remote;
mod rules;
mod tree;
mod trees;
mod web;

pub use self::fetcher::{Caller, Fetcher, Pin};
pub use self::rules::SourcePolicy;
pub use self::tree::{File, Kind, Tree};
pub use crate::registry::{Error, Result};
