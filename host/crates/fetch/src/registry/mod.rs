//! Pulls from and pushes to OCI registries.
//!
//! - [`Flags`] are the operator's settings, from which one [`Registry`] is made for the process.
//! - [`Registry::repository`] opens a [`Reference`]'s [`Repository`] with a caller's
//!   [`Credentials`]. It pulls and pushes manifests and blobs, with digests verified, sizes
//!   limited, and retries.
//! - [`Registry::send`] carries every request, and decides where it may connect.
//! - [`wasm`] is the layout of a WebAssembly artifact, and [`cosign`] checks its signatures.
//! - [`cache`] keeps what was fetched, from a registry or from anywhere else.
//!
//! ```no_run
//! # use bulkhead_fetch::registry::{Credentials, Flags, Reference, Registry, Result, no_progress};
//! # async fn pull() -> Result<()> {
//! let registry = Registry::new(&Flags::default())?;
//! let reference: Reference = "oci://registry.example.org/team/module:1.2".parse()?;
//! let repository = registry.repository(&reference, &Credentials::Operator);
//! let manifest = repository.manifest().await?;
//! let first = repository.blob(&manifest.image()?.layers[0], &no_progress).await?;
//! # Ok(()) }
//! ```

mod addresses;
pub mod cache;
mod client;
pub mod cosign;
mod credential_helper;
mod credentials;
mod digest;
mod docker_config;
mod document;
mod endpoint;
mod error;
mod flags;
mod http;
mod listing;
mod login;
mod manifest;
mod other_servers;
mod plain_http;
mod proxy;
mod pull;
mod push;
mod reference;
mod refusal;
mod token;
pub mod wasm;

pub use oci_client::manifest::{
    ImageIndexEntry, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor,
    OciImageIndex, OciImageManifest, Platform,
};

pub use self::client::{Registry, Repository, retry};
pub use self::credentials::Credentials;
pub use self::digest::Digest;
pub use self::document::Reserved;
pub use self::error::{Error, ErrorKind, Result};
pub use self::flags::{Flags, Mirror};
pub use self::http::{host_of, is_html, next_chunk};
pub use self::manifest::Manifest;
pub use self::reference::Reference;

/// Told how many of a blob's bytes have moved, and of how many. A retry starts again from zero.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Send + Sync);

/// The [`Progress`] of a caller who shows none.
pub fn no_progress(_done: u64, _total: u64) {}
