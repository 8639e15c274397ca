//! What a call's work and the scheduler tell each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::task::{Wake, Waker};
use std::time::Duration;

use atomic_waker::AtomicWaker;
use tokio::time::Instant;

use crate::Tenant;
use crate::tenant::SCOPE;

/// A call under a [`Ticket`](crate::Ticket), as its own work sees it.
#[derive(Clone)]
pub struct CallHandle(pub(crate) Arc<Signals>);

pub(crate) struct Signals {
    pub tenant: Tenant,
    /// The task that runs the ticket.
    pub task: AtomicWaker,
    /// The work wants to be polled again.
    pub is_woken: AtomicBool,
    pub has_turn: AtomicBool,
    /// Fuel of the slice under way.
    pub fuel: AtomicU64,
    waited_nanos: AtomicU64,
    admitted: Instant,
    /// Since `admitted`.
    slice_started_nanos: AtomicU64,
}

impl CallHandle {
    pub(crate) fn new(tenant: Tenant) -> Self {
        Self(Arc::new(Signals {
            tenant,
            task: AtomicWaker::new(),
            is_woken: AtomicBool::new(false),
            has_turn: AtomicBool::new(false),
            fuel: AtomicU64::new(0),
            waited_nanos: AtomicU64::new(0),
            admitted: Instant::now(),
            slice_started_nanos: AtomicU64::new(0),
        }))
    }

    /// The call that this task runs, if a scheduler admitted it.
    pub fn current() -> Option<Self> {
        SCOPE.try_with(|scope| scope.call.clone()).ok().flatten()
    }

    /// Reports fuel that was spent since the last report.
    pub fn spend(&self, fuel: u64) {
        self.0.fuel.fetch_add(fuel, Relaxed);
    }

    /// How long the call has waited so far: in its tenant's queue, for turns, and for memory.
    pub fn waited(&self) -> Duration {
        Duration::from_nanos(self.0.waited_nanos.load(Relaxed))
    }

    /// How long the slice under way has run.
    pub fn slice_age(&self) -> Duration {
        let started = Duration::from_nanos(self.0.slice_started_nanos.load(Relaxed));
        self.0.admitted.elapsed().saturating_sub(started)
    }

    pub(crate) fn start_slice(&self) {
        self.0.slice_started_nanos.store(self.0.admitted.elapsed().as_nanos() as u64, Relaxed);
    }

    pub(crate) fn add_wait(&self, wait: Duration) {
        self.0.waited_nanos.fetch_add(wait.as_nanos() as u64, Relaxed);
    }

    pub(crate) fn give_turn(&self) {
        self.0.has_turn.store(true, Release);
        self.0.task.wake();
    }

    /// For the work. A wake during its own poll tells a yield from a wait.
    pub(crate) fn waker(&self) -> Waker {
        self.0.clone().into()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Wake for Signals {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_woken.store(true, Release);
        self.task.wake();
    }
}
