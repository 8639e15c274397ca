//! Content by its digest, in memory and on disk, and each key's entry on disk.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use moka::future::Cache;
use moka::policy::EvictionPolicy;

use super::disk::Disk;
use super::{Entry, Flags};
use crate::Digest;

/// What an item of the memory cache weighs beside its content.
const ITEM_OVERHEAD: usize = 256;

pub struct Store {
    memory: Cache<Digest, Bytes>,
    disk: Option<Arc<Disk>>,
}

impl Store {
    pub fn new(flags: &Flags, dir: Option<&Path>) -> Self {
        let memory = Cache::builder()
            .max_capacity(flags.cache_memory_limit.as_u64())
            .weigher(|_, content: &Bytes| {
                (content.len() + ITEM_OVERHEAD).try_into().unwrap_or(u32::MAX)
            })
            .eviction_policy(EvictionPolicy::lru());
        let disk = dir.and_then(|dir| {
            Disk::open(dir.join("fetched"), flags.cache_disk_limit.as_u64())
                .inspect_err(|error| tracing::info!(%error, "keeping downloads in memory only"))
                .ok()
        });
        Self { memory: memory.build(), disk: disk.map(Arc::new) }
    }

    pub async fn content(&self, digest: Digest) -> Option<Bytes> {
        let read = self.on_disk(move |disk| {
            disk.read(&content_file(digest), |content| {
                (Digest::of(&content) == digest).then(|| content.into())
            })
        });
        self.memory.optionally_get_with(digest, async { read.await.flatten() }).await
    }

    pub async fn entry(&self, key: Digest) -> Option<Entry> {
        self.on_disk(move |disk| disk.read(&entry_file(key), |text| decode(key, &text))).await?
    }

    pub async fn keep(&self, key: Digest, version: String, content: Bytes) -> Entry {
        let entry = Entry { version: version.into(), digest: Digest::of(&content) };
        self.memory.insert(entry.digest, content.clone()).await;
        self.memory.run_pending_tasks().await;
        let (digest, text) = (entry.digest, encode(key, &entry));
        self.on_disk(move |disk| {
            disk.write(&content_file(digest), &content);
            disk.write(&entry_file(key), text.as_bytes());
        })
        .await;
        entry
    }

    /// What is in use is read from memory, and would otherwise be the oldest on disk.
    pub async fn mark_used(&self, key: Digest, content: Digest) {
        self.on_disk(move |disk| {
            disk.mark_used(&content_file(content));
            disk.mark_used(&entry_file(key));
        })
        .await;
    }

    pub async fn remove(&self, key: Digest) {
        self.on_disk(move |disk| disk.remove(&entry_file(key))).await;
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Disk) -> T + Send + 'static,
    ) -> Option<T> {
        let disk = self.disk.clone()?;
        tokio::task::spawn_blocking(move || work(&disk)).await.ok()
    }
}

fn content_file(digest: Digest) -> String {
    format!("{}.content", digest.hex())
}

fn entry_file(key: Digest) -> String {
    format!("{}.entry", key.hex())
}

/// Three lines: a checksum that covers the key too, the content's digest, and the version.
fn encode(key: Digest, Entry { version, digest }: &Entry) -> String {
    let checksum = Digest::of_parts([key.as_bytes(), digest.as_bytes(), version.as_bytes()]);
    format!("{checksum}\n{digest}\n{version}")
}

fn decode(key: Digest, text: &[u8]) -> Option<Entry> {
    let mut lines = str::from_utf8(text).ok()?.splitn(3, '\n').skip(1);
    let entry = Entry { digest: lines.next()?.parse().ok()?, version: lines.next()?.into() };
    (encode(key, &entry).as_bytes() == text).then_some(entry)
}
