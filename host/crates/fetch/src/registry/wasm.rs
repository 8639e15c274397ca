//! The CNCF layout of a WebAssembly artifact: a config, and one layer that is the component.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bytes::Bytes;
use serde_json::json;

use crate::registry::{
    Digest, Error, Manifest, OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest, Progress,
    Repository, Result, no_progress,
};

/// The media type of the config.
pub const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
/// The media type of the layer.
pub const LAYER_TYPE: &str = "application/wasm";

/// What is pulled: the layout's type, and those that tools wrote before it.
const LAYER_TYPES: [&str; 3] = [
    LAYER_TYPE,
    "application/vnd.wasm.content.layer.v1+wasm",
    "application/vnd.module.wasm.content.layer.v1+wasm",
];

/// What an artifact says of its component.
#[derive(Debug, Clone, Default)]
pub struct Metadata {
    /// The names that the component imports.
    pub imports: Vec<String>,
    /// The names that it exports.
    pub exports: Vec<String>,
    /// Who made it.
    pub author: Option<String>,
    /// When it was made; with none, the Unix epoch, so that the same component has the same digest.
    pub created: Option<SystemTime>,
    /// The manifest's annotations.
    pub annotations: BTreeMap<String, String>,
    /// The name of the file that other tools save it as.
    pub file_name: Option<String>,
}

/// Pulls the component that the reference names. Gives the artifact's digest and the component.
pub async fn pull(repository: &Repository, progress: Progress<'_>) -> Result<(Digest, Bytes)> {
    let manifest = repository.manifest().await?;
    Ok((manifest.digest, pull_layer(repository, &manifest, progress).await?))
}

/// Pulls the component of a manifest, or of an index's entry for the `wasm` architecture.
pub async fn pull_layer(
    repository: &Repository,
    manifest: &Manifest,
    progress: Progress<'_>,
) -> Result<Bytes> {
    let Some(index) = manifest.index() else {
        return repository.blob(layer(manifest.image()?)?, progress).await;
    };
    let entry = index.manifests.iter().find(|entry| match &entry.platform {
        Some(platform) => platform.architecture.to_string() == "wasm",
        None => index.manifests.len() == 1,
    });
    let entry = entry.ok_or_else(|| {
        Error::invalid("it is an index with no entry for the wasm architecture, so not a guest")
    })?;
    let manifest = repository.at_digest(entry.digest.parse()?).manifest().await?;
    repository.blob(layer(manifest.image()?)?, progress).await
}

/// The one layer that is WebAssembly. Layers of other types may stand beside it.
pub fn layer(manifest: &OciImageManifest) -> Result<&OciDescriptor> {
    let mut wasm = manifest.layers.iter().filter(|layer| LAYER_TYPES.contains(&&*layer.media_type));
    match (wasm.next(), wasm.next()) {
        (Some(layer), None) => Ok(layer),
        (Some(_), Some(_)) => {
            Err(Error::invalid("it has several WebAssembly layers; a guest has one"))
        }
        (None, _) => {
            let types = manifest.layers.iter().take(4);
            let types: Vec<_> = types.map(|layer| format!("{:.100}", layer.media_type)).collect();
            Err(Error::invalid(format!("it has no WebAssembly layer, only {types:?}"))
                .hint(format!("push the component with the media type {LAYER_TYPE}")))
        }
    }
}

/// Pushes a component under the reference's tag, and gives the artifact's digest.
pub async fn push(
    repository: &Repository,
    component: Bytes,
    metadata: &Metadata,
    progress: Progress<'_>,
) -> Result<Digest> {
    let mut layer = repository.push_blob(LAYER_TYPE, component, progress).await?;
    let title = |name: &String| [("org.opencontainers.image.title".into(), name.clone())].into();
    layer.annotations = metadata.file_name.as_ref().map(title);
    let created = metadata.created.unwrap_or(SystemTime::UNIX_EPOCH);
    let config = json!({
        "created": humantime::format_rfc3339_seconds(created).to_string(),
        "author": metadata.author,
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [layer.digest],
        "component": { "imports": metadata.imports, "exports": metadata.exports },
    });
    let manifest = OciImageManifest {
        media_type: Some(OCI_IMAGE_MEDIA_TYPE.into()),
        config: repository.push_blob(CONFIG_TYPE, config.to_string().into(), &no_progress).await?,
        layers: vec![layer],
        annotations: Some(metadata.annotations.clone()).filter(|map| !map.is_empty()),
        ..OciImageManifest::default()
    };
    repository.push_manifest(&manifest).await?.digest.parse()
}
