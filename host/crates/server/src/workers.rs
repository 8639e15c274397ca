//! Decides which thread a call runs on.
//!
//! Waking another thread costs about a sixth of a small call. So a call starts on the thread that
//! serves the network, and moves to a worker at its first yield or wait. Most never get there, and
//! none holds the network up for more than one slice. Work that cannot be trusted to end its slice
//! soon, such as a user's guest, first calls [`bulkhead_shares::leave_network_thread`].

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use bulkhead_shares::on_network_thread;
use tokio::runtime::Handle;
use tokio::task::JoinSet;

/// A larger request takes longer than a slice to read, so it starts on a worker.
const MAX_BYTES_IN_PLACE: usize = 256 << 10;
/// Calls run in place in the order of their arrival. So a burst goes to the workers, where the
/// scheduler orders it and every core helps.
const MAX_BURST_IN_PLACE: usize = 4;

/// The threads that run what is slow.
#[derive(Clone)]
pub struct Workers {
    pub runtime: Handle,
    /// How many calls have arrived and not yet started.
    arrivals: Arc<AtomicUsize>,
}

/// Counts one call among the arrivals, until it starts or is cancelled.
struct Arrival<'a>(&'a AtomicUsize);

impl Drop for Arrival<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Workers {
    pub fn new(runtime: Handle) -> Self {
        Self { runtime, arrivals: Arc::default() }
    }

    /// Runs the call for a request of this size; `None` if it panics. Dropping the future stops it.
    pub async fn run<T: Send + 'static>(
        &self,
        request_bytes: usize,
        call: impl Future<Output = T> + Send + 'static,
    ) -> Option<T> {
        let mut call = Box::pin(call);
        if request_bytes <= MAX_BYTES_IN_PLACE && self.burst().await <= MAX_BURST_IN_PLACE {
            // Timers and tasks that the call starts belong to the workers.
            let _workers = self.runtime.enter();
            let poll = || call.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            if let Poll::Ready(answer) = on_network_thread(poll) {
                return Some(answer);
            }
        }
        self.run_apart(call).await
    }

    /// The same for something that is known to be slow.
    pub async fn run_apart<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Option<T> {
        let mut task = JoinSet::new();
        task.spawn_on(work, &self.runtime);
        task.join_next().await?.ok()
    }

    /// How many calls wait to start, once those that came with this one have been read.
    async fn burst(&self) -> usize {
        self.arrivals.fetch_add(1, Relaxed);
        let _arrival = Arrival(&self.arrivals);
        bulkhead_shares::yield_now().await;
        self.arrivals.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use tokio::runtime::Builder;

    use super::*;

    #[test]
    fn work_can_leave_the_networks_thread() {
        let pool = Builder::new_multi_thread().worker_threads(1).build().unwrap();
        let workers = Workers::new(pool.handle().clone());
        let call = workers.run(0, async {
            let before = thread::current().id();
            bulkhead_shares::leave_network_thread().await;
            [before, thread::current().id()]
        });
        let threads = Builder::new_current_thread().build().unwrap().block_on(call).unwrap();
        assert_eq!(threads.map(|id| id == thread::current().id()), [true, false]);
    }

    #[test]
    fn a_call_moves_to_a_worker_only_if_it_yields_is_large_or_comes_in_a_burst() {
        let pool = Builder::new_multi_thread().worker_threads(1).build().unwrap();
        let workers = Workers::new(pool.handle().clone());
        let here = thread::current().id();
        let call = move |yields| async move {
            let started = thread::current().id();
            if yields {
                bulkhead_shares::yield_now().await;
            }
            (started == here, thread::current().id() == here)
        };
        Builder::new_current_thread().build().unwrap().block_on(async {
            assert_eq!(workers.run(0, call(false)).await, Some((true, true)));
            assert_eq!(workers.run(0, call(true)).await, Some((true, false)));
            assert_eq!(
                workers.run(MAX_BYTES_IN_PLACE + 1, call(false)).await,
                Some((false, false))
            );
            let one = |workers: Workers| async move { workers.run(0, call(false)).await };
            let burst: JoinSet<_> = std::iter::repeat_n(workers, 20).map(one).collect();
            let ran = burst.join_all().await;
            let in_place = ran.iter().filter(|ran| **ran == Some((true, true))).count();
            assert_eq!(in_place, MAX_BURST_IN_PLACE);
        });
    }
}
