//! A manifest as the registry holds it.

use bytes::Bytes;
use oci_client::manifest::OciManifest;

use crate::registry::{Digest, Error, OciImageIndex, OciImageManifest, Result};

/// The manifest of an image or artifact, or an index of several.
#[derive(Debug, Clone)]
pub struct Manifest {
    /// The digest of `bytes`.
    pub digest: Digest,
    /// Its exact text.
    pub bytes: Bytes,
    parsed: OciManifest,
}

impl Manifest {
    pub(crate) fn parse(bytes: Bytes) -> Result<Self> {
        let parsed = serde_json::from_slice(&bytes)
            .map_err(|_| Error::unexpected("the answer is not an OCI manifest or index"))?;
        Ok(Self { digest: Digest::of(&bytes), bytes, parsed })
    }

    /// The config and layers; an error for an index.
    pub fn image(&self) -> Result<&OciImageManifest> {
        match &self.parsed {
            OciManifest::Image(image) => Ok(image),
            OciManifest::ImageIndex(_) => Err(Error::invalid(
                "it is an index of several manifests; name one of them by its digest",
            )),
        }
    }

    /// The entries, if this is an index.
    pub fn index(&self) -> Option<&OciImageIndex> {
        match &self.parsed {
            OciManifest::Image(_) => None,
            OciManifest::ImageIndex(index) => Some(index),
        }
    }
}
