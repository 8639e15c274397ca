//! Keeps what was fetched, from a registry or from anywhere else, in memory and on disk.
//!
//! A [`Key`] is a name and who asks for it. It leads to content only after a fetch under that very
//! key has brought the content, so nothing is served to a caller who could not pull it.
//!
//! - However many callers ask for a key, one fetch runs, in a task that outlives them.
//! - A key that is in use is checked again in the background, each `--refresh-interval`.
//! - If the check fails, the old content goes on serving. Only a clear denial, such as a revoked
//!   password, ends that, or a new version that is refused.
//! - A failure is remembered for a while, and for as long as the server asks.
//! - Before a step that cannot be undone, [`Cache::confirm`] checks at once.
//! - Content that is lost, torn or corrupt is fetched again.
//! - Memory, disk and the places for fetches are shared fairly between tenants.
//!
//! ```no_run
//! # use bulkhead_fetch::registry::cache::{Cache, Cached, Fetched, Key};
//! # use bulkhead_fetch::registry::{Credentials, Repository, Result, no_progress, wasm};
//! # async fn pull(cache: Cache, repository: Repository, credentials: Credentials) -> Result<()> {
//! let key = Key::new(repository.reference(), credentials.fingerprint());
//! let fetch = |cached: Cached| {
//!     let repository = repository.clone();
//!     async move {
//!         let digest = repository.resolve().await?;
//!         if cached.confirm(&digest.to_string()) {
//!             return Ok(Fetched::Unchanged);
//!         }
//!         let (_, content) = wasm::pull(&repository.at_digest(digest), &no_progress).await?;
//!         Ok(Fetched::New { version: digest.to_string(), content })
//!     }
//! };
//! let (entry, content) = cache.get(&key, fetch).await?;
//! # Ok(()) }
//! ```

mod content;
mod disk;
mod failure;
mod slot;
mod store;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bulkhead_shares::{CacheStats, FairCache, JobQueue};
use bytes::Bytes;
use bytesize::ByteSize;
use tokio::time::Instant;

pub use self::content::Content;
pub use self::slot::Cached;
use self::slot::{Found, Slot};
use self::store::Store;
use crate::registry::{Digest, Error, Registry, Result};

/// Keys that are remembered in memory. Each takes a few hundred bytes.
const MAX_KEYS: u64 = 4096;

/// Fetches under way at once, each of up to `--pull-limit`. Checks have as many places of their own,
/// so that those of a server that is down hold up no first download.
const MAX_FETCHES: usize = 32;
const MAX_FETCHES_PER_TENANT: usize = 4;

/// How long a server's call waits for a check.
const PATIENCE: Duration = Duration::from_secs(3);

/// The operator's settings for a [`Cache`].
#[derive(Debug, Clone, clap::Args)]
#[group(id = "cache-flags")]
#[command(next_help_heading = "Registries", about = None, long_about = None)]
pub struct Flags {
    /// How often a tag in use, and the right to pull it, are checked again
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = humantime::parse_duration)]
    pub refresh_interval: Duration,

    /// Memory for downloads that are kept
    #[arg(long, value_name = "SIZE", default_value = "64Mi")]
    pub cache_memory_limit: ByteSize,

    /// Disk space for downloads that are kept
    #[arg(long, value_name = "SIZE", default_value = "1Gi")]
    pub cache_disk_limit: ByteSize,
}

impl Default for Flags {
    fn default() -> Self {
        Self {
            refresh_interval: Duration::from_secs(60),
            cache_memory_limit: ByteSize::mib(64),
            cache_disk_limit: ByteSize::gib(1),
        }
    }
}

/// What is asked for, and by whom.
#[derive(Debug, Clone)]
pub struct Key {
    id: Digest,
    name: Arc<str>,
    pinned: bool,
}

impl Key {
    /// `name` is logged, so it must hold no secret. `access` is a digest of all else that decides
    /// what the fetch brings: the caller's credentials, above all.
    pub fn new(name: impl Display, access: Digest) -> Self {
        let name: Arc<str> = name.to_string().into();
        Self { id: Digest::of_parts([name.as_bytes(), access.as_bytes()]), name, pinned: false }
    }

    /// Says whether the name always means the same content, as a digest or a commit does. No caller
    /// waits for the check of such a key.
    #[must_use]
    pub fn pinned(self, pinned: bool) -> Self {
        Self { pinned, ..self }
    }

    /// See [`Key::pinned`].
    pub fn is_pinned(&self) -> bool {
        self.pinned
    }
}

/// What a fetch found.
#[derive(Debug)]
pub enum Fetched {
    /// The version that it was told of is still the current one, and the caller may still have it.
    Unchanged,
    /// Content that it has downloaded with the caller's own rights.
    New {
        /// What the next fetch is told: a manifest's digest, a commit, an ETag.
        version: String,
        /// What to keep.
        content: Bytes,
    },
}

/// What a key leads to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// As the fetch gave it.
    pub version: Arc<str>,
    /// Of the content: the key for whatever is made from it.
    pub digest: Digest,
    /// When the fetch that brought it began, if that was in this process.
    fetched: Option<Instant>,
}

/// The cache. Clones share it.
#[derive(Clone)]
pub struct Cache {
    slots: Arc<FairCache<Digest, Arc<Slot>>>,
    downloads: Arc<JobQueue<Digest, Result<Found>>>,
    checks: Arc<JobQueue<Digest, Result<Found>>>,
    store: Arc<Store>,
    refresh_interval: Duration,
    patience: Duration,
    docker_config: Option<Arc<Path>>,
}

impl Cache {
    /// Keeps its files in `dir/fetched`. With no `dir`, or one that cannot be used, it has only memory.
    pub fn new(flags: &Flags, dir: Option<&Path>) -> Self {
        let places = || JobQueue::new(MAX_FETCHES, MAX_FETCHES_PER_TENANT).with_own_slots();
        Self {
            slots: Arc::new(FairCache::new(MAX_KEYS)),
            downloads: Arc::new(places()),
            checks: Arc::new(places().unattended()),
            store: Arc::new(Store::new(flags, dir)),
            refresh_interval: flags.refresh_interval,
            patience: PATIENCE,
            docker_config: None,
        }
    }

    /// Forgets a failure as soon as the operator's logins for this registry client change.
    #[must_use]
    pub fn watching_logins_of(self, registry: &Registry) -> Self {
        Self { docker_config: registry.shared.docker_config.as_deref().map(Arc::from), ..self }
    }

    /// For a command that runs once: a tag from an earlier run is checked to the end before it serves.
    #[must_use]
    pub fn patient(self) -> Self {
        Self { patience: slot::FETCH_TIMEOUT, ..self }
    }

    /// Of the content that is in memory.
    pub fn stats(&self) -> CacheStats {
        self.store.stats()
    }

    /// What `key` leads to, without reading the content: for a caller who keeps what it made from it.
    ///
    /// `fetch` is called only when a fetch is due, with what is cached. It must only make the
    /// future, and leave the work to that.
    pub async fn entry<F>(&self, key: &Key, fetch: impl Fn(Cached) -> F) -> Result<Entry>
    where
        F: Future<Output = Result<Fetched>> + Send + 'static,
    {
        Ok(self.slot(key).await.find(self, &fetch).await?.entry)
    }

    /// The same, with the content.
    pub async fn get<F>(&self, key: &Key, fetch: impl Fn(Cached) -> F) -> Result<(Entry, Content)>
    where
        F: Future<Output = Result<Fetched>> + Send + 'static,
    {
        let slot = self.slot(key).await;
        // After a loss, a check that was under way may still bring the lost entry back.
        for _ in 0..4 {
            let found = slot.find(self, &fetch).await?;
            let content = match found.content {
                Some(content) => Some(content),
                None => self.store.content(found.entry.digest).await?,
            };
            match content {
                Some(content) => return Ok((found.entry, content)),
                None => slot.forget(&found.entry),
            }
        }
        Err(Error::unavailable("the cache cannot hold it").hint("raise --cache-memory-limit"))
    }

    /// Whether `used` is still what `key` leads to, by a check that began at `since` or later.
    ///
    /// Concurrent callers share one check. If it fails or is slow, `used` counts as current. But once
    /// the server has named another version, this waits for the download, and fails if that does.
    pub async fn confirm<F>(
        &self,
        key: &Key,
        used: &Entry,
        since: Instant,
        fetch: impl Fn(Cached) -> F,
    ) -> Result<bool>
    where
        F: Future<Output = Result<Fetched>> + Send + 'static,
    {
        if key.pinned || used.fetched >= Some(since) {
            return Ok(true);
        }
        self.slot(key).await.confirm(self, used, since, &fetch).await
    }

    fn docker_config(&self) -> Option<&Path> {
        self.docker_config.as_deref()
    }

    async fn slot(&self, key: &Key) -> Arc<Slot> {
        if let Some(slot) = self.slots.get(&key.id) {
            return slot;
        }
        let entry = self.store.entry(key.id).await;
        self.slots.get_or_insert_with(key.id, 1, || Arc::new(Slot::new(key.clone(), entry)))
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}
