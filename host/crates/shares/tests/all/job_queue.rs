use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use bulkhead_shares::{JobHandle, JobQueue, Tenant, run_blocking};
use tokio::time::{sleep, timeout};

type Named = JobQueue<u32, String>;

/// Joins a job that takes a second, and brings the name of the tenant that paid.
async fn join(jobs: &Named, tenant: &str, key: u32) -> JobHandle<String> {
    let work = || async {
        sleep(Duration::from_secs(1)).await;
        Tenant::current().name().to_owned()
    };
    Tenant::new(tenant).scope(async { jobs.join(key, work) }).await
}

#[tokio::test(start_paused = true)]
async fn a_tenants_backlog_holds_up_nobody_else_even_on_a_key_that_they_share() {
    let jobs = Named::new(2, 1);
    let mut backlog = Vec::new();
    for key in 0..100 {
        backlog.push(join(&jobs, "noisy", key).await);
    }
    for key in [1000, 99] {
        let ended = timeout(Duration::from_millis(1500), join(&jobs, "quiet", key).await.end());
        assert_eq!(ended.await, Ok(Some("quiet".into())));
    }
    assert_eq!(backlog.pop().unwrap().end().await, Some("quiet".into()));
}

#[tokio::test(start_paused = true)]
async fn tenants_take_the_slots_in_turn() {
    let jobs = Named::new(1, 1);
    let mut backlog = Vec::new();
    for key in 0..100 {
        backlog.push(join(&jobs, ["a", "b"][key as usize % 2], key).await);
    }
    let late = join(&jobs, "c", 1000).await;
    assert!(timeout(Duration::from_millis(3500), late.end()).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_tenants_own_slot_is_free_however_many_others_hold_theirs() {
    let jobs = Named::new(8, 4).with_own_slots();
    let mut stuck = Vec::new();
    for key in 0..100 {
        let tenant = Tenant::new(&(key % 10).to_string());
        stuck.push(tenant.scope(async { jobs.join(key, pending) }).await);
    }
    sleep(Duration::from_secs(1)).await;
    let ended = timeout(Duration::from_millis(1500), join(&jobs, "quiet", 1000).await.end());
    assert_eq!(ended.await, Ok(Some("quiet".into())));
}

#[tokio::test(start_paused = true)]
async fn only_a_job_that_has_begun_or_is_unattended_outlives_its_callers() {
    for (jobs, wanted) in [(JobQueue::new(1, 1), 1), (JobQueue::new(1, 1).unattended(), 3)] {
        let ended = Arc::new(AtomicUsize::new(0));
        let work = || {
            let ended = ended.clone();
            async move {
                sleep(Duration::from_secs(1)).await;
                ended.fetch_add(1, SeqCst)
            }
        };
        let callers = [0, 0, 1, 2, 2].map(|key| jobs.join(key, work));
        sleep(Duration::from_millis(1)).await;
        drop(callers);
        sleep(Duration::from_secs(10)).await;
        assert_eq!(ended.load(SeqCst), wanted);
    }
}

#[tokio::test(start_paused = true)]
async fn a_key_is_free_again_after_an_end_a_panic_or_a_withdrawal() {
    let jobs = JobQueue::new(1, 1);
    drop(jobs.join(0, pending));
    assert_eq!(jobs.join(0, || async { 1 }).end().await, Some(1));
    assert_eq!(jobs.join(0, || async { panic!("on purpose") }).end().await, None);
    assert_eq!(jobs.join(0, || async { 2 }).end().await, Some(2));
}

#[tokio::test]
async fn blocking_work_knows_its_tenant() {
    let name = Tenant::new("a").scope(run_blocking(|| Tenant::current().name().to_owned()));
    assert_eq!(name.await.unwrap(), "a");
}
