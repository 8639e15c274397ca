//! Compiles a guest once, however many callers wait for it and whether or not they stay.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bulkhead_fetch::registry::Digest;
use bulkhead_shares::{CacheFigures, Errands, FairCache, Tenant, run_blocking};
use tokio::sync::OnceCell;

use super::builtin::BUILTINS;
use crate::sandbox::{Environment, Guest, Sandbox, Stamp};

/// The components of the guests that stay compiled in memory, if no memory budget allows less.
const MAX_BYTES: u64 = 512 << 20;
/// However large or small those guests are, so many fit.
const LEAST_GUESTS: u64 = 4;
const MOST_GUESTS: u64 = 128;

/// Child processes at once, each within `--compile-memory-limit`.
const MAX_COMPILERS: usize = 2;
const MAX_COMPILERS_PER_TENANT: usize = 1;

/// How long a failure to compile is remembered. A busy machine can cause one that does not recur.
const FAILURE_LIFE: Duration = Duration::from_secs(60);

const BROKE: &str = "compiling it stopped unexpectedly";

/// A guest, or why there is none.
pub type Loaded<S> = Result<Arc<Guest<S>>, String>;

/// The variables that a guest sees because it is, or stands in for, a built-in one.
pub type Variables = &'static [&'static str];

/// A guest that is not built in.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// A file that has changed counts as another.
    File(String, Stamp, Variables),
    /// By the component's digest, which a caller has only from a download with its own rights.
    Pulled(Digest, Variables),
}

pub struct Loader<S: 'static> {
    sandbox: Arc<Sandbox<S>>,
    /// The names of the variables that every guest sees.
    environment: Vec<String>,
    /// Variables whose values come from a flag.
    given: BTreeMap<&'static str, String>,
    builtins: Vec<OnceCell<Loaded<S>>>,
    compiled: FairCache<Key, (Loaded<S>, Instant)>,
    capacity: u64,
    compilers: Errands<Key, Loaded<S>>,
}

impl<S: Send + 'static> Loader<S> {
    pub fn new(
        sandbox: Arc<Sandbox<S>>,
        environment: Vec<String>,
        given: BTreeMap<&'static str, String>,
        most_bytes: Option<u64>,
    ) -> Self {
        let capacity = MAX_BYTES.min(most_bytes.unwrap_or(u64::MAX));
        Self {
            sandbox,
            environment,
            given,
            builtins: BUILTINS.iter().map(|_| OnceCell::new()).collect(),
            compiled: FairCache::new(capacity),
            capacity,
            compilers: Errands::new(MAX_COMPILERS, MAX_COMPILERS_PER_TENANT),
        }
    }

    /// Compiles in a task of its own, which is the cluster's and outlives a caller who gives up.
    pub async fn builtin(self: &Arc<Self>, index: usize) -> Loaded<S> {
        if let Some(loaded) = self.builtins[index].get() {
            return loaded.clone();
        }
        let (loader, builtin) = (self.clone(), &BUILTINS[index]);
        let task = tokio::spawn(async move {
            let load = || {
                loader.load(builtin.environment, |it, given| it.load_builtin(&builtin.code, given))
            };
            loader.builtins[index].get_or_init(load).await.clone()
        });
        task.await.map_err(|_| BROKE)?
    }

    pub fn figures(&self) -> CacheFigures {
        self.compiled.figures()
    }

    /// The guest, if it is in memory.
    pub fn get(&self, key: &Key) -> Option<Loaded<S>> {
        let (loaded, since) = self.compiled.get(key)?;
        (loaded.is_ok() || since.elapsed() < FAILURE_LIFE).then_some(loaded)
    }

    /// Compiles a component of `size` bytes at the current tenant's cost, unless it is in memory.
    pub async fn compile<W: AsRef<[u8]> + 'static>(
        self: &Arc<Self>,
        key: Key,
        size: u64,
        read: impl FnOnce() -> io::Result<W> + Send + 'static,
    ) -> Loaded<S> {
        if let Some(loaded) = self.get(&key) {
            return loaded;
        }
        let (loader, own_key) = (self.clone(), key.clone());
        let compile = move || async move {
            if let Some(loaded) = loader.get(&own_key) {
                return loaded;
            }
            let (Key::File(.., variables) | Key::Pulled(_, variables)) = own_key;
            let _room = Tenant::current().reserve(loader.sandbox.compiler_memory()).await;
            let loaded = loader.load(variables, |it, given| it.load(read()?.as_ref(), given)).await;
            let weight = size.clamp(loader.capacity / MOST_GUESTS, loader.capacity / LEAST_GUESTS);
            loader.compiled.insert(own_key, (loaded.clone(), Instant::now()), weight);
            loaded
        };
        self.compilers.join(key, compile).end().await.ok_or(BROKE)?
    }

    async fn load(
        &self,
        own_variables: Variables,
        load: impl FnOnce(&Sandbox<S>, Environment) -> anyhow::Result<Guest<S>> + Send + 'static,
    ) -> Loaded<S> {
        let (sandbox, environment) = (self.sandbox.clone(), self.environment(own_variables));
        let loaded = run_blocking(move || load(&sandbox, environment)).await.map_err(|_| BROKE)?;
        loaded.map(Arc::new).map_err(|error| format!("{error:#}"))
    }

    fn environment(&self, own_variables: Variables) -> Environment {
        let names =
            self.environment.iter().map(String::as_str).chain(own_variables.iter().copied());
        let value = |name: &str| self.given.get(name).cloned().or_else(|| std::env::var(name).ok());
        names.filter_map(|name| Some((name.to_owned(), value(name)?))).collect()
    }
}
