//! Random loads, in which every call would fit if it ran alone.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bulkhead_shares::{
    CompilerLease, JobQueue, Lease, Load, NoMemory, Reservation, Scheduler, Share, SingleFlight,
    yield_now,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::time::{sleep, timeout};

use crate::support::{CAPACITY, LARGEST_CALL, MIB};

/// In MiB. The three add up to no more than one call may have.
const MOST_KEPT: u64 = 40;
const MOST_INSTANCE: u64 = 400;
const MOST_DOWNLOAD: u64 = LARGEST_CALL / MIB - MOST_KEPT - MOST_INSTANCE - 8;
/// A call that is tried more often than this is in a livelock.
const MOST_ATTEMPTS: u32 = 100;

#[derive(Debug, Clone)]
struct Call {
    tenant: u8,
    arrives: Duration,
    gives_up: Option<Duration>,
    steps: Vec<Step>,
}

#[derive(Debug, Clone)]
enum Step {
    /// An instance that grows to this size, and then waits for a download if it has one.
    Run(u64, Option<u8>),
    /// The same, shared with the calls that want this key.
    Prepare(u8, u64, Option<u8>),
    /// Waits for this key's compiler.
    Compile(u8),
    /// Waits for a download, which holds its memory while it waits for this key's compiler.
    Pull(u8),
    /// Keeps this much to the end, as a Chain keeps its results.
    Keep(u64),
}

struct Model {
    scheduler: Scheduler,
    /// What the work really holds, which it counts apart from the scheduler.
    held: AtomicU64,
    peak: AtomicU64,
    cached: Mutex<HashSet<(&'static str, u8)>>,
    prepares: SingleFlight<u8, Result<(), NoMemory>>,
    downloads: JobQueue<u8, Result<(), NoMemory>>,
    compilers: JobQueue<u8, ()>,
}

struct Allocation(Arc<Model>, u64);

impl Allocation {
    fn grow_to(&mut self, bytes: u64) {
        let more = bytes.saturating_sub(self.1);
        self.1 += more;
        self.0.peak.fetch_max(self.0.held.fetch_add(more, SeqCst) + more, SeqCst);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.0.held.fetch_sub(self.1, SeqCst);
    }
}

impl Model {
    fn has(&self, what: &'static str, key: u8) -> bool {
        self.cached.lock().unwrap().contains(&(what, key))
    }

    fn keep(&self, what: &'static str, key: u8) {
        self.cached.lock().unwrap().insert((what, key));
    }

    async fn call(self: Arc<Self>, steps: &[Step]) -> Result<(), NoMemory> {
        let mut reservation = Reservation::default();
        let mut kept = Allocation(self.clone(), 0);
        for step in steps {
            match *step {
                Step::Run(size, source) => self.instance(size, source).await?,
                Step::Prepare(key, ..) if self.has("prepared", key) => {}
                Step::Prepare(key, size, source) => {
                    self.prepares.run(key, self.instance(size, source)).await?;
                    self.keep("prepared", key);
                }
                Step::Compile(key) | Step::Pull(key) if self.has("compiled", key) => {}
                Step::Compile(key) => self.compiled(key).await,
                Step::Pull(key) => {
                    self.downloads
                        .join(u8::MAX - key, || self.clone().pull(key))
                        .end()
                        .await
                        .unwrap()?;
                }
                Step::Keep(size) => {
                    reservation.cover(size * MIB)?;
                    kept.grow_to(size * MIB);
                }
            }
        }
        Ok(())
    }

    async fn instance(self: &Arc<Self>, size: u64, source: Option<u8>) -> Result<(), NoMemory> {
        let mut lease = Lease::for_instance(10 * MIB).await.unwrap();
        let mut memory = Allocation(self.clone(), 0);
        assert!(self.scheduler.load().instances <= CAPACITY.instances);
        for quarters in 1..=4 {
            lease.cover(size * MIB / 4 * quarters).await.unwrap();
            memory.grow_to(size * MIB / 4 * quarters);
            yield_now().await;
            sleep(Duration::from_millis(size % 7)).await;
        }
        match source {
            Some(key) if !self.has("source", key) => {
                self.downloads.join(key, || self.clone().download(key)).end().await.unwrap()
            }
            _ => Ok(()),
        }
    }

    /// A source with an odd key is too large for any cache.
    async fn download(self: Arc<Self>, key: u8) -> Result<(), NoMemory> {
        let size = (MOST_DOWNLOAD * MIB) >> (key / 2);
        let mut reservation = Reservation::default();
        let mut body = Allocation(self.clone(), 0);
        for eighths in 1..=8 {
            reservation.cover(size / 8 * eighths)?;
            body.grow_to(size / 8 * eighths);
            sleep(Duration::from_millis(5)).await;
        }
        if key.is_multiple_of(2) {
            self.keep("source", key);
        }
        Ok(())
    }

    async fn pull(self: Arc<Self>, key: u8) -> Result<(), NoMemory> {
        let mut reservation = Reservation::default();
        reservation.cover(MOST_DOWNLOAD * MIB / 3)?;
        let mut component = Allocation(self.clone(), 0);
        component.grow_to(MOST_DOWNLOAD * MIB / 3);
        self.compiled(key).await;
        Ok(())
    }

    async fn compiled(self: &Arc<Self>, key: u8) {
        self.compilers.join(key, || self.clone().compile(key)).end().await.unwrap();
    }

    async fn compile(self: Arc<Self>, key: u8) {
        let lease = CompilerLease::new(CAPACITY.instance_bytes / 4 * 3).await;
        let mut memory = Allocation(self.clone(), 0);
        memory.grow_to(lease.bytes());
        sleep(Duration::from_millis(100)).await;
        self.keep("compiled", key);
    }

    async fn serve(self: Arc<Self>, call: Call) {
        sleep(call.arrives).await;
        let ticket = self.scheduler.admit(&call.tenant.to_string(), Share::DEFAULT, 0).unwrap();
        let mut attempts = 0;
        let answer = ticket.run(|| {
            attempts += 1;
            assert!(attempts <= MOST_ATTEMPTS, "a livelock");
            self.clone().call(&call.steps)
        });
        // A paused clock gets this far only if nothing else can happen.
        match timeout(call.gives_up.unwrap_or(Duration::from_secs(3600)), answer).await {
            Ok(answer) => assert_eq!(answer, Ok(()), "a refusal"),
            Err(_) => assert!(call.gives_up.is_some(), "a deadlock"),
        }
    }
}

fn any_call() -> impl Strategy<Value = Call> {
    let size = || prop_oneof![1..=30_u64, 1..=MOST_INSTANCE];
    let source = || prop::option::weighted(0.3, 0..8_u8);
    let step = prop_oneof![
        5 => (size(), source()).prop_map(|(size, source)| Step::Run(size, source)),
        3 => (0..4_u8, size(), source()).prop_map(|(key, size, source)| Step::Prepare(key, size, source)),
        1 => (0..3_u8).prop_map(Step::Compile),
        1 => (0..5_u8).prop_map(Step::Pull),
        2 => (1..=MOST_KEPT).prop_map(Step::Keep),
    ];
    let time = || (0..200_u64).prop_map(Duration::from_millis);
    let parts =
        (0..8_u8, time(), prop::option::weighted(0.1, time()), prop::collection::vec(step, 1..5));
    parts.prop_map(|(tenant, arrives, gives_up, steps)| Call { tenant, arrives, gives_up, steps })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), max_shrink_iters: 100, ..Default::default() })]

    #[test]
    fn every_call_is_answered_within_the_budget(calls in prop::collection::vec(any_call(), 1..60)) {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
            let model = Arc::new(Model {
                scheduler: Scheduler::new(CAPACITY),
                held: AtomicU64::new(0),
                peak: AtomicU64::new(0),
                cached: Mutex::default(),
                prepares: SingleFlight::default(),
                downloads: JobQueue::new(4, 2).with_own_slots(),
                compilers: JobQueue::new(2, 1),
            });
            let serve = |call| tokio::spawn(model.clone().serve(call));
            for call in Vec::from_iter(calls.into_iter().map(serve)) {
                call.await.unwrap();
            }
            // Jobs outlive the calls that gave up.
            sleep(Duration::from_secs(60)).await;
            assert!(model.peak.load(SeqCst) <= CAPACITY.instance_bytes, "over the budget");
            assert_eq!(model.scheduler.load(), Load::default());
        });
    }
}
