//! Compiles a guest once, however many callers wait for it and whether or not they stay.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use tokio::sync::{OnceCell, Semaphore};

use crate::sandbox::{Guest, Origin, Sandbox};

/// Guests from files, and from registries, that stay compiled in memory: this many of each.
const MAX_GUESTS: u64 = 64;

/// Child processes at once, each within `--compile-memory-limit`.
const MAX_COMPILERS: usize = 2;

/// How long a failure to compile is remembered. A busy machine can cause one that does not recur.
const FAILURE_LIFE: Duration = Duration::from_secs(60);

/// A guest, or why there is none.
pub type Loaded<S> = Result<Arc<Guest<S>>, String>;
pub type Slot<S> = Arc<OnceCell<(Loaded<S>, Instant)>>;

/// The slots of the guests that were used last.
pub struct Slots<K, S: 'static>(Cache<K, Slot<S>>);

impl<K: std::hash::Hash + Eq + Clone + Send + Sync + 'static, S: Send + 'static> Slots<K, S> {
    pub fn new() -> Self {
        Self(
            Cache::builder()
                .max_capacity(MAX_GUESTS)
                .eviction_policy(EvictionPolicy::lru())
                .build(),
        )
    }

    pub async fn get(&self, key: K) -> Slot<S> {
        let has_lapsed = |slot: &Slot<S>| matches!(slot.get(), Some((Err(_), failed)) if failed.elapsed() > FAILURE_LIFE);
        self.0
            .entry(key)
            .or_insert_with_if(async { Slot::default() }, has_lapsed)
            .await
            .into_value()
    }
}

pub struct Loader<S: 'static> {
    sandbox: Arc<Sandbox<S>>,
    /// The names of the variables that every guest sees.
    environment: Vec<String>,
    /// Variables whose values come from a flag.
    given: BTreeMap<&'static str, String>,
    compilers: Arc<Semaphore>,
}

impl<S: Send + 'static> Loader<S> {
    pub fn new(
        sandbox: Arc<Sandbox<S>>,
        environment: Vec<String>,
        given: BTreeMap<&'static str, String>,
    ) -> Self {
        Self { sandbox, environment, given, compilers: Arc::new(Semaphore::new(MAX_COMPILERS)) }
    }

    /// Compiles in a task of its own, so that the work outlives a caller who gives up.
    pub async fn fill<W: AsRef<[u8]>>(
        &self,
        slot: &Slot<S>,
        origin: Origin,
        own_variables: &[&str],
        read: impl FnOnce() -> std::io::Result<W> + Send + 'static,
    ) -> Loaded<S> {
        if let Some((loaded, _)) = slot.get() {
            return loaded.clone();
        }
        let names =
            self.environment.iter().map(String::as_str).chain(own_variables.iter().copied());
        let value = |name: &str| self.given.get(name).cloned().or_else(|| std::env::var(name).ok());
        let variable = |name: &str| Some((name.to_owned(), value(name)?));
        let environment = names.filter_map(variable).collect();

        let (slot, sandbox, compilers) =
            (slot.clone(), self.sandbox.clone(), self.compilers.clone());
        let load = move || sandbox.load(read()?.as_ref(), origin, environment).map(Arc::new);
        let load = move || async move {
            let _turn = match origin {
                Origin::Builtin => None,
                Origin::Untrusted => Some(compilers.acquire().await),
            };
            let loaded = tokio::task::spawn_blocking(load).await.unwrap_or_else(|e| Err(e.into()));
            (loaded.map_err(|error| format!("{error:#}")), Instant::now())
        };
        let task = tokio::spawn(async move { slot.get_or_init(load).await.0.clone() });
        task.await.map_err(|error| error.to_string())?
    }
}
