//! One key's state: what it leads to, and when that was checked.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use tokio::time::{Instant, timeout};

use super::store::Store;
use super::{Cache, Entry, Fetched, Key};
use crate::registry::{Error, ErrorKind, Result};

/// Ends a download that trickles for ever.
pub const FETCH_TIMEOUT: Duration = Duration::from_secs(600);

/// Once a check is overdue by this much, the key was out of use, and a caller waits for the news.
const OVERDUE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Found {
    pub entry: Entry,
    /// Fresh from a fetch, so that content too large to keep still reaches those who waited.
    pub content: Option<Bytes>,
}

pub struct Slot {
    key: Key,
    state: Mutex<SlotState>,
}

struct SlotState {
    entry: Option<Entry>,
    /// When the last fetch ended, well or not.
    checked: Option<Instant>,
    /// Since when a caller has found the next check due.
    due: Option<Instant>,
}

impl Slot {
    pub fn new(key: Key, entry: Option<Entry>) -> Self {
        Self { key, state: Mutex::new(SlotState { entry, checked: None, due: None }) }
    }

    fn state(&self) -> MutexGuard<'_, SlotState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn find<F>(
        self: &Arc<Self>,
        cache: &Cache,
        fetch: &impl Fn(Option<String>) -> F,
    ) -> Result<Found>
    where
        F: Future<Output = Result<Fetched>> + Send + 'static,
    {
        let (known, age, due, job) = {
            let mut state = self.state();
            let age = state.checked.map_or(Duration::MAX, |checked| checked.elapsed());
            let known = state.entry.clone();
            if let Some(entry) = known.clone().filter(|_| age < cache.refresh_interval) {
                return Ok(Found { entry, content: None });
            }
            // Under the lock, so that a fetch which is just ending is joined and not repeated.
            let jobs = if known.is_some() { &cache.checks } else { &cache.downloads };
            let job = jobs.join(self.key.id, || {
                let fetch = fetch(known.as_ref().map(|entry| entry.version.to_string()));
                self.clone().run(cache.store.clone(), known.clone(), fetch)
            });
            (known, age, *state.due.get_or_insert_with(Instant::now), job)
        };
        let ended = async { job.end().await.unwrap_or_else(|| Err(broke())) };
        let Some(entry) = known else { return ended.await };
        let old = Found { entry, content: None };
        if self.key.pinned || age.saturating_sub(cache.refresh_interval) < OVERDUE {
            return Ok(old);
        }
        timeout(cache.patience.saturating_sub(due.elapsed()), ended).await.unwrap_or(Ok(old))
    }

    /// Drops an entry whose content is gone, so that the next fetch downloads it.
    pub fn forget(&self, lost: &Entry) {
        self.state().entry.take_if(|entry| entry == lost);
    }

    async fn run(
        self: Arc<Self>,
        store: Arc<Store>,
        known: Option<Entry>,
        fetch: impl Future<Output = Result<Fetched>>,
    ) -> Result<Found> {
        let fetched = match timeout(FETCH_TIMEOUT, AssertUnwindSafe(fetch).catch_unwind()).await {
            Ok(ended) => ended.unwrap_or_else(|_| Err(broke())),
            Err(_) => Err(Error::unavailable(format!("the download took over {FETCH_TIMEOUT:?}"))),
        };
        let id = self.key.id;
        let name = &*self.key.name;
        let found = match (fetched, known) {
            (Ok(Fetched::New { version, content }), _) => {
                tracing::info!(name, version, bytes = content.len(), "fetched");
                let entry = store.keep(id, version, content.clone()).await;
                Ok(Found { entry, content: Some(content) })
            }
            (Ok(Fetched::Unchanged), Some(entry)) => {
                store.mark_used(id, entry.digest).await;
                Ok(Found { entry, content: None })
            }
            (Ok(Fetched::Unchanged), None) => Err(Error::invalid("the server sent no content")),
            (Err(error), Some(entry)) if error.kind() == ErrorKind::Unavailable => {
                tracing::warn!(name, %error, "cannot check for a change; serving what is cached");
                Ok(Found { entry, content: None })
            }
            (Err(error), _) => {
                store.remove(id).await;
                Err(error)
            }
        };
        let mut state = self.state();
        match &found {
            Ok(Found { content: None, .. }) => {}
            changed => state.entry = changed.as_ref().ok().map(|found| found.entry.clone()),
        }
        (state.checked, state.due) = (Some(Instant::now()), None);
        found
    }
}

fn broke() -> Error {
    Error::unavailable("the download stopped unexpectedly")
}
