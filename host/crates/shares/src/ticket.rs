//! Runs an admitted call, one slice to a turn.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::task::{Context, Poll};

use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};

use crate::holder::{Holder, Kind};
use crate::memory::Account;
use crate::tenant::{SCOPE, Scope};
use crate::{CallHandle, Scheduler, Share};

/// A slice costs at least one unit of fuel for this long, since page faults and the host's own work
/// burn little. Guests spend several times that, so for them it is fuel that counts.
const NANOSECONDS_PER_FUEL: u64 = 4;

/// A call's place in its tenant's queue. Dropping it gives up the place.
pub struct Ticket {
    scheduler: Scheduler,
    call: CallHandle,
    share: Share,
    bytes: u64,
    /// Set while the tenant has too many calls under way.
    start: Option<oneshot::Receiver<()>>,
    has_asked_for_turn: bool,
    /// Of the last slice, which is booked as its turn is given up.
    fuel: u64,
}

impl Ticket {
    pub(crate) fn new(
        scheduler: Scheduler,
        call: CallHandle,
        share: Share,
        bytes: u64,
        start: Option<oneshot::Receiver<()>>,
    ) -> Self {
        Self { scheduler, call, share, bytes, start, has_asked_for_turn: false, fuel: 0 }
    }

    /// The call, for how long it has waited.
    pub fn call(&self) -> &CallHandle {
        &self.call
    }

    /// Runs a future of `work` in its tenant's scope. Each poll is a slice, so it must yield often.
    ///
    /// A future that finds no memory, or is preempted, is dropped. `work` makes another when the
    /// memory is there, so the future must have no effects but its output.
    pub async fn run<F: Future>(mut self, mut work: impl FnMut() -> F) -> F::Output {
        if let Some(start) = &mut self.start {
            let since = Instant::now();
            _ = start.await;
            self.start = None;
            self.call.add_wait(since.elapsed());
        }
        let mut account = self.scheduler.0.memory.open(&self.call.0.tenant, Kind::Call);
        loop {
            if let Some(output) = self.attempt(&account, &mut work).await {
                account.end();
                return output;
            }
            self.give_up_turn();
            account = account.next_attempt();
            let since = Instant::now();
            _ = account.enqueue(account.holder.history.needs).await;
            self.call.add_wait(since.elapsed());
        }
    }

    /// `None` if the attempt was stopped.
    async fn attempt<F: Future>(
        &mut self,
        account: &Arc<Account>,
        work: &mut impl FnMut() -> F,
    ) -> Option<F::Output> {
        let holder = &account.holder;
        let scope = Scope {
            tenant: self.call.0.tenant.clone(),
            call: Some(self.call.clone()),
            account: Some(account.clone()),
        };
        let mut work = pin!(SCOPE.scope(scope, async { work().await }));
        let waker = self.call.waker();
        loop {
            self.take_turn(holder).await?;
            self.call.start_slice();
            let polled = work.as_mut().poll(&mut Context::from_waker(&waker));
            let least = self.call.slice_age().as_nanos() as u64 / NANOSECONDS_PER_FUEL;
            let fuel = self.call.0.fuel.swap(0, Relaxed).max(least);
            if let Poll::Ready(output) = polled {
                self.fuel = fuel;
                return (!holder.is_short()).then_some(output);
            }
            let has_yielded = self.call.0.is_woken.swap(false, AcqRel);
            self.has_asked_for_turn =
                self.scheduler.0.state.lock().turns.end(&self.call, fuel, &self.share, has_yielded);
            if !has_yielded {
                self.until(holder, |call| call.0.is_woken.swap(false, AcqRel)).await?;
            } else if self.call.0.has_turn.load(Acquire) {
                yield_now().await; // So that the executor can drop a cancelled call.
            }
        }
    }

    async fn take_turn(&mut self, holder: &Holder) -> Option<()> {
        while !self.has_asked_for_turn {
            let asked = self.scheduler.0.state.lock().turns.ask(&self.call, &self.share);
            self.has_asked_for_turn = asked.is_ok();
            if let Err(paid_at) = asked {
                let since = Instant::now();
                tokio::select! {
                    () = sleep_until(paid_at) => self.call.add_wait(since.elapsed()),
                    stopped = self.until(holder, |_| false) => stopped?,
                }
            }
        }
        let since = (!self.call.0.has_turn.load(Acquire)).then(Instant::now);
        self.until(holder, |call| call.0.has_turn.load(Acquire)).await?;
        if let Some(since) = since {
            self.call.add_wait(since.elapsed());
        }
        Some(())
    }

    fn give_up_turn(&mut self) {
        if std::mem::take(&mut self.has_asked_for_turn) {
            let fuel = std::mem::take(&mut self.fuel);
            self.scheduler.0.state.lock().turns.withdraw(&self.call, fuel, &self.share);
        }
    }

    /// `None` if the attempt is stopped, which ends every wait: others may be waiting for its memory.
    async fn until(&self, holder: &Holder, is_over: impl Fn(&CallHandle) -> bool) -> Option<()> {
        let look = || {
            if holder.is_stopped() {
                Poll::Ready(None)
            } else if is_over(&self.call) {
                Poll::Ready(Some(()))
            } else {
                Poll::Pending
            }
        };
        poll_fn(|context| {
            let found = look();
            if found.is_ready() {
                return found;
            }
            // Look again after registering, or a wake in between would be lost.
            self.call.0.task.register(context.waker());
            holder.task.register(context.waker());
            look()
        })
        .await
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.give_up_turn();
        self.scheduler.0.state.lock().leave(&self.call, self.bytes, self.start.is_some());
    }
}

/// Ends a slice. tokio's own yield puts its wake off, which a ticket would take for a wait.
pub async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}
