//! Slow background work, such as a download or a compile, with a fair share of slots for each tenant.

use std::hash::Hash;
use std::sync::Arc;

use tokio::sync::{Semaphore, oneshot};

use crate::single_flight::Flight;
use crate::weak_map::WeakMap;
use crate::{SingleFlight, Tenant};

/// Runs one job for each key, however many callers ask, in a task that outlives them.
///
/// A job takes a slot from whichever of its callers' tenants first has one, so no tenant waits
/// behind another's backlog. A job that nobody awaits any more is dropped, unless it has begun.
pub struct JobQueue<K, T> {
    /// A job's output is `None` if it panicked.
    jobs: SingleFlight<K, Option<T>>,
    slots: Arc<Semaphore>,
    slots_per_tenant: usize,
    tenants_slots: WeakMap<Arc<str>, Semaphore>,
    /// By the job's address, and by tenant.
    interests: WeakMap<(usize, Arc<str>), Interest<T>>,
    is_unattended: bool,
}

/// A caller's hold on a job.
pub struct JobHandle<T> {
    job: Arc<Job<T>>,
    _interest: Option<Arc<Interest<T>>>,
}

type Job<T> = Flight<Option<T>>;

/// Lives while any of a tenant's callers waits for a job to begin.
struct Interest<T> {
    /// Keeps the address in the interest's key from passing to another job.
    _job: Arc<Job<T>>,
    /// Never sent on. Dropping it withdraws the tenant's wait for a slot.
    _withdrawal: oneshot::Sender<()>,
}

impl<K: Hash + Eq, T: Clone + Send + Sync + 'static> JobQueue<K, T> {
    /// With this many jobs under way at once: in all, and for one tenant.
    pub fn new(slots: usize, slots_per_tenant: usize) -> Self {
        Self {
            jobs: SingleFlight::default(),
            slots: Arc::new(Semaphore::new(slots)),
            slots_per_tenant,
            tenants_slots: WeakMap::default(),
            interests: WeakMap::default(),
            is_unattended: false,
        }
    }

    /// For jobs that must run even if nobody awaits them.
    #[must_use]
    pub fn unattended(self) -> Self {
        Self { is_unattended: true, ..self }
    }

    /// Joins the job of a key, or queues one. `work` must only make the future, which may never run.
    pub fn join<F>(&self, key: K, work: impl FnOnce() -> F) -> JobHandle<T>
    where
        F: Future<Output = T> + Send + 'static,
    {
        let job = self.jobs.join(key);
        if !job.is_unclaimed() {
            return JobHandle { job, _interest: None };
        }

        let tenant = Tenant::current();
        let (withdrawal, withdrawn) = oneshot::channel();
        let mut is_tenants_first = false;
        let interest_key = (Arc::as_ptr(&job).addr(), tenant.key().clone());
        let interest = self.interests.get_or_insert_with(interest_key, || {
            is_tenants_first = true;
            Interest { _job: job.clone(), _withdrawal: withdrawal }
        });

        if is_tenants_first {
            let new_slots = || Semaphore::new(self.slots_per_tenant);
            let own_slots = self.tenants_slots.get_or_insert_with(tenant.key().clone(), new_slots);
            let slots = [own_slots, self.slots.clone()];
            let run = run_in_slot(job.clone(), slots, withdrawn, tenant.scope(work()));
            let own_interest = self.is_unattended.then(|| interest.clone());
            // A task waits for the slot, since a call that is held back would leave it idle.
            tokio::spawn(async move {
                run.await;
                drop(own_interest);
            });
        }
        JobHandle { job, _interest: Some(interest) }
    }
}

/// Runs a job once the tenant has a slot, unless it withdraws or another tenant gets there first.
async fn run_in_slot<T: Clone + Send + 'static>(
    job: Arc<Job<T>>,
    [own_slots, all_slots]: [Arc<Semaphore>; 2],
    withdrawn: oneshot::Receiver<()>,
    work: impl Future<Output = T> + Send + 'static,
) {
    let _permits = tokio::select! {
        biased;
        _ = withdrawn => return,
        () = job.claimed() => return,
        permits = async { (own_slots.acquire().await, all_slots.acquire().await) } => permits,
    };
    if let Some(claim) = job.claim() {
        // In a task of its own, so that a panic ends the job too.
        claim.end(tokio::spawn(work).await.ok());
    }
}

impl<T: Clone> JobHandle<T> {
    /// The job's output; `None` if it panicked.
    pub async fn end(self) -> Option<T> {
        self.job.output().await?
    }
}
