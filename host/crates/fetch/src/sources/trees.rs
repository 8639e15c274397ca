//! The downloads that are kept unpacked.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use bulkhead_shares::{FairCache, JobQueue};

use crate::registry::{Digest, ErrorKind};
use crate::sources::Result;
use crate::sources::fetcher::{blocking, broke};
use crate::sources::index::Index;

/// Memory for trees. One is needed only while a program is compiled, or if a run reads its files.
const MEMORY: u64 = 384 << 20;
/// What a tree weighs at least, so that refusals and empty ones are bounded too.
const OVERHEAD: u64 = 8 << 10;
/// A tree goes once a whole such period has passed with no use.
const IDLE_TIME: Duration = Duration::from_secs(60);
/// Downloads that are unpacked at once, which bounds the memory and the threads that they take.
const MAX_UNPACKING: usize = 2;
const MAX_UNPACKING_PER_TENANT: usize = 1;

/// A refusal is kept too, as it would only recur, unless it was for want of memory.
type Unpacked = Result<Arc<Index>>;

/// By the digest of what they were made from, which a caller has only from a download of its own.
pub struct Trees {
    kept: FairCache<Digest, Arc<Kept>>,
    unpacking: JobQueue<Digest, Unpacked>,
}

struct Kept {
    unpacked: Unpacked,
    was_used: AtomicBool,
}

impl Trees {
    pub fn new(most_bytes: Option<u64>) -> Self {
        let unpacking = JobQueue::new(MAX_UNPACKING, MAX_UNPACKING_PER_TENANT);
        Self { kept: FairCache::new(MEMORY.min(most_bytes.unwrap_or(u64::MAX))), unpacking }
    }

    pub fn get(&self, key: Digest) -> Option<Unpacked> {
        let kept = self.kept.get(&key)?;
        kept.was_used.store(true, Relaxed);
        Some(kept.unpacked.clone())
    }

    pub async fn unpack(
        self: &Arc<Self>,
        key: Digest,
        index: impl FnOnce() -> Result<Index> + Send + 'static,
    ) -> Unpacked {
        let trees = self.clone();
        let unpack = || async move {
            if let Some(unpacked) = trees.get(key) {
                return unpacked;
            }
            let unpacked = blocking(index).await.map(Arc::new);
            if unpacked.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unavailable) {
                return unpacked;
            }
            let weight = unpacked.as_ref().map_or(0, |index| index.weight() as u64);
            let kept = Arc::new(Kept { unpacked: unpacked.clone(), was_used: false.into() });
            tokio::spawn(trees.clone().drop_when_idle(key, Arc::downgrade(&kept)));
            trees.kept.insert(key, kept, weight + OVERHEAD);
            unpacked
        };
        self.unpacking.join(key, unpack).end().await.ok_or_else(broke)?
    }

    async fn drop_when_idle(self: Arc<Self>, key: Digest, kept: Weak<Kept>) {
        loop {
            tokio::time::sleep(IDLE_TIME).await;
            let Some(kept) = kept.upgrade() else { return };
            if !kept.was_used.swap(false, Relaxed) {
                self.kept.remove(&key);
                return;
            }
        }
    }
}
