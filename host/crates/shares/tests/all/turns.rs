use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bulkhead_shares::{Capacity, Lease, Load, Scheduler, Share, Tenant};
use tokio::time::Instant;

use crate::support::*;

#[track_caller]
fn assert_ratio(first: u64, second: u64, expected: f64) {
    let ratio = first as f64 / second as f64;
    assert!((ratio / expected - 1.0).abs() < 0.05, "{first} to {second} is not {expected}");
}

#[tokio::test(start_paused = true)]
async fn busy_tenants_get_fuel_by_weight_however_many_calls_they_have() {
    let scheduler = Scheduler::new(CAPACITY);
    let light = Slices::of(&scheduler, plain("light"), 64, SLICE);
    let heavy = Slices::of(&scheduler, ("heavy", Share { weight: 3, ..Share::DEFAULT }), 2, SLICE);
    heavy.reach(6000).await;
    assert_ratio(heavy.count(), light.count(), 3.0);
}

#[tokio::test(start_paused = true)]
async fn it_is_fuel_that_is_shared_and_not_slices() {
    let scheduler = Scheduler::new(CAPACITY);
    let long = Slices::of(&scheduler, plain("long"), 4, 10 * SLICE);
    let short = Slices::of(&scheduler, plain("short"), 4, SLICE);
    short.reach(10_000).await;
    assert_ratio(short.count(), long.count(), 10.0);
}

#[tokio::test(start_paused = true)]
async fn a_quiet_tenant_waits_for_no_turn() {
    let scheduler = Scheduler::new(CAPACITY);
    Slices::of(&scheduler, plain("noisy"), 64, SLICE).reach(1000).await;
    let ticket = scheduler.admit("quiet", Share::DEFAULT, 0).unwrap();
    let mut quiet = std::pin::pin!(ticket.run(|| async { scheduler.load().running }));
    let first_poll = quiet.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(first_poll, Poll::Ready(CAPACITY.cores + 1));
}

#[tokio::test(start_paused = true)]
async fn an_idle_tenant_saves_up_little() {
    let scheduler = Scheduler::new(CAPACITY);
    start(&scheduler, plain("late"), || async {}).await.unwrap();
    let early = Slices::of(&scheduler, plain("early"), 8, SLICE);
    early.reach(5000).await;
    Slices::of(&scheduler, plain("late"), 8, SLICE).reach(1000).await;
    assert!(early.count() > 5900, "{}", early.count());
}

#[tokio::test(start_paused = true)]
async fn work_outside_a_turn_counts_against_its_tenant() {
    let scheduler = Scheduler::new(Capacity { cores: 1, ..CAPACITY });
    let other = Slices::of(&scheduler, plain("other"), 4, SLICE);
    let compiling = start(&scheduler, plain("compiling"), || async { Tenant::current() });
    compiling.await.unwrap().charge(500 * SLICE);
    let compiling = Slices::of(&scheduler, plain("compiling"), 4, SLICE);
    other.reach(400).await;
    assert_eq!(compiling.count(), 0);
    compiling.reach(1).await;
}

#[tokio::test(start_paused = true)]
async fn a_rate_holds_on_idle_cores_after_a_seconds_burst() {
    let scheduler = Scheduler::new(CAPACITY);
    let began = Instant::now();
    let tenant = ("slow", Share { fuel_per_second: Some(10 * SLICE), ..Share::DEFAULT });
    let work = || async {
        Slices::default().burn(60, SLICE).await;
        call().waited()
    };
    let waited = start(&scheduler, tenant, work).await.unwrap();
    assert_ratio(began.elapsed().as_millis() as u64, 1000, 5.0);
    assert_eq!(waited, began.elapsed());
}

#[tokio::test(start_paused = true)]
async fn a_call_that_waits_holds_no_core() {
    let scheduler = Scheduler::new(CAPACITY);
    let sleep = || start(&scheduler, plain("a"), || tokio::time::sleep(Duration::from_secs(9)));
    let sleepers = [sleep(), sleep(), sleep()];
    settle().await;
    assert_eq!((scheduler.load().calls, scheduler.load().running), (3, 0));
    for sleeper in sleepers {
        sleeper.await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn cancelled_and_panicking_calls_give_everything_back() {
    let scheduler = Scheduler::new(CAPACITY);
    let share = Share { concurrency: 20, ..Share::DEFAULT };
    let start = |index: u64| {
        let work = move || async move {
            let mut lease = Lease::for_instance(10 * MIB).await.unwrap();
            Slices::default().burn(index % 7, SLICE).await;
            lease.cover(index % 5 * 100 * MIB).await.unwrap();
            assert!(!index.is_multiple_of(101), "a fault of the host's");
        };
        start(&scheduler, (["a", "b", "c"][index as usize % 3], share), work)
    };
    let calls: Vec<_> = (0..600).map(start).collect();
    calls.iter().step_by(4).for_each(|call| call.abort());
    for call in calls {
        _ = call.await;
    }
    assert_eq!(scheduler.load(), Load::default());
}
