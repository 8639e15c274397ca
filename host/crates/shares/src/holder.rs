//! Who holds memory, and how the ledger tells it to stop.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::task::Poll;

use atomic_waker::AtomicWaker;
use parking_lot::Mutex;

/// A later holder has a higher one.
pub type Id = u64;

/// One attempt at a call, one job, or one compiler.
pub struct Holder {
    pub id: Id,
    pub tenant: Arc<str>,
    pub kind: Kind,
    pub history: History,
    /// Whether a restart would lose work.
    pub has_worked: AtomicBool,
    pub has_instance: AtomicBool,
    pub awaited_jobs: AtomicUsize,
    pub task: AtomicWaker,
    /// What it had or asked for when it was stopped.
    needs: AtomicU64,
    is_short: AtomicBool,
    is_preempted: AtomicBool,
}

pub enum Kind {
    Call,
    /// A download or an unpacking.
    Job(Arc<Callers>),
    /// It holds much, for minutes, and cannot be stopped.
    Compiler,
    /// Other work that cannot be stopped.
    Fixed,
}

/// Those who wait for a job: each a call, or else `None`.
#[derive(Default)]
pub struct Callers(pub Mutex<Vec<Option<Id>>>);

/// What a call's earlier attempts have shown.
#[derive(Clone, Copy, Default)]
pub struct History {
    /// The first attempt, which keeps the call's place among its tenant's.
    pub first: Id,
    /// What the call starts with, at least.
    pub needs: u64,
    /// This one included.
    pub attempts_with_most: u32,
    pub has_lost_work: bool,
    pub was_preempted: bool,
}

impl Holder {
    pub fn new(id: Id, tenant: Arc<str>, kind: Kind) -> Self {
        Self {
            id,
            tenant,
            kind,
            history: History { first: id, ..History::default() },
            has_worked: AtomicBool::new(false),
            has_instance: AtomicBool::new(false),
            awaited_jobs: AtomicUsize::new(0),
            task: AtomicWaker::new(),
            needs: AtomicU64::new(0),
            is_short: AtomicBool::new(false),
            is_preempted: AtomicBool::new(false),
        }
    }

    /// The next attempt of a call that was stopped, which may have up to `most` bytes.
    pub fn next_attempt(&self, id: Id, most: u64) -> Self {
        let has_worked = self.has_worked.load(Relaxed);
        let needed = self.needs().max(self.history.needs);
        // Nothing tells how far it would have grown. Doubling bounds the number of restarts.
        let needs = if has_worked && self.is_short() { 2 * needed } else { needed };
        let history = History {
            first: self.history.first,
            needs: needs.min(most),
            attempts_with_most: if needs < most { 0 } else { self.history.attempts_with_most + 1 },
            has_lost_work: self.history.has_lost_work || has_worked,
            was_preempted: self.history.was_preempted || self.is_preempted(),
        };
        Self { history, ..Self::new(id, self.tenant.clone(), Kind::Call) }
    }

    pub fn is_compiler(&self) -> bool {
        matches!(self.kind, Kind::Compiler)
    }

    pub fn needs(&self) -> u64 {
        self.needs.load(Relaxed)
    }

    /// Whether it was denied memory, so that its outcome is not its true one.
    pub fn is_short(&self) -> bool {
        self.is_short.load(Acquire)
    }

    pub fn is_preempted(&self) -> bool {
        self.is_preempted.load(Acquire)
    }

    pub fn is_stopped(&self) -> bool {
        self.is_short() || self.is_preempted()
    }

    pub fn deny(&self, needs: u64) {
        self.stop(&self.is_short, needs);
    }

    pub fn preempt(&self, needs: u64) {
        self.stop(&self.is_preempted, needs);
    }

    fn stop(&self, reason: &AtomicBool, needs: u64) {
        self.needs.fetch_max(needs, Relaxed);
        reason.store(true, Release);
        self.task.wake();
    }

    pub async fn preempted(&self) {
        poll_fn(|context| {
            self.task.register(context.waker());
            if self.is_preempted() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await
    }
}
