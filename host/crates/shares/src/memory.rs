//! The memory for instances, and each holder's account with it. The [`Ledger`] has the rules.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::Tenant;
use crate::holder::{Holder, Kind};
use crate::ledger::{Ledger, Sizes};
use crate::tenant::SCOPE;

/// How often a call runs with all that one may have, before a job's lack of memory is its answer. Jobs
/// that each fit beside it may still not fit together.
const ATTEMPTS_WITH_MOST: u32 = 8;

pub struct Memory {
    pub sizes: Sizes,
    pub ledger: Mutex<Ledger>,
    pub instances: AtomicUsize,
    /// Those that lost work.
    pub restarts: AtomicU64,
    next_id: AtomicU64,
}

/// Dropping it gives back all that the holder has, or its place in the queue.
pub struct Account {
    pub memory: Arc<Memory>,
    pub holder: Arc<Holder>,
}

impl Memory {
    pub fn new(bytes: u64, instances: usize) -> Self {
        let sizes = Sizes::new(bytes, instances);
        Self {
            sizes,
            ledger: Mutex::new(Ledger::new(sizes)),
            instances: AtomicUsize::new(0),
            restarts: AtomicU64::new(0),
            next_id: AtomicU64::new(0),
        }
    }

    pub fn open(self: &Arc<Self>, tenant: &Tenant, kind: Kind) -> Arc<Account> {
        let id = self.next_id.fetch_add(1, Relaxed);
        let holder = Arc::new(Holder::new(id, tenant.key().clone(), kind));
        Arc::new(Account { memory: self.clone(), holder })
    }
}

impl Account {
    /// That of the call or job which this task runs, if a scheduler admitted it.
    pub fn current() -> Option<Arc<Self>> {
        SCOPE.try_with(|scope| scope.account.clone()).ok().flatten()
    }

    pub fn of_current_call() -> Option<Arc<Self>> {
        Self::current().filter(|account| matches!(account.holder.kind, Kind::Call))
    }

    /// Queues a holder that has nothing. It is told how much it got.
    pub fn enqueue(&self, bytes: u64) -> oneshot::Receiver<u64> {
        self.memory.ledger.lock().enqueue(self.holder.clone(), bytes)
    }

    /// Gives back what no lease stands for.
    pub fn trim(&self) {
        self.memory.ledger.lock().trim(&self.holder);
    }

    pub fn end(&self) {
        self.memory.ledger.lock().end(&self.holder);
    }

    /// The account for the next attempt at a call that was stopped.
    pub fn next_attempt(&self) -> Arc<Self> {
        let memory = self.memory.clone();
        if self.holder.has_worked.load(Relaxed) {
            memory.restarts.fetch_add(1, Relaxed);
        }
        let id = memory.next_id.fetch_add(1, Relaxed);
        let holder = Arc::new(self.holder.next_attempt(id, memory.sizes.main));
        Arc::new(Self { memory, holder })
    }

    /// Stops a call whose job lacked this much, unless the two could never fit together.
    pub fn restart_for_job(&self, bytes: u64) -> bool {
        let needs = self.memory.ledger.lock().used_by(&self.holder) + bytes;
        let can_fit = needs <= self.memory.sizes.main
            && self.holder.history.attempts_with_most < ATTEMPTS_WITH_MOST;
        if can_fit {
            self.holder.has_worked.store(true, Relaxed);
            self.holder.deny(needs);
        }
        can_fit
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.memory.ledger.lock().close(&self.holder);
    }
}
