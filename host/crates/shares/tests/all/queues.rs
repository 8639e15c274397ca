use std::future::pending;

use bulkhead_shares::{Rejection, Scheduler, Share, Tenant};

use crate::support::*;

const NARROW: Share = Share { concurrency: 1, queue: 2, ..Share::DEFAULT };

#[tokio::test(start_paused = true)]
async fn a_full_queue_refuses_its_own_tenant_only() {
    let scheduler = Scheduler::new(CAPACITY);
    let calls = [(); 3].map(|()| start(&scheduler, ("a", NARROW), pending::<()>()));
    assert_eq!(scheduler.admit("a", NARROW, 0).err(), Some(Rejection::QueueFull(NARROW)));
    assert!(scheduler.admit("b", NARROW, 0).is_ok());
    calls[2].abort();
    settle().await;
    assert!(scheduler.admit("a", NARROW, 0).is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_dropped_in_the_queue_never_runs() {
    let scheduler = Scheduler::new(CAPACITY);
    let slices = Slices::default();
    let first = start(&scheduler, ("a", NARROW), pending::<()>());
    let late = start(&scheduler, ("a", NARROW), slices.clone().burn(1, SLICE));
    let last = start(&scheduler, ("a", NARROW), async { Tenant::current().name().to_owned() });
    settle().await;
    assert!(!last.is_finished());
    late.abort();
    first.abort();
    assert_eq!(last.await.unwrap().unwrap(), "a");
    assert_eq!(slices.count(), 0);
}

#[test]
fn one_tenants_requests_leave_memory_for_the_others() {
    let scheduler = Scheduler::new(CAPACITY);
    let admit = |tenant| scheduler.admit(tenant, Share::DEFAULT, 4 * MIB as usize);
    let held: Vec<_> = std::iter::from_fn(|| admit("a").ok()).collect();
    assert_eq!((held.len(), admit("a").err()), (8, Some(Rejection::TooManyBytes)));
    assert!(admit("b").is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_debt_outlasts_the_sweep_of_idle_tenants() {
    let scheduler = Scheduler::new(CAPACITY);
    let slow = ("slow", Share { fuel_per_second: Some(SLICE), ..Share::DEFAULT });
    start(&scheduler, slow, async { call().spend(11 * SLICE) }).await.unwrap().unwrap();
    for index in 0..3000 {
        start(&scheduler, plain(&index.to_string()), async {}).await.unwrap().unwrap();
    }
    let waited = start(&scheduler, slow, async { call().waited() }).await.unwrap().unwrap();
    assert_eq!(waited.as_secs(), 10);
}
