//! Slow work that callers share, such as a download or a compile, with a place for every tenant.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, oneshot, watch};
use tokio::task::JoinError;

use crate::Tenant;
use crate::tenant::{SCOPE, Scope};

/// Runs one errand for each key, however many callers ask, in a task that outlives them.
///
/// An errand takes a place from whichever of its callers' tenants first has one, so no tenant waits
/// behind another's backlog. One that nobody awaits any more is dropped, unless it has begun.
pub struct Errands<K, T> {
    places: Arc<Semaphore>,
    places_per_tenant: usize,
    is_unattended: bool,
    tenants: Mutex<HashMap<Arc<str>, Weak<Semaphore>>>,
    open: Mutex<HashMap<K, Weak<Errand<T>>>>,
}

/// A caller's interest in an errand.
pub struct Awaited<T> {
    errand: Arc<Errand<T>>,
    _interest: Option<Arc<Interest>>,
}

/// Never sent on: its drop says that a tenant's last caller has left.
type Interest = oneshot::Sender<()>;

struct Errand<T> {
    stage: watch::Sender<Stage<T>>,
    /// The tenants that wait for a place for it.
    offers: Mutex<HashMap<Arc<str>, Weak<Interest>>>,
}

enum Stage<T> {
    Waiting,
    Running,
    /// With nothing, if it panicked.
    Ended(Option<T>),
}

impl<K: Hash + Eq, T: Send + Sync + 'static> Errands<K, T> {
    /// With this many under way at once: in all, and for one tenant.
    pub fn new(places: usize, places_per_tenant: usize) -> Self {
        let (places, tenants, open) =
            (Semaphore::new(places).into(), Mutex::default(), Mutex::default());
        Self { places, places_per_tenant, is_unattended: false, tenants, open }
    }

    /// For errands that must run even if nobody awaits them.
    #[must_use]
    pub fn unattended(self) -> Self {
        Self { is_unattended: true, ..self }
    }

    /// Joins the errand of a key, or opens one. `work` must only make the future, which may never run.
    pub fn join<F>(&self, key: K, work: impl FnOnce() -> F) -> Awaited<T>
    where
        F: Future<Output = T> + Send + 'static,
    {
        let errand = find_or_add(&self.open, key, Errand::is_open, || Errand {
            stage: watch::Sender::new(Stage::Waiting),
            offers: Mutex::default(),
        });
        if !matches!(*errand.stage.borrow(), Stage::Waiting) {
            return Awaited { errand, _interest: None };
        }
        let tenant = Tenant::current();
        let mut withdrawn = None;
        let interest = find_or_add(
            &errand.offers,
            tenant.key().clone(),
            |_| true,
            || {
                let (interest, receiver) = oneshot::channel();
                withdrawn = Some(receiver);
                interest
            },
        );
        if let Some(withdrawn) = withdrawn {
            let new_places = || Semaphore::new(self.places_per_tenant);
            let own = find_or_add(&self.tenants, tenant.key().clone(), |_| true, new_places);
            let (all, kept) = (self.places.clone(), self.is_unattended.then(|| interest.clone()));
            let (errand, work) = (errand.clone(), tenant.scope(work()));
            // A task waits for the place, since a call that is held back would leave it idle.
            tokio::spawn(async move {
                let (_kept, mut stage) = (kept, errand.stage.subscribe());
                let _places = tokio::select! {
                    biased;
                    _ = withdrawn => return,
                    _ = stage.changed() => return,
                    places = async { (own.acquire().await, all.acquire().await) } => places,
                };
                errand.run(work).await;
            });
        }
        Awaited { errand, _interest: Some(interest) }
    }
}

impl<T: Send + 'static> Errand<T> {
    fn is_open(&self) -> bool {
        !matches!(*self.stage.borrow(), Stage::Ended(_))
    }

    async fn run(&self, work: impl Future<Output = T> + Send + 'static) {
        let is_first = self.stage.send_if_modified(|stage| {
            let is_waiting = matches!(stage, Stage::Waiting);
            if is_waiting {
                *stage = Stage::Running;
            }
            is_waiting
        });
        if is_first {
            self.stage.send_replace(Stage::Ended(tokio::spawn(work).await.ok()));
        }
    }
}

impl<T: Clone> Awaited<T> {
    /// What the errand brought; nothing if it panicked.
    pub async fn end(self) -> Option<T> {
        let mut stage = self.errand.stage.subscribe();
        let ended = stage.wait_for(|stage| matches!(stage, Stage::Ended(_))).await.ok()?;
        match &*ended {
            Stage::Ended(outcome) => outcome.clone(),
            Stage::Waiting | Stage::Running => None,
        }
    }
}

/// The value that others hold under a key, if it is still good, or else a new one.
fn find_or_add<K: Hash + Eq, V>(
    map: &Mutex<HashMap<K, Weak<V>>>,
    key: K,
    is_good: impl Fn(&V) -> bool,
    make: impl FnOnce() -> V,
) -> Arc<V> {
    let mut map = map.lock();
    map.get(&key).and_then(Weak::upgrade).filter(|found| is_good(found)).unwrap_or_else(|| {
        if map.len() == map.capacity() {
            map.retain(|_, value| value.strong_count() > 0);
        }
        let made = Arc::new(make());
        map.insert(key, Arc::downgrade(&made));
        made
    })
}

/// Runs work that keeps a thread busy, in the current tenant's scope and at its cost.
pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    let tenant = Tenant::current();
    let charged = move || {
        let started = Instant::now();
        let output = SCOPE.sync_scope(Scope { tenant: tenant.clone(), call: None }, work);
        tenant.charge_time(started.elapsed());
        output
    };
    tokio::task::spawn_blocking(charged).await
}
