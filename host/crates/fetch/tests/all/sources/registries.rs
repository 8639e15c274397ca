use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bulkhead_fetch::registry::{Credentials, Digest};
use bulkhead_fetch::sources::Caller;

use crate::sources::mock::{Asked, Mock, Reply, ok, redirect};
use crate::sources::{assert_says, fetch, fetcher};

fn layer() -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(5);
    archive.append_data(&mut header, "main.k", &b"a = 1"[..]).unwrap();
    archive.into_inner().unwrap()
}

/// What a registry with one module answers.
fn module(asked: &Asked) -> Reply {
    let digest = Digest::of(&layer());
    let size = layer().len();
    let kind = "application/vnd.oci.image.layer.v1.tar";
    let blob = format!(r#"{{"mediaType":"{kind}","digest":"{digest}","size":{size}}}"#);
    let manifest = format!(r#"{{"schemaVersion":2,"config":{blob},"layers":[{blob}]}}"#);
    ok(if asked.path.contains("/blobs/") { layer() } else { manifest.into() })
}

fn challenge(realm: &str) -> Reply {
    let header = format!("www-authenticate: Bearer realm=\"{realm}\",service=\"tests\"\r\n");
    Reply(401, header, Vec::new())
}

/// Pulls with a password. Only 127.0.0.1 may be reached.
async fn pull(registry: &Mock) -> String {
    let fetcher = fetcher(&[registry], |flags| {
        flags.deny_address = vec!["127.0.0.0/8".parse().unwrap()];
        flags.allow_address = vec!["127.0.0.1/32".parse().unwrap()];
    });
    let credentials =
        Credentials::Password { host: None, username: "me".into(), password: "pw".into() };
    let caller = Caller { credentials, is_main: true, ..Caller::default() };
    fetch(&fetcher, &format!("oci://{}/m:1", registry.host), &caller).await
}

#[tokio::test]
async fn a_token_is_got_once_and_again_when_it_has_expired() {
    let issued = AtomicUsize::new(0);
    let tokens =
        Mock::new(move |_| ok(format!(r#"{{"access_token":"t{}"}}"#, issued.fetch_add(1, SeqCst))));
    let tokens = tokens.await;
    let realm = tokens.url("/token");
    let registry = Mock::new(move |asked| {
        let valid = if asked.path.contains("/blobs/") { "Bearer t1" } else { "Bearer t0" };
        if asked.authorization.as_deref() == Some(valid) {
            module(asked)
        } else {
            challenge(&realm)
        }
    });
    assert_eq!(pull(&registry.await).await, "a = 1");
    let [first, _] = &tokens.asked()[..] else { panic!("not two tokens") };
    assert_eq!(first.path, "/token?scope=repository%3Am%3Apull&service=tests");
    assert_eq!(first.authorization.as_deref(), Some("Basic bWU6cHc="));
}

#[tokio::test]
async fn a_layer_may_be_on_another_server_which_sees_no_password() {
    let store = Mock::new(|_| ok(layer())).await;
    let place = store.url("/layer");
    let registry =
        Mock::new(
            move |asked| {
                if asked.path.contains("/blobs/") { redirect(&place) } else { module(asked) }
            },
        );
    assert_eq!(pull(&registry.await).await, "a = 1");
    assert_eq!(store.asked()[0].authorization, None);
}

#[tokio::test]
async fn the_challenge_of_another_server_gets_no_password() {
    let tokens = Mock::new(|_| ok(r#"{"token":"t"}"#)).await;
    let realm = tokens.url("/");
    let place = Mock::new(move |_| challenge(&realm)).await.url("/");
    assert_says(&pull(&Mock::new(move |_| redirect(&place)).await).await, "HTTP 401");
    assert!(tokens.asked().iter().all(|asked| asked.authorization.is_none()));
}

#[tokio::test]
async fn neither_a_redirect_nor_a_token_service_leads_to_a_denied_address() {
    let denied = tokio::net::TcpListener::bind("127.0.0.2:0").await.unwrap();
    for point in [redirect, challenge] {
        let url = format!("http://{}/", denied.local_addr().unwrap());
        let registry = Mock::new(move |_| point(&url)).await;
        assert_says(&pull(&registry).await, "127.0.0.2 is denied by --deny-address");
        assert_eq!(registry.asked().len(), 1, "a refusal is not retried");
    }
    assert!(denied.into_std().unwrap().accept().is_err());
}

#[tokio::test]
async fn a_token_and_an_error_have_a_size_limit() {
    let huge = || {
        format!(
            r#"{{"token":"","errors":[{{"code":"DENIED","message":"quoted"}}]}}{}"#,
            " ".repeat(5 << 20)
        )
    };
    let realm = Mock::new(move |_| ok(huge())).await.url("/");
    assert_says(&pull(&Mock::new(move |_| challenge(&realm)).await).await, "more than 4 MiB");

    let registry = Mock::new(move |asked| {
        if asked.path.contains("/blobs/") {
            Reply(404, String::new(), huge().into())
        } else {
            module(asked)
        }
    });
    assert!(pull(&registry.await).await.ends_with("HTTP 404"));
}
