use std::future::pending;
use std::time::Duration;

use bulkhead_shares::{NoRoom, Rejection, Scheduler, Share, Tenant};

use crate::support::*;

const NARROW: Share = Share { concurrency: 1, queue: 2, ..Share::DEFAULT };

#[tokio::test(start_paused = true)]
async fn a_full_queue_refuses_its_own_tenant_only() {
    let scheduler = Scheduler::new(CAPACITY);
    let calls = [(); 3].map(|()| start(&scheduler, ("a", NARROW), pending::<()>));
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
    let first = start(&scheduler, ("a", NARROW), pending::<()>);
    let counted = slices.clone();
    let late = start(&scheduler, ("a", NARROW), move || counted.clone().burn(1, SLICE));
    let last = start(&scheduler, ("a", NARROW), || async { Tenant::current().name().to_owned() });
    settle().await;
    assert!(!last.is_finished());
    late.abort();
    first.abort();
    assert_eq!(last.await.unwrap(), "a");
    assert_eq!(slices.count(), 0);
}

#[test]
fn one_tenants_requests_leave_memory_for_the_others() {
    let scheduler = Scheduler::new(CAPACITY);
    let admit = |tenant| scheduler.admit(tenant, Share::DEFAULT, 4 * MIB as usize);
    let held: Vec<_> = std::iter::from_fn(|| admit("a").ok()).collect();
    assert_eq!((held.len(), admit("a").err()), (7, Some(Rejection::TooManyBytes)));
    assert!(admit("b").is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_request_that_is_arriving_gives_way_to_a_smaller_one_or_once_it_is_slow() {
    let scheduler = Scheduler::new(CAPACITY);
    let receive = |kibibytes: usize| scheduler.receive((kibibytes - 16) << 10);
    let mut slow: Vec<_> = std::iter::from_fn(|| receive(4096).ok()).collect();
    assert_eq!((slow.len(), scheduler.load().request_bytes), (16, CAPACITY.request_bytes));

    let smaller = [receive(2048).unwrap(), receive(2048).unwrap()];
    assert_eq!(slow[0].displaced().await, NoRoom);
    assert_eq!(receive(4096).err(), Some(NoRoom));
    tokio::time::sleep(Duration::from_secs(1)).await;
    let later = receive(4096).unwrap();
    assert_eq!(slow[1].displaced().await, NoRoom);
    let admitted = scheduler.admit("quiet", Share::DEFAULT, 0).unwrap();
    assert_eq!(slow[2].displaced().await, NoRoom);

    drop((slow, smaller, later, admitted));
    assert_eq!(scheduler.load().request_bytes, 0);
}

#[tokio::test(start_paused = true)]
async fn a_debt_outlasts_the_sweep_of_idle_tenants() {
    let scheduler = Scheduler::new(CAPACITY);
    let slow = ("slow", Share { fuel_per_second: Some(SLICE), ..Share::DEFAULT });
    start(&scheduler, slow, || async { call().spend(11 * SLICE) }).await.unwrap();
    for index in 0..3000 {
        start(&scheduler, plain(&index.to_string()), || async {}).await.unwrap();
    }
    let waited = start(&scheduler, slow, || async { call().waited() }).await.unwrap();
    assert_eq!(waited.as_secs(), 10);
}
