//! A registry's own refusal, and the answers that only look like one.

use std::time::Duration;

use bulkhead_fetch::registry::{Credentials, Digest, ErrorKind};

use super::mock::{Mock, Reply, assert_fails, guest, pull};

fn page(status: u16) -> Reply {
    Reply::new(status, "<h1>Back soon</h1>").with("content-type", "text/html")
}

#[tokio::test]
async fn a_check_tells_a_denial_from_an_ingresss_answer() {
    let answers: [(fn() -> Reply, _); 6] = [
        (|| Reply::error(404, "manifest unknown"), ErrorKind::NotFound),
        (|| Reply::error(403, "denied"), ErrorKind::Denied),
        (|| Reply::new(404, "default backend - 404"), ErrorKind::Unexpected),
        (|| page(404), ErrorKind::Unexpected),
        (|| page(403), ErrorKind::Unexpected),
        (|| page(200), ErrorKind::Unexpected),
    ];
    for (answer, kind) in answers {
        let tagged = Mock::new(move |_| answer()).await.repository(&Credentials::Operator);
        for repository in [tagged.at_digest(Digest::of(b"")), tagged] {
            assert_eq!(repository.resolve().await.unwrap_err().kind(), kind);
            let error = repository.manifest().await.unwrap_err();
            assert_eq!(error.kind(), kind);
            assert_eq!(error.to_string().contains("does not exist"), kind == ErrorKind::NotFound);
        }
    }
}

#[tokio::test]
async fn a_registry_that_asks_for_a_pause_is_not_asked_again() {
    for status in [403, 429, 503] {
        let busy = move |_: &_| Reply::error(status, "slow down").with("retry-after", "90");
        let registry = Mock::new(busy).await;
        let error = registry.repository(&Credentials::Operator).resolve().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert_eq!(error.retry_after(), Some(Duration::from_secs(90)));
        assert_eq!(registry.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_token_and_an_error_have_a_size_limit() {
    let realm = Mock::new(|_| Reply::new(200, " ".repeat(65 << 10))).await.url("/");
    let registry = Mock::new(move |_| Reply::challenge(&realm)).await;
    assert_fails(pull(&registry.repository(&Credentials::Operator)).await, "over 64.0 KiB");

    let registry = Mock::new(|request| {
        let is_blob = request.path.contains("/blobs/");
        if is_blob { Reply::error(404, &"x".repeat(65 << 10)) } else { guest(request) }
    });
    let error = pull(&registry.await.repository(&Credentials::Operator)).await.unwrap_err();
    assert_eq!(error.to_string(), "the server answers HTTP 404");
}
