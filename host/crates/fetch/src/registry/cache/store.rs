//! Content by its digest, in memory and on disk, and each key's entry on disk.

use std::path::Path;
use std::sync::Arc;

use bulkhead_shares::{CacheStats, FairCache, JobQueue, Reservation, run_blocking};
use bytes::Bytes;

use super::disk::Disk;
use super::slot::broke;
use super::{Content, Entry, Flags};
use crate::registry::{Digest, Result};

/// What an item of the memory cache weighs beside its content.
const ITEM_OVERHEAD: usize = 256;
/// Files of content that are read and hashed at once.
const MAX_READS: usize = 8;
const MAX_READS_PER_TENANT: usize = 2;

pub struct Store {
    memory: FairCache<Digest, Bytes>,
    reads: JobQueue<Digest, Result<Option<Content>>>,
    disk: Option<Arc<Disk>>,
}

impl Store {
    pub fn new(flags: &Flags, dir: Option<&Path>) -> Self {
        let disk = dir.and_then(|dir| {
            Disk::open(dir.join("fetched"), flags.cache_disk_limit.as_u64())
                .inspect_err(|error| tracing::info!(%error, "keeping downloads in memory only"))
                .ok()
        });
        Self {
            memory: FairCache::new(flags.cache_memory_limit.as_u64()),
            reads: JobQueue::new(MAX_READS, MAX_READS_PER_TENANT),
            disk: disk.map(Arc::new),
        }
    }

    pub fn stats(&self) -> CacheStats {
        self.memory.stats()
    }

    /// `None` if it is lost or corrupt.
    pub async fn content(self: &Arc<Self>, digest: Digest) -> Result<Option<Content>> {
        if let Some(bytes) = self.memory.get(&digest) {
            return Ok(Some(Content::cached(bytes)));
        }
        self.reads.join(digest, || self.clone().read(digest)).end().await.ok_or_else(broke)?
    }

    async fn read(self: Arc<Self>, digest: Digest) -> Result<Option<Content>> {
        let read = move |disk: &Disk| {
            let name = content_file(digest);
            let mut reservation = Reservation::default();
            reservation.cover(disk.size(&name).unwrap_or_default())?;
            let bytes = disk.read(&name, |bytes| (Digest::of(&bytes) == digest).then_some(bytes));
            Result::<_>::Ok(bytes.map(|bytes| Content::reserved(bytes.into(), reservation)))
        };
        let content = self.on_disk(read).await.transpose()?.flatten();
        Ok(content.inspect(|content| self.remember(digest, content)))
    }

    pub async fn entry(&self, key: Digest) -> Option<Entry> {
        self.on_disk(move |disk| disk.read(&entry_file(key), |text| decode(key, &text))).await?
    }

    pub async fn keep(&self, key: Digest, version: String, content: Content) -> Result<Entry> {
        let hashed = content.clone();
        let digest = run_blocking(move || Digest::of(&hashed)).await.map_err(|_| broke())?;
        let entry = Entry { version: version.into(), digest, fetched: None };
        self.remember(digest, &content);
        let text = encode(key, &entry);
        self.on_disk(move |disk| {
            disk.write(&content_file(digest), &content);
            disk.write(&entry_file(key), text.as_bytes());
        })
        .await;
        Ok(entry)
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

    fn remember(&self, digest: Digest, content: &Bytes) {
        let weight = (content.len() + ITEM_OVERHEAD) as u64;
        self.memory.insert(digest, content.clone(), weight);
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Disk) -> T + Send + 'static,
    ) -> Option<T> {
        let disk = self.disk.clone()?;
        run_blocking(move || work(&disk)).await.ok()
    }
}

fn content_file(digest: Digest) -> String {
    format!("{}.content", digest.hex())
}

fn entry_file(key: Digest) -> String {
    format!("{}.entry", key.hex())
}

/// Three lines: a checksum that covers the key too, the content's digest, and the version.
fn encode(key: Digest, Entry { version, digest, .. }: &Entry) -> String {
    let checksum = Digest::of_parts([key.as_bytes(), digest.as_bytes(), version.as_bytes()]);
    format!("{checksum}\n{digest}\n{version}")
}

fn decode(key: Digest, text: &[u8]) -> Option<Entry> {
    let mut lines = str::from_utf8(text).ok()?.splitn(3, '\n').skip(1);
    let digest = lines.next()?.parse().ok()?;
    let entry = Entry { digest, version: lines.next()?.into(), fetched: None };
    (encode(key, &entry).as_bytes() == text).then_some(entry)
}
