//! Guests from registries: resolved, verified, downloaded and compiled, each step once.

use std::sync::Arc;
use std::time::Duration;

use bulkhead_registry::cache::{Cache, Fetched, Key};
use bulkhead_registry::{Digest, ErrorKind, Registry, Result, cosign, no_progress, wasm};
use bytes::Bytes;

use super::loader::{Loaded, Loader, Slots};
use super::location::Artifact;
use crate::sandbox::Origin;

/// How long the server waits to ask again for a guest that it needs before it is ready.
const PRELOAD_PAUSE: Duration = Duration::from_secs(2);

/// The variables that a guest sees because it stands in for a built-in one.
pub type Variables = &'static [&'static str];

pub struct Pulled<S: 'static> {
    registry: Registry,
    cache: Cache,
    keys: cosign::Keys,
    loader: Arc<Loader<S>>,
    /// By the component's digest, which a caller has only from a download with its own rights.
    compiled: Slots<(Digest, Variables), S>,
}

impl<S: Send + 'static> Pulled<S> {
    pub fn new(
        registry: Registry,
        cache: Cache,
        keys: cosign::Keys,
        loader: Arc<Loader<S>>,
    ) -> Self {
        Self { registry, cache, keys, loader, compiled: Slots::new() }
    }

    pub async fn get(
        self: &Arc<Self>,
        artifact: &Arc<Artifact>,
        variables: Variables,
    ) -> Loaded<S> {
        let key = self.key(artifact);
        let fetch = |known| self.clone().fetch(artifact.clone(), variables, known);
        let entry = self.cache.entry(&key, fetch).await.map_err(|error| error.to_string())?;
        if let Some((loaded, _)) = self.compiled.get((entry.digest, variables)).await.get() {
            return loaded.clone();
        }
        let (entry, wasm) = self.cache.get(&key, fetch).await.map_err(|error| error.to_string())?;
        self.compile(entry.digest, wasm, variables).await
    }

    /// Returns once the guest is cached, or the registry has said why it cannot be.
    pub async fn outwait_outage(self: &Arc<Self>, artifact: &Arc<Artifact>, variables: Variables) {
        let key = self.key(artifact);
        let fetch = |known| self.clone().fetch(artifact.clone(), variables, known);
        while let Err(error) = self.cache.get(&key, fetch).await
            && error.kind() == ErrorKind::Unavailable
        {
            tracing::warn!(guest = artifact.name, %error, "cannot preload yet");
            tokio::time::sleep(PRELOAD_PAUSE).await;
        }
    }

    fn key(&self, Artifact { reference, credentials, .. }: &Artifact) -> Key {
        let (who, trust) = (credentials.fingerprint(), self.keys.fingerprint());
        let access = Digest::of_parts([b"guest".as_slice(), who.as_bytes(), trust.as_bytes()]);
        Key::new(reference, access).pinned(reference.digest().is_some())
    }

    async fn fetch(
        self: Arc<Self>,
        artifact: Arc<Artifact>,
        variables: Variables,
        known: Option<String>,
    ) -> Result<Fetched> {
        let repository = self.registry.repository(&artifact.reference, &artifact.credentials);
        if let Some(known) = known
            && known == repository.resolve().await?.to_string()
        {
            return Ok(Fetched::Unchanged);
        }
        let manifest = repository.manifest().await?;
        self.keys.verify(&repository, manifest.digest).await?;
        let content = wasm::pull_layer(&repository, &manifest, &no_progress).await?;
        // Here, so that a tag's old guest serves until the new one is ready. A failure stays in its slot.
        _ = self.compile(Digest::of(&content), content.clone(), variables).await;
        Ok(Fetched::New { version: manifest.digest.to_string(), content })
    }

    async fn compile(&self, digest: Digest, wasm: Bytes, variables: Variables) -> Loaded<S> {
        let slot = self.compiled.get((digest, variables)).await;
        self.loader.fill(&slot, Origin::Untrusted, variables, || Ok(wasm)).await
    }
}
