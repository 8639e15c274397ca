//! Slow background work, such as a download or a compile, with a fair share of slots for each tenant.

use std::future::pending;
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::{Semaphore, oneshot};

use crate::holder::{Callers, Holder, Id, Kind};
use crate::memory::Account;
use crate::single_flight::Flight;
use crate::tenant::{SCOPE, Scope};
use crate::weak_map::WeakMap;
use crate::{SingleFlight, Tenant};

/// Runs one job for each key, however many callers ask, in a task that outlives them.
///
/// A job takes a slot from whichever of its callers' tenants first has one, so no tenant waits
/// behind another's backlog. A job that nobody awaits any more is dropped, unless it has begun.
/// One that has begun is dropped if it is preempted for its memory.
pub struct JobQueue<K, T> {
    jobs: SingleFlight<K, Ending<T>>,
    slots: Arc<Semaphore>,
    slots_per_tenant: usize,
    /// For each tenant, on top of `slots`.
    own_slots: usize,
    tenants_slots: WeakMap<Arc<str>, TenantSlots>,
    /// By the job's address, and by tenant.
    interests: WeakMap<(usize, Arc<str>), Interest<T>>,
    /// By the job's address.
    callers: WeakMap<usize, Callers>,
    is_unattended: bool,
}

/// A caller's hold on a job.
pub struct JobHandle<T> {
    job: Arc<Job<T>>,
    _interest: Option<Arc<Interest<T>>>,
    _caller: Caller,
}

type Job<T> = Flight<Ending<T>>;

#[derive(Clone)]
struct Ending<T> {
    /// `None` if the job panicked or was preempted.
    output: Option<T>,
    /// What it needed, if it was stopped for want of memory.
    lacked: Option<u64>,
}

struct TenantSlots {
    /// Bounds all of the tenant's jobs.
    allowed: Semaphore,
    own: Semaphore,
    shared: Arc<Semaphore>,
}

/// One entry of a job's [`Callers`].
struct Caller {
    callers: Arc<Callers>,
    call: Option<Arc<Holder>>,
    tenant: Tenant,
}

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
            own_slots: 0,
            tenants_slots: WeakMap::default(),
            interests: WeakMap::default(),
            callers: WeakMap::default(),
            is_unattended: false,
        }
    }

    /// For jobs that must run even if nobody awaits them.
    #[must_use]
    pub fn unattended(self) -> Self {
        Self { is_unattended: true, ..self }
    }

    /// For jobs whose length another server decides: each tenant has one slot that no other can take.
    #[must_use]
    pub fn with_own_slots(self) -> Self {
        Self { own_slots: 1, ..self }
    }

    /// Joins the job of a key, or queues one. `work` must only make the future, which may never run.
    pub fn join<F>(&self, key: K, work: impl FnOnce() -> F) -> JobHandle<T>
    where
        F: Future<Output = T> + Send + 'static,
    {
        let job = self.jobs.join(key);
        let address = Arc::as_ptr(&job).addr();
        let tenant = Tenant::current();
        let callers = self.callers.get_or_insert_with(address, Callers::default);
        let caller = Caller::new(callers.clone(), tenant.clone());
        if !job.is_unclaimed() {
            return JobHandle { job, _interest: None, _caller: caller };
        }

        let (withdrawal, withdrawn) = oneshot::channel();
        let mut is_tenants_first = false;
        let interest_key = (address, tenant.key().clone());
        let interest = self.interests.get_or_insert_with(interest_key, || {
            is_tenants_first = true;
            Interest { _job: job.clone(), _withdrawal: withdrawal }
        });

        if is_tenants_first {
            let new_slots = || TenantSlots {
                allowed: Semaphore::new(self.slots_per_tenant),
                own: Semaphore::new(self.own_slots),
                shared: self.slots.clone(),
            };
            let slots = self.tenants_slots.get_or_insert_with(tenant.key().clone(), new_slots);
            let run = run_in_slot(job.clone(), slots, withdrawn, run_for(tenant, callers, work()));
            let own_interest = self.is_unattended.then(|| interest.clone());
            // A task waits for the slot, since a call that is held back would leave it idle.
            tokio::spawn(async move {
                run.await;
                drop(own_interest);
            });
        }
        JobHandle { job, _interest: Some(interest), _caller: caller }
    }
}

/// Runs a job once the tenant has a slot, unless it withdraws or another tenant gets there first.
async fn run_in_slot<T: Clone + Send + 'static>(
    job: Arc<Job<T>>,
    slots: Arc<TenantSlots>,
    withdrawn: oneshot::Receiver<()>,
    work: impl Future<Output = Ending<T>> + Send + 'static,
) {
    let _permits = tokio::select! {
        biased;
        _ = withdrawn => return,
        () = job.claimed() => return,
        permits = slots.acquire() => permits,
    };
    if let Some(claim) = job.claim() {
        // In a task of its own, so that a panic ends the job too.
        claim.end(tokio::spawn(work).await.unwrap_or(Ending { output: None, lacked: None }));
    }
}

/// Runs a job in a tenant's scope, with an account of its own.
async fn run_for<T>(
    tenant: Tenant,
    callers: Arc<Callers>,
    work: impl Future<Output = T>,
) -> Ending<T> {
    let account = tenant.open_account(Kind::Job(callers));
    let work = SCOPE.scope(Scope { tenant, call: None, account: account.clone() }, work);
    let Some(account) = account else { return Ending { output: Some(work.await), lacked: None } };
    let holder = &account.holder;
    let output = tokio::select! {
        biased;
        output = work => Some(output),
        () = holder.preempted() => None,
    };
    account.end();
    let lacked = (output.is_none() || holder.is_short()).then(|| holder.needs());
    Ending { output, lacked }
}

impl TenantSlots {
    async fn acquire(&self) -> impl Send {
        let allowed = self.allowed.acquire().await;
        tokio::select! {
            biased;
            own = self.own.acquire() => (allowed, own),
            shared = self.shared.acquire() => (allowed, shared),
        }
    }
}

impl Caller {
    fn new(callers: Arc<Callers>, tenant: Tenant) -> Self {
        let call = Account::of_current_call().map(|account| account.holder.clone());
        if let Some(call) = &call {
            call.awaited_jobs.fetch_add(1, Relaxed);
        }
        let caller = Self { callers, call, tenant };
        caller.callers.0.lock().push(caller.id());
        caller
    }

    fn id(&self) -> Option<Id> {
        self.call.as_ref().map(|call| call.id)
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        if let Some(call) = &self.call {
            call.awaited_jobs.fetch_sub(1, Relaxed);
        }
        let mut callers = self.callers.0.lock();
        if let Some(index) = callers.iter().position(|id| *id == self.id()) {
            callers.swap_remove(index);
        }
        let is_abandoned = callers.is_empty();
        drop(callers);
        if is_abandoned && let Some(memory) = self.tenant.memory() {
            // Whoever waits for memory may now have the job's.
            memory.ledger.lock().dispatch();
        }
    }
}

impl<T: Clone> JobHandle<T> {
    /// The job's output; `None` if it panicked or was preempted.
    ///
    /// If the job lacked memory, the current call runs again later with that much reserved for it,
    /// and this future never ends.
    pub async fn end(self) -> Option<T> {
        let Ending { output, lacked } = self.job.output().await?;
        if let Some(bytes) = lacked
            && Account::of_current_call().is_some_and(|account| account.restart_for_job(bytes))
        {
            return pending().await;
        }
        output
    }
}
