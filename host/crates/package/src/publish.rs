//! Sends a package to a file or to a registry.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use bulkhead_fetch::registry::{Repository, no_progress};
use serde_json::json;

use crate::image::{Package, index_of};
use crate::layer::{Archive, Blob, READABLE};

/// Writes an OCI layout, as a tar archive.
pub fn write(package: &Package, path: &Path) -> io::Result<()> {
    let mut archive = Archive::new(File::create(path)?);
    archive.add("oci-layout", READABLE, br#"{"imageLayoutVersion":"1.0.0"}"#)?;
    archive.add("index.json", READABLE, &index_of(vec![package.root().descriptor()]).content)?;
    // This makes it a Docker archive too, which is what Crossplane's CLI reads. That has no index.
    if let [image] = &package.images[..] {
        let layers: Vec<_> = image.layers.iter().map(blob_path).collect();
        let manifest = json!([{ "Config": blob_path(&image.config), "Layers": layers }]);
        archive.add("manifest.json", READABLE, manifest.to_string().as_bytes())?;
    }
    let blobs = package.images.iter().flat_map(|image| image.blobs().chain([&image.manifest]));
    let blobs: BTreeMap<_, _> =
        blobs.chain(&package.index).map(|blob| (blob_path(blob), blob)).collect();
    for (path, blob) in blobs {
        archive.add(&path, READABLE, &blob.content)?;
    }
    archive.finish().map(drop)
}

fn blob_path(blob: &Blob) -> String {
    format!("blobs/sha256/{}", blob.digest.hex())
}

/// The tag moves last, so a push that fails leaves it as it was.
pub async fn push(
    package: &Package,
    repository: &Repository,
) -> bulkhead_fetch::registry::Result<()> {
    for image in &package.images {
        for blob in image.blobs() {
            repository.push_blob(blob.media_type, blob.content.clone(), &no_progress).await?;
        }
        let Blob { media_type, content, digest } = &image.manifest;
        repository.at_digest(*digest).push_raw_manifest(media_type, content.clone()).await?;
    }
    let root = package.root();
    repository.push_raw_manifest(root.media_type, root.content.clone()).await.map(drop)
}
