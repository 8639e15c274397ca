use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bulkhead_shares::{CallHandle, Capacity, Scheduler, Share, yield_now};
use tokio::task::JoinHandle;

pub const MIB: u64 = 1 << 20;
pub const SLICE: u64 = 1_000_000;
pub const CAPACITY: Capacity =
    Capacity { cores: 2, instances: 32, instance_bytes: 800 * MIB, request_bytes: 64 * MIB };
/// All of [`CAPACITY`] but the reserve.
pub const LARGEST_CALL: u64 = 700 * MIB;

pub type Running<T = ()> = JoinHandle<T>;

pub fn start<F: Future<Output: Send> + Send + 'static>(
    scheduler: &Scheduler,
    (tenant, share): (&str, Share),
    work: impl FnMut() -> F + Send + 'static,
) -> Running<F::Output> {
    tokio::spawn(scheduler.admit(tenant, share, 0).unwrap().run(work))
}

pub fn plain(tenant: &str) -> (&str, Share) {
    (tenant, Share::DEFAULT)
}

pub fn call() -> CallHandle {
    CallHandle::current().unwrap()
}

/// Counts the slices of a tenant's calls.
#[derive(Clone, Default)]
pub struct Slices(Arc<AtomicU64>);

impl Slices {
    pub fn count(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub async fn burn(self, slices: u64, fuel: u64) {
        for _ in 0..slices {
            self.0.fetch_add(1, Relaxed);
            call().spend(fuel);
            yield_now().await;
        }
    }

    /// Starts this many endless loops.
    pub fn of(scheduler: &Scheduler, tenant: (&str, Share), calls: usize, fuel: u64) -> Self {
        let slices = Self::default();
        for _ in 0..calls {
            let slices = slices.clone();
            start(scheduler, tenant, move || slices.clone().burn(u64::MAX, fuel));
        }
        slices
    }

    pub async fn reach(&self, count: u64) {
        while self.count() < count {
            yield_now().await;
        }
    }
}

/// Lets every task run until it waits: a paused clock moves only then.
pub async fn settle() {
    tokio::time::sleep(std::time::Duration::from_millis(1)).await;
}
