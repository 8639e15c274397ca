//! A manifest as the registry holds it.

use std::sync::Arc;

use bytes::Bytes;
use oci_client::manifest::OciManifest;
use reqwest::Response;

use crate::registry::document::{self, MAX_DOCUMENT_BYTES};
use crate::registry::{Digest, Error, OciImageIndex, OciImageManifest, Reserved, Result};

/// The manifest of an image or artifact, or an index of several. It counts against the memory budget.
#[derive(Debug, Clone)]
pub struct Manifest {
    /// The digest of `bytes`.
    pub digest: Digest,
    /// Its exact text.
    pub bytes: Bytes,
    parsed: Arc<Reserved<OciManifest>>,
}

impl Manifest {
    pub(crate) async fn read(response: Response) -> Result<Self> {
        let bytes = document::read(response, MAX_DOCUMENT_BYTES).await?;
        // `OciManifest`'s own parser would first copy the whole document, unknown fields included.
        let parsed = document::parse(bytes.clone(), |text| {
            let image = serde_json::from_slice(text).map(OciManifest::Image);
            let either =
                image.or_else(|_| serde_json::from_slice(text).map(OciManifest::ImageIndex));
            either.map_err(|_| Error::unexpected("the answer is not an OCI manifest or index"))
        });
        let parsed = Arc::new(parsed.await?);
        Ok(Self { digest: Digest::of(&bytes), bytes, parsed })
    }

    /// The config and layers; an error for an index.
    pub fn image(&self) -> Result<&OciImageManifest> {
        match &self.parsed.value {
            OciManifest::Image(image) => Ok(image),
            OciManifest::ImageIndex(_) => Err(Error::invalid(
                "it is an index of several manifests; name one of them by its digest",
            )),
        }
    }

    /// The entries, if this is an index.
    pub fn index(&self) -> Option<&OciImageIndex> {
        match &self.parsed.value {
            OciManifest::Image(_) => None,
            OciManifest::ImageIndex(index) => Some(index),
        }
    }
}
