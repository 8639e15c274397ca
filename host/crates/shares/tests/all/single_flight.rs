use std::future::pending;
use std::time::Duration;

use bulkhead_shares::SingleFlight;
use tokio::time::{sleep, timeout};

async fn slowly(output: u32) -> u32 {
    sleep(Duration::from_secs(1)).await;
    output
}

#[tokio::test(start_paused = true)]
async fn callers_share_the_work_of_a_key_only_while_it_is_under_way() {
    let flights = SingleFlight::default();
    let outputs = tokio::join!(
        flights.run("a", slowly(1)),
        flights.run("a", slowly(2)),
        flights.run("b", slowly(3)),
    );
    assert_eq!(outputs, (1, 1, 3));
    assert_eq!(flights.run("a", slowly(4)).await, 4);
}

#[tokio::test(start_paused = true)]
async fn patience_bounds_the_wait_for_another_and_not_a_callers_own_work() {
    let flights = SingleFlight::default();
    let run =
        |millis, output| flights.run_or_give_up("a", Duration::from_millis(millis), slowly(output));
    assert_eq!(tokio::join!(run(1, 1), run(500, 2), run(1500, 3)), (Some(1), None, Some(1)));
}

#[tokio::test(start_paused = true)]
async fn one_of_those_who_wait_takes_over_from_a_cancelled_caller() {
    let flights = SingleFlight::default();
    let (cancelled, second, third) = tokio::join!(
        timeout(Duration::from_secs(5), flights.run("a", pending())),
        flights.run("a", slowly(2)),
        flights.run("a", slowly(3)),
    );
    assert!(cancelled.is_err());
    assert_eq!(second, third);
}
