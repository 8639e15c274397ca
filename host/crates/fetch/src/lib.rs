//! All that Bulkhead downloads or uploads.
//!
//! - [`registry`] is the OCI client. It decides where any download may connect, and has the cache.
//! - [`sources`] builds on it, and gives trees of files from registries, git and HTTP.
#![forbid(unsafe_code)]

pub mod registry;
pub mod sources;
