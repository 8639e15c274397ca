//! Guests from registries: resolved, verified, downloaded and compiled, each step once.

use std::sync::Arc;
use std::time::Duration;

use bulkhead_fetch::registry::cache::{Cache, Cached, Entry, Fetched, Key};
use bulkhead_fetch::registry::{Digest, Error, Registry, Result, cosign, no_progress, wasm};
use bulkhead_sandbox::Guest;
use bulkhead_shares::{CacheStats, Reservation};
use tokio::time::Instant;

use super::loader::{self, Loaded, Loader, Variables};
use super::location::Artifact;

/// How long the server waits to ask again for a guest that it needs before it is ready.
const PRELOAD_PAUSE: Duration = Duration::from_secs(2);

pub struct Pulled {
    registry: Registry,
    cache: Cache,
    keys: cosign::Keys,
    loader: Arc<Loader>,
}

/// Which version of a pulled guest a caller got.
pub struct GuestPin {
    pulled: Arc<Pulled>,
    artifact: Arc<Artifact>,
    variables: Variables,
    key: Key,
    entry: Entry,
}

impl GuestPin {
    /// Whether it was named by a tag.
    pub fn is_mutable(&self) -> bool {
        !self.key.is_pinned()
    }

    pub fn digest(&self) -> Digest {
        self.entry.digest
    }

    pub fn name(&self) -> String {
        self.artifact.name.clone()
    }

    /// See [`Cache::confirm`].
    pub async fn confirm(&self, since: Instant) -> Result<bool> {
        let Self { pulled, artifact, variables, key, entry } = self;
        let fetch = |cached| pulled.clone().fetch(artifact.clone(), variables, cached);
        pulled.cache.confirm(key, entry, since, fetch).await
    }
}

impl Pulled {
    pub fn new(registry: Registry, cache: Cache, keys: cosign::Keys, loader: Arc<Loader>) -> Self {
        Self { registry, cache, keys, loader }
    }

    pub fn stats(&self) -> CacheStats {
        self.cache.stats()
    }

    pub async fn get(
        self: &Arc<Self>,
        artifact: &Arc<Artifact>,
        variables: Variables,
    ) -> Result<(Arc<Guest>, GuestPin)> {
        let key = self.key(artifact);
        let fetch = |cached| self.clone().fetch(artifact.clone(), variables, cached);
        let entry = self.cache.entry(&key, fetch).await?;
        let (loaded, entry) = match self.loader.get(&loader::Key::Pulled(entry.digest, variables)) {
            Some(loaded) => (loaded, entry),
            None => {
                let (entry, wasm) = self.cache.get(&key, fetch).await?;
                (self.compile(entry.digest, wasm, variables).await, entry)
            }
        };
        let pin =
            GuestPin { pulled: self.clone(), artifact: artifact.clone(), variables, key, entry };
        Ok((loaded.map_err(Error::invalid)?, pin))
    }

    /// Returns once the guest is cached, or the registry has said why it cannot be.
    pub async fn wait_for_registry(
        self: &Arc<Self>,
        artifact: &Arc<Artifact>,
        variables: Variables,
    ) {
        let key = self.key(artifact);
        let fetch = |cached| self.clone().fetch(artifact.clone(), variables, cached);
        while let Err(error) = self.cache.get(&key, fetch).await
            && error.is_transient()
        {
            tracing::warn!(guest = artifact.name, %error, "cannot preload yet");
            tokio::time::sleep(PRELOAD_PAUSE).await;
        }
    }

    fn key(&self, Artifact { reference, credentials, signers, .. }: &Artifact) -> Key {
        // What one caller has pulled and verified serves only those with the same rights and keys.
        let mut fingerprints = vec![credentials.fingerprint(), self.keys.fingerprint()];
        fingerprints.extend(signers.as_ref().map(cosign::Keys::fingerprint));
        let parts = fingerprints.iter().map(|fingerprint| &fingerprint.as_bytes()[..]);
        let access = Digest::of_parts([b"guest".as_slice()].into_iter().chain(parts));
        Key::new(reference, access).pinned(reference.digest().is_some())
    }

    async fn fetch(
        self: Arc<Self>,
        artifact: Arc<Artifact>,
        variables: Variables,
        cached: Cached,
    ) -> Result<Fetched> {
        let repository = self.registry.repository(&artifact.reference, &artifact.credentials);
        if cached.version().is_some() && cached.confirm(&repository.resolve().await?.to_string()) {
            return Ok(Fetched::Unchanged);
        }
        let manifest = repository.manifest().await?;
        self.keys.verify(&repository, manifest.digest).await?;
        if let Some(signers) = &artifact.signers {
            signers.verify(&repository, manifest.digest).await?;
        }
        let content = wasm::pull_layer(&repository, &manifest, &no_progress).await?;
        // It may wait long for a compiler.
        let mut reservation = Reservation::default();
        reservation.cover(content.len() as u64)?;
        // Here, so that a tag's old guest serves until the new one is ready. The loader keeps a failure.
        _ = self.compile(Digest::of(&content), content.clone(), variables).await;
        Ok(Fetched::New { version: manifest.digest.to_string(), content })
    }

    async fn compile(
        &self,
        digest: Digest,
        wasm: impl AsRef<[u8]> + Send + 'static,
        variables: Variables,
    ) -> Loaded {
        let key = loader::Key::Pulled(digest, variables);
        let size = wasm.as_ref().len() as u64;
        self.loader.compile(key, size, || Ok(wasm)).await
    }
}
