//! All that a registry can make the process hold is bounded, and counts against the budget.

use bulkhead_fetch::registry::{Credentials, Repository, Result, no_progress};
use bulkhead_shares::{Capacity, JobQueue, Scheduler, Share};
use serde_json::{Value, json};

use super::mock::{Mock, Reply, assert_fails, descriptor, manifest};

const MIB: usize = 1 << 20;

/// Runs a tenant's download, as the cache does, under a budget of this many MiB.
async fn within(mib: usize, work: impl Future<Output = Result<()>> + Send + 'static) -> Result<()> {
    let bytes = (mib * MIB) as u64;
    let capacity = Capacity { cores: 1, instances: 4, instance_bytes: bytes, request_bytes: bytes };
    let scheduler = Scheduler::new(capacity);
    let jobs = JobQueue::new(1, 1);
    let ticket = scheduler.admit("team", Share::DEFAULT, 0).unwrap();
    // Alone, it either fits or never could, so it is not run again.
    let mut work = Some(work);
    ticket.run(|| jobs.join(0, || work.take().unwrap()).end()).await.unwrap()
}

/// A registry with so many pages of tags, all alike.
async fn listing(pages: usize, tags: Vec<String>) -> Repository {
    let body = json!({ "tags": tags }).to_string();
    let registry = Mock::new(move |request| {
        let page = request.path.split_once("page=").map_or(1, |(_, page)| page.parse().unwrap());
        let links = format!("</a?page=1>; rel=\"first\", </a?page={}>; rel=\"next\"", page + 1);
        let reply = Reply::new(200, body.clone());
        if page < pages { reply.with("link", &links) } else { reply }
    });
    registry.await.repository(&Credentials::Operator)
}

async fn count_tags(repository: Repository, count: usize) -> Result<()> {
    assert_eq!(repository.tags().await?.len(), count);
    Ok(())
}

async fn serving(manifest: Value) -> Repository {
    let text = manifest.to_string();
    Mock::new(move |_| Reply::new(200, text.clone())).await.repository(&Credentials::Operator)
}

#[tokio::test]
async fn what_is_no_tag_is_not_kept() {
    let repository = listing(99, vec!["1.0".into(), "x".repeat(MIB / 8)]).await;
    within(4, count_tags(repository, 99)).await.unwrap();
}

#[tokio::test]
async fn tags_count_over_all_their_pages() {
    let repository = listing(20, vec!["x".repeat(128); 1000]).await;
    within(32, count_tags(repository.clone(), 20_000)).await.unwrap();
    assert!(within(2, count_tags(repository, 20_000)).await.unwrap_err().is_no_memory());
}

#[tokio::test]
async fn a_list_of_tags_ends() {
    for tags in [vec![], vec!["1".into(); 60_000]] {
        assert_fails(listing(usize::MAX, tags).await.tags().await, "too many tags");
    }
}

#[tokio::test]
async fn a_manifest_counts_as_parsed_and_for_as_long_as_it_is_held() {
    // 150 kB of text, and over a megabyte of strings.
    let mut layer = descriptor("x", b"");
    layer["urls"] = json!(vec![""; 50_000]);
    let repository = serving(manifest(&layer)).await;
    let read = |keeps: bool| {
        let repository = repository.clone();
        async move {
            let mut kept = Vec::new();
            for _ in 0..8 {
                kept.extend(Some(repository.manifest().await?).filter(|_| keeps));
            }
            Ok(())
        }
    };
    within(32, read(false)).await.unwrap();
    assert!(within(32, read(true)).await.unwrap_err().is_no_memory());
}

#[tokio::test]
async fn a_manifest_has_limits_on_its_text_and_on_its_values() {
    assert_fails(serving(json!("x".repeat(4 * MIB))).await.manifest().await, "over 4.0 MiB");
    assert_fails(
        serving(json!(vec![json!({}); 100_000])).await.manifest().await,
        "too many values",
    );
}

#[tokio::test]
async fn a_blob_counts_by_what_arrives() {
    let content = vec![7; 3 * MIB];
    let layer = descriptor("x", &content);
    let registry = Mock::new(move |request| {
        Reply::new(200, if request.path == "/v2/" { Vec::new() } else { content.clone() })
    });
    let repository = registry.await.repository(&Credentials::Operator);
    let pull = |size: usize| {
        let repository = repository.clone();
        let mut layer = layer.clone();
        layer["size"] = size.into();
        let layer = serde_json::from_value(layer).unwrap();
        async move { repository.blob(&layer, &no_progress).await.map(drop) }
    };
    within(16, pull(3 * MIB)).await.unwrap();
    assert!(within(2, pull(3 * MIB)).await.unwrap_err().is_no_memory());
    for announced in [100, 100 * MIB] {
        assert_fails(within(16, pull(announced)).await, "other content");
    }
}
