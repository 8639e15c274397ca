use std::future::pending;

use bulkhead_shares::{
    Load, NoMemory, Rejection, Reservation, Scheduler, Tenant, TooLarge, yield_now,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

/// Grows to each size in turn.
async fn grow(sizes: Vec<u64>) -> bulkhead_shares::Lease {
    let mut lease = call().lease(10 * MIB).await.unwrap();
    for size in sizes {
        yield_now().await;
        lease.cover(size * MIB).await.unwrap();
    }
    lease
}

async fn hold(size: u64) {
    let _lease = grow(vec![size]).await;
    pending().await
}

async fn pass(size: u64) {
    grow(vec![size]).await;
}

#[tokio::test(start_paused = true)]
async fn one_tenant_takes_half_of_the_instances_at_most() {
    let scheduler = Scheduler::new(CAPACITY);
    let _noisy = [(); 64].map(|()| start(&scheduler, plain("noisy"), hold(10)));
    settle().await;
    assert_eq!(scheduler.load().instances, CAPACITY.instances / 2);
    assert_eq!(start(&scheduler, plain("quiet"), pass(10)).await.unwrap(), Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_small_call_fits_the_reserve_and_a_larger_one_stops_the_largest_holders() {
    let scheduler = Scheduler::new(CAPACITY);
    let [small, large] = [200, 500].map(|size| start(&scheduler, plain("noisy"), hold(size)));
    settle().await;
    assert_eq!(start(&scheduler, plain("quiet"), pass(90)).await.unwrap(), Ok(()));
    assert!(!large.is_finished());
    assert_eq!(start(&scheduler, plain("quiet"), pass(300)).await.unwrap(), Ok(()));
    assert_eq!(large.await.unwrap(), Err(Rejection::Evicted));
    assert!(!small.is_finished());
}

#[tokio::test(start_paused = true)]
async fn a_tenant_waits_for_its_own_calls_to_end() {
    let scheduler = Scheduler::new(CAPACITY);
    let first = start(&scheduler, plain("a"), hold(300));
    let second = start(&scheduler, plain("a"), pass(500));
    settle().await;
    assert!(!first.is_finished() && !second.is_finished());
    first.abort();
    assert_eq!(second.await.unwrap(), Ok(()));
}

#[tokio::test(start_paused = true)]
async fn of_calls_that_wait_for_each_other_the_newest_is_stopped() {
    let scheduler = Scheduler::new(CAPACITY);
    let work = || async { drop(grow(vec![300, 600]).await) };
    let [older, newer] = [(); 2].map(|()| start(&scheduler, plain("a"), work()));
    assert_eq!((older.await.unwrap(), newer.await.unwrap()), (Ok(()), Err(Rejection::Evicted)));
}

#[tokio::test(start_paused = true)]
async fn what_could_never_fit_is_refused_at_once() {
    let work = async { call().lease(701 * MIB).await.err() };
    let refused = start(&Scheduler::new(CAPACITY), plain("a"), work).await.unwrap();
    assert_eq!(refused, Ok(Some(TooLarge { most: 700 * MIB })));
}

#[tokio::test(start_paused = true)]
async fn a_reservation_outlives_its_call_and_is_waited_for() {
    let scheduler = Scheduler::new(CAPACITY);
    let tenant = start(&scheduler, plain("compiling"), async { Tenant::current() });
    let reserved = tenant.await.unwrap().unwrap().reserve(600 * MIB).await.unwrap();
    let other = start(&scheduler, plain("other"), pass(300));
    settle().await;
    assert!(!other.is_finished());
    drop(reserved);
    assert_eq!(other.await.unwrap(), Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_busy_tenant_starts_no_more_instances_while_a_reservation_waits() {
    let scheduler = Scheduler::new(CAPACITY);
    let mut noisy: Vec<_> = (0..8).map(|_| start(&scheduler, plain("noisy"), hold(100))).collect();
    let tenant = start(&scheduler, plain("compiling"), async { Tenant::current() });
    let tenant = tenant.await.unwrap().unwrap();
    settle().await;
    let reserving = tokio::spawn(async move { tenant.reserve(600 * MIB).await.map(drop) });
    for turn in 0..16 {
        settle().await;
        noisy[turn % 8].abort();
        noisy[turn % 8] = start(&scheduler, plain("noisy"), hold(100));
    }
    assert!(reserving.is_finished());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

    #[test]
    fn every_call_ends_and_the_budget_always_holds(
        calls in prop::collection::vec((0..5u8, prop::collection::vec(1..=700u64, 0..4)), 1..40),
    ) {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
            let scheduler = Scheduler::new(CAPACITY);
            let begin = |(tenant, sizes): (u8, _)| {
                let watched = scheduler.clone();
                start(&scheduler, plain(&tenant.to_string()), async move {
                    let _lease = grow(sizes).await;
                    assert!(watched.load().instance_bytes <= CAPACITY.instance_bytes);
                    assert!(watched.load().instances <= CAPACITY.instances);
                })
            };
            let calls: Vec<_> = calls.into_iter().map(begin).collect();
            settle().await;
            assert_eq!(scheduler.load(), Load::default());
            for call in calls {
                assert!(call.await.is_ok());
            }
        });
    }
}

#[tokio::test(start_paused = true)]
async fn scratch_takes_what_is_free_but_the_reserve_and_never_waits() {
    let scheduler = Scheduler::new(CAPACITY);
    let _held = start(&scheduler, plain("noisy"), hold(500));
    settle().await;
    let scratch = || async {
        let mut scratch = Reservation::default();
        [150, 200, 201].map(|size| scratch.cover(size * MIB))
    };
    for _ in 0..2 {
        let covered = start(&scheduler, plain("noisy"), scratch()).await.unwrap();
        assert_eq!(covered, Ok([Ok(()), Ok(()), Err(NoMemory)]));
    }
    assert_eq!(scratch().await, [Ok(()); 3], "with no scheduler there is no budget");
}
