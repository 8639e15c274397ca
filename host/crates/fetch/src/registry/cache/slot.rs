//! One key's state: what it leads to, and when that was checked.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bulkhead_shares::JobHandle;
use futures_util::FutureExt;
use tokio::time::{Instant, timeout, timeout_at};

use super::failure::{Failure, LoginsStamp};
use super::{Cache, Content, Entry, Fetched, Key};
use crate::registry::{Error, Result};

/// Ends a download that trickles for ever.
pub const FETCH_TIMEOUT: Duration = Duration::from_secs(600);

/// Once a check is overdue by this much, the key was out of use, and a caller waits for the news.
const OVERDUE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Found {
    pub entry: Entry,
    /// Fresh from a fetch, so that content too large to keep still reaches those who waited.
    pub content: Option<Content>,
}

pub struct Slot {
    key: Key,
    state: Mutex<SlotState>,
}

#[derive(Default)]
struct SlotState {
    entry: Option<Entry>,
    /// The server has named another version than the entry's.
    is_outdated: bool,
    /// When the last fetch was queued.
    queued: Option<Instant>,
    /// When the last fetch ended, well or not.
    checked: Option<Instant>,
    /// When the last fetch that went well began.
    confirmed: Option<Instant>,
    /// How the last fetch failed, if it did.
    failure: Option<Failure>,
}

/// What a fetch is told of the cached copy, and how it says that the copy is out of date.
pub struct Cached {
    version: Option<Arc<str>>,
    slot: Arc<Slot>,
}

impl Cached {
    /// The version of the cached copy, if there is one.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// Whether the cached copy has the version that the server names. If not, it is marked outdated.
    pub fn confirm(&self, latest: &str) -> bool {
        let is_current = self.version() == Some(latest);
        if !is_current {
            self.mark_outdated();
        }
        is_current
    }

    /// From now on, [`Cache::confirm`] waits for the download, however long that takes.
    pub fn mark_outdated(&self) {
        self.slot.state().is_outdated = self.version.is_some();
    }
}

impl SlotState {
    fn remembered_failure(&self, cache: &Cache) -> Option<&Failure> {
        self.failure.as_ref().filter(|failure| failure.is_remembered(cache.docker_config()))
    }

    /// The answer to [`Cache::confirm`], if it takes no further check.
    fn verdict(&self, cache: &Cache, used: &Entry, since: Instant) -> Option<Result<bool>> {
        if self.entry.as_ref().is_none_or(|entry| entry.digest != used.digest) {
            return Some(Ok(false));
        }
        if self.confirmed >= Some(since) && !self.is_outdated {
            return Some(Ok(true));
        }
        let recent = self.failure.as_ref().filter(|failure| failure.at >= since);
        let failure = recent.or_else(|| self.remembered_failure(cache))?;
        Some(self.verdict_after(&failure.error))
    }

    /// A failed check leaves the entry serving, unless it is known to be out of date.
    fn verdict_after(&self, error: &Error) -> Result<bool> {
        if self.is_outdated { Err(error.clone()) } else { Ok(true) }
    }
}

impl Slot {
    pub fn new(key: Key, entry: Option<Entry>) -> Self {
        Self { key, state: Mutex::new(SlotState { entry, ..SlotState::default() }) }
    }

    fn state(&self) -> MutexGuard<'_, SlotState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn find<F>(
        self: &Arc<Self>,
        cache: &Cache,
        fetch: &impl Fn(Cached) -> F,
    ) -> Result<Found>
    where
        F: Future<Output = Result<Fetched>> + Send + 'static,
    {
        let (old, age, (job, queued)) = {
            let mut state = self.state();
            let age = state.checked.map_or(Duration::MAX, |checked| checked.elapsed());
            let old = state.entry.clone().map(|entry| Found { entry, content: None });
            if let Some(old) = old.clone().filter(|_| age < cache.refresh_interval) {
                return Ok(old);
            }
            if let Some(failure) = state.remembered_failure(cache) {
                return old.ok_or_else(|| failure.error.clone());
            }
            (old, age, self.join(&mut state, cache, fetch))
        };
        let Some(old) = old else { return outcome(job).await };
        if self.key.pinned || age.saturating_sub(cache.refresh_interval) < OVERDUE {
            return Ok(old);
        }
        match timeout_at(queued + cache.patience, job.end()).await {
            Ok(Some(found)) => found,
            Ok(None) | Err(_) => Ok(old),
        }
    }

    pub async fn confirm<F>(
        self: &Arc<Self>,
        cache: &Cache,
        used: &Entry,
        since: Instant,
        fetch: &impl Fn(Cached) -> F,
    ) -> Result<bool>
    where
        F: Future<Output = Result<Fetched>> + Send + 'static,
    {
        // The first check may have begun too early. The second begins after that has ended.
        for _ in 0..2 {
            let (job, queued) = {
                let mut state = self.state();
                if let Some(verdict) = state.verdict(cache, used, since) {
                    return verdict;
                }
                self.join(&mut state, cache, fetch)
            };
            // From when it was queued, so that a check which hangs delays only its first callers.
            let mut end = pin!(job.end());
            if timeout_at(queued + cache.patience, &mut end).await.is_err() {
                let is_outdated = self.state().is_outdated;
                if !is_outdated {
                    break;
                }
                end.await;
            }
        }
        let state = self.state();
        state.verdict(cache, used, since).unwrap_or_else(|| state.verdict_after(&broke()))
    }

    /// Drops an entry whose content is gone, so that the next fetch downloads it.
    pub fn forget(&self, lost: &Entry) {
        self.state().entry.take_if(|entry| entry.digest == lost.digest);
    }

    /// The fetch that is under way, or a new one, and when it was queued.
    ///
    /// It takes the locked state, so that a fetch which is just ending is joined and not repeated.
    fn join<F>(
        self: &Arc<Self>,
        state: &mut SlotState,
        cache: &Cache,
        fetch: &impl Fn(Cached) -> F,
    ) -> (JobHandle<Result<Found>>, Instant)
    where
        F: Future<Output = Result<Fetched>> + Send + 'static,
    {
        let jobs = if state.entry.is_some() { &cache.checks } else { &cache.downloads };
        let job = jobs.join(self.key.id, || {
            state.queued = Some(Instant::now());
            let version = state.entry.as_ref().map(|entry| entry.version.clone());
            let fetch = fetch(Cached { version, slot: self.clone() });
            self.clone().run(cache.clone(), state.entry.clone(), fetch)
        });
        (job, *state.queued.get_or_insert_with(Instant::now))
    }

    async fn run(
        self: Arc<Self>,
        cache: Cache,
        known: Option<Entry>,
        fetch: impl Future<Output = Result<Fetched>>,
    ) -> Result<Found> {
        let began = Instant::now();
        let logins = LoginsStamp::of(cache.docker_config());
        let fetched = match timeout(FETCH_TIMEOUT, AssertUnwindSafe(fetch).catch_unwind()).await {
            Ok(ended) => ended.unwrap_or_else(|_| Err(broke())),
            Err(_) => Err(Error::unavailable(format!("the download took over {FETCH_TIMEOUT:?}"))),
        };
        let kept = async { self.keep(&cache, fetched?, known.clone(), began).await };
        match kept.await {
            Ok(found) => Ok(found),
            Err(error) => self.fail(&cache, error, known, logins).await,
        }
    }

    async fn keep(
        &self,
        cache: &Cache,
        fetched: Fetched,
        known: Option<Entry>,
        began: Instant,
    ) -> Result<Found> {
        let found = match fetched {
            Fetched::New { version, content } => {
                let content = Content::reserve(content)?;
                tracing::info!(name = &*self.key.name, version, bytes = content.len(), "fetched");
                let entry = cache.store.keep(self.key.id, version, content.clone()).await?;
                Found { entry: Entry { fetched: Some(began), ..entry }, content: Some(content) }
            }
            Fetched::Unchanged => {
                let entry = known.ok_or_else(|| Error::unexpected("the server sent no content"))?;
                cache.store.mark_used(self.key.id, entry.digest).await;
                Found { entry, content: None }
            }
        };
        let mut state = self.state();
        if found.content.is_some() {
            state.entry = Some(found.entry.clone());
        }
        state.is_outdated = false;
        state.checked = Some(Instant::now());
        state.confirmed = Some(began);
        state.failure = None;
        Ok(found)
    }

    async fn fail(
        &self,
        cache: &Cache,
        error: Error,
        known: Option<Entry>,
        logins: LoginsStamp,
    ) -> Result<Found> {
        // The name now stands for something that is refused, such as a guest that is not signed.
        let is_replaced = self.state().is_outdated && !error.is_transient();
        let serving = known.filter(|_| !error.is_denial() && !is_replaced);
        if serving.is_none() {
            cache.store.remove(self.key.id).await;
        } else {
            let name = &*self.key.name;
            tracing::warn!(name, %error, "cannot check for a change; serving what is cached");
        }
        let mut state = self.state();
        if serving.is_none() {
            state.entry = None;
            state.is_outdated = false;
        }
        state.checked = Some(Instant::now());
        // That says nothing of the server, and another tenant may have the room.
        if !error.is_no_memory() {
            let earlier = state.failure.take();
            state.failure = Some(Failure::new(error.clone(), logins, earlier, serving.is_some()));
        }
        serving.map(|entry| Found { entry, content: None }).ok_or(error)
    }
}

async fn outcome(job: JobHandle<Result<Found>>) -> Result<Found> {
    job.end().await.unwrap_or_else(|| Err(broke()))
}

pub fn broke() -> Error {
    Error::unavailable("the download stopped unexpectedly")
}
