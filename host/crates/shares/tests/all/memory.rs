use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use bulkhead_shares::{
    CompilerLease, JobQueue, Lease, NoMemory, Reservation, Scheduler, Share, Tenant, TooLarge,
    yield_now,
};
use tokio::time::{sleep, timeout};

use crate::support::*;

/// Grows to each size in turn.
async fn grow(sizes: &[u64]) -> Lease {
    let mut lease = Lease::for_instance(10 * MIB).await.unwrap();
    for size in sizes {
        yield_now().await;
        lease.cover(size * MIB).await.unwrap();
    }
    lease
}

fn hold(scheduler: &Scheduler, tenant: &str, size: u64) -> Running {
    start(scheduler, plain(tenant), move || async move {
        let _lease = grow(&[size]).await;
        pending().await
    })
}

fn pass(scheduler: &Scheduler, tenant: &str, size: u64) -> Running {
    start(scheduler, plain(tenant), move || async move { drop(grow(&[size]).await) })
}

/// Whether it ends with no help from the calls that hold their memory for ever.
async fn ends<T>(running: Running<T>) -> bool {
    timeout(Duration::from_secs(60), running).await.is_ok_and(|ended| ended.is_ok())
}

async fn tenant(scheduler: &Scheduler, name: &str) -> Tenant {
    start(scheduler, plain(name), || async { Tenant::current() }).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn calls_start_until_they_hold_half_and_the_rest_wait() {
    let scheduler = Scheduler::new(CAPACITY);
    let _noisy = [(); 64].map(|()| hold(&scheduler, "noisy", 10));
    settle().await;
    // With 32 slots in 800 MiB, an instance counts as 25.
    assert_eq!((scheduler.load().instances, scheduler.restarts()), (15, 0));
    assert!(ends(pass(&scheduler, "quiet", 10)).await);
}

#[tokio::test(start_paused = true)]
async fn a_small_call_passes_the_queue_and_stops_nobody() {
    let scheduler = Scheduler::new(CAPACITY);
    let _holders = ["a", "b", "c", "d"].map(|tenant| hold(&scheduler, tenant, 170));
    settle().await;
    let large = pass(&scheduler, "e", 300);
    settle().await;
    let restarts = scheduler.restarts();
    assert!(ends(pass(&scheduler, "quiet", 20)).await);
    assert_eq!((scheduler.restarts(), large.is_finished()), (restarts, false));
}

#[tokio::test(start_paused = true)]
async fn only_a_tenant_far_above_its_share_is_preempted() {
    for (holders, is_preempted) in [(["a", "a", "a"], true), (["a", "b", "c"], false)] {
        let scheduler = Scheduler::new(CAPACITY);
        let holders = holders.map(|tenant| hold(&scheduler, tenant, 220));
        settle().await;
        assert_eq!(ends(pass(&scheduler, "quiet", 100)).await, is_preempted);
        assert!(holders.iter().all(|holder| !holder.is_finished()), "it only queues again");
    }
}

#[tokio::test(start_paused = true)]
async fn the_room_that_a_preemption_makes_goes_to_the_call_that_it_was_for() {
    let scheduler = Scheduler::new(CAPACITY);
    let _holders =
        [("a", 10), ("b", 50), ("a", 600)].map(|(name, size)| hold(&scheduler, name, size));
    settle().await;
    assert!(ends(pass(&scheduler, "b", 100)).await);
    assert!(scheduler.restarts() <= 3);
}

#[tokio::test(start_paused = true)]
async fn a_tenants_only_call_is_preempted_once() {
    let scheduler = Scheduler::new(CAPACITY);
    let _large = hold(&scheduler, "a", 650);
    settle().await;
    assert!(ends(pass(&scheduler, "b", 100)).await);
    settle().await;
    assert!(!ends(pass(&scheduler, "b", 100)).await);
}

#[tokio::test(start_paused = true)]
async fn a_tenant_waits_for_its_own_calls_to_end() {
    let scheduler = Scheduler::new(CAPACITY);
    let first = hold(&scheduler, "a", 300);
    let second = pass(&scheduler, "a", 500);
    settle().await;
    assert!(!first.is_finished() && !second.is_finished());
    first.abort();
    assert!(ends(second).await);
}

#[tokio::test(start_paused = true)]
async fn of_two_calls_that_outgrow_the_room_one_runs_again() {
    let scheduler = Scheduler::new(CAPACITY);
    let work = || async { drop(grow(&[300, 600]).await) };
    let [first, second] = [(); 2].map(|()| start(&scheduler, plain("a"), work));
    assert!(ends(first).await && ends(second).await);
    assert_eq!(scheduler.restarts(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_tenant_waits_for_one_call_of_anothers_backlog_at_most() {
    let scheduler = Scheduler::new(CAPACITY);
    let work = || async {
        let _lease = Lease::for_instance(600 * MIB).await.unwrap();
        sleep(Duration::from_secs(20)).await;
    };
    let _backlog = [(); 50].map(|()| start(&scheduler, plain("noisy"), work));
    settle().await;
    let quiet = start(&scheduler, plain("quiet"), work);
    assert!(timeout(Duration::from_secs(61), quiet).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn what_could_never_fit_is_refused_at_once() {
    let work = || async { Lease::for_instance(LARGEST_CALL + 1).await.err() };
    let refused = start(&Scheduler::new(CAPACITY), plain("a"), work).await.unwrap();
    assert_eq!(refused, Some(TooLarge { most: LARGEST_CALL }));
}

#[tokio::test(start_paused = true)]
async fn a_lease_that_outlives_its_call_holds_only_its_own_bytes() {
    let scheduler = Scheduler::new(CAPACITY);
    let work = || async {
        drop(grow(&[300]).await);
        Lease::new(MIB).await.unwrap()
    };
    let response = start(&scheduler, plain("a"), work).await.unwrap();
    assert_eq!(scheduler.load().instance_bytes, MIB);
    drop(response);
    assert_eq!(scheduler.load().instance_bytes, 0);
}

#[tokio::test(start_paused = true)]
async fn a_compiler_is_waited_for_only_by_those_who_must() {
    let scheduler = Scheduler::new(CAPACITY);
    let compiling = tenant(&scheduler, "compiling").await;
    let compiler = compiling.scope(CompilerLease::new(500 * MIB)).await;
    let large = pass(&scheduler, "large", 300);
    settle().await;
    assert!(ends(pass(&scheduler, "medium", 150)).await);
    assert!(!large.is_finished());
    drop(compiler);
    assert!(ends(large).await);
}

#[tokio::test(start_paused = true)]
async fn a_busy_tenant_does_not_starve_a_compiler() {
    let scheduler = Scheduler::new(CAPACITY);
    let mut noisy = [(); 8].map(|()| hold(&scheduler, "noisy", 100));
    let compiling = tenant(&scheduler, "compiling").await;
    settle().await;
    let compiler = tokio::spawn(compiling.scope(CompilerLease::new(600 * MIB)));
    for turn in 0..16 {
        settle().await;
        noisy[turn % 8].abort();
        noisy[turn % 8] = hold(&scheduler, "noisy", 100);
    }
    assert!(compiler.is_finished());
    assert_eq!(compiler.await.unwrap().bytes(), 600 * MIB);
}

#[tokio::test(start_paused = true)]
async fn a_compiler_waits_for_instances_but_not_for_the_download_that_waits_for_it() {
    let scheduler = Scheduler::new(CAPACITY);
    let instance = hold(&scheduler, "a", 300);
    let compiler = tokio::spawn(tenant(&scheduler, "compiling").await.scope(async {
        let mut component = Reservation::default();
        component.cover(200 * MIB).unwrap();
        CompilerLease::new(600 * MIB).await.bytes()
    }));
    sleep(Duration::from_secs(60)).await;
    assert!(!compiler.is_finished());
    instance.abort();
    assert_eq!(compiler.await.unwrap().div_ceil(MIB), 500);
}

type Downloads = Arc<JobQueue<u64, Result<(), NoMemory>>>;

/// A call that waits for a download of `size` MiB, which then takes `seconds` to end.
fn download(
    scheduler: &Scheduler,
    jobs: &Downloads,
    tenant: &str,
    size: u64,
    seconds: u64,
) -> Running<Option<Result<(), NoMemory>>> {
    let jobs = jobs.clone();
    let job = move || async move {
        let mut reservation = Reservation::default();
        reservation.cover(size * MIB)?;
        sleep(Duration::from_secs(seconds)).await;
        Ok(())
    };
    start(scheduler, plain(tenant), move || jobs.join(size, job).end())
}

#[tokio::test(start_paused = true)]
async fn downloads_that_nobody_waits_for_give_way() {
    let scheduler = Scheduler::new(CAPACITY);
    let jobs = Arc::new(JobQueue::new(8, 1));
    let trickling =
        [170, 171, 172, 173].map(|size| download(&scheduler, &jobs, &size.to_string(), size, 3600));
    settle().await;
    let healthy = download(&scheduler, &jobs, "quiet", 100, 0);
    settle().await;
    assert!(!healthy.is_finished());
    trickling.iter().for_each(Running::abort);
    assert_eq!(timeout(Duration::from_secs(1), healthy).await.unwrap().unwrap(), Some(Ok(())));
    assert!(scheduler.load().instance_bytes > 300 * MIB, "no more are dropped than must be");
}

#[tokio::test(start_paused = true)]
async fn a_download_far_above_its_share_gives_way_though_it_is_waited_for() {
    let scheduler = Scheduler::new(CAPACITY);
    let jobs = Arc::new(JobQueue::new(8, 1));
    let _trickling = download(&scheduler, &jobs, "noisy", 690, 3600);
    settle().await;
    let healthy = download(&scheduler, &jobs, "quiet", 100, 0);
    assert_eq!(timeout(Duration::from_secs(1), healthy).await.unwrap().unwrap(), Some(Ok(())));
}

#[tokio::test(start_paused = true)]
async fn jobs_that_fit_alone_but_not_together_fail_their_call_in_the_end() {
    let jobs = JobQueue::new(1, 1);
    let fetch = || async {
        let mut reservation = Reservation::default();
        reservation.cover(400 * MIB).map(|()| Arc::new(reservation))
    };
    let work = || async {
        let _archive = jobs.join("download", fetch).end().await;
        jobs.join("unpack", fetch).end().await.unwrap().err()
    };
    let ticket = Scheduler::new(CAPACITY).admit("a", Share::DEFAULT, 0).unwrap();
    assert_eq!(ticket.run(work).await, Some(NoMemory));
}

#[tokio::test(start_paused = true)]
async fn only_a_download_that_could_never_fit_fails() {
    let scheduler = Scheduler::new(CAPACITY);
    let jobs = Arc::new(JobQueue::new(8, 1));
    assert_eq!(download(&scheduler, &jobs, "a", 701, 0).await.unwrap(), Some(Err(NoMemory)));
    assert_eq!(Reservation::default().cover(701 * MIB), Ok(()), "no scheduler, no budget");
}
