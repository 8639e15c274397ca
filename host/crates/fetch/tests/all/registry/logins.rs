//! Who is shown a password or a token.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bulkhead_fetch::registry::{Credentials, Flags, Reference, Registry, no_progress};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;

use super::mock::{
    BASIC, LAYER, Mock, Reply, Request, TLS_HANDSHAKE, assert_fails, guest, no_flags, password,
    pull,
};

fn token(_: &Request) -> Reply {
    Reply::json(&json!({ "access_token": "t0ken" }))
}

/// A registry that wants that token.
async fn guarded_by(realm: String) -> Mock {
    Mock::new(move |request| match request.authorization.as_str() {
        "Bearer t0ken" => guest(request),
        _ => Reply::challenge(&realm),
    })
    .await
}

fn wants_password(request: &Request) -> Reply {
    if request.authorization == BASIC { guest(request) } else { Reply::error(401, "log in") }
}

fn docker_config(registry: &Mock, entry: Value) -> Credentials {
    Credentials::DockerConfig(json!({ "auths": { &registry.host: entry } }).to_string().into())
}

#[tokio::test]
async fn a_token_is_got_once_and_again_when_it_has_expired() {
    let issued = AtomicUsize::new(0);
    let issue =
        move |_: &_| Reply::json(&json!({ "token": issued.fetch_add(1, SeqCst).to_string() }));
    let tokens = Mock::new(issue).await;
    let realm = tokens.url("/token");
    let registry = Mock::new(move |request| {
        let valid = if request.path.contains("/blobs/") { "Bearer 1" } else { "Bearer 0" };
        if request.authorization == valid { guest(request) } else { Reply::challenge(&realm) }
    });
    assert_eq!(pull(&registry.await.repository(&password())).await.unwrap(), LAYER);
    let [first, _] = &tokens.requests()[..] else { panic!("not two tokens") };
    assert_eq!(first.path, "/token?scope=repository%3Ateam%2Fm%3Apull&service=tests");
    assert_eq!(first.authorization, BASIC);
}

#[tokio::test]
async fn a_registry_token_is_shown_as_it_is() {
    let tokens = Mock::new(token).await;
    let registry = guarded_by(tokens.url("/")).await;
    let credentials = docker_config(&registry, json!({ "registrytoken": "t0ken" }));
    assert_eq!(pull(&registry.repository(&credentials)).await.unwrap(), LAYER);
    assert!(tokens.requests().is_empty());
}

#[tokio::test]
async fn an_identity_token_is_traded_by_oauth() {
    let tokens = Mock::new(token).await;
    let registry = guarded_by(tokens.url("/token")).await;
    let credentials = docker_config(&registry, json!({ "identitytoken": "a+b&c" }));
    assert_eq!(pull(&registry.repository(&credentials)).await.unwrap(), LAYER);
    let [asked] = &tokens.requests()[..] else { panic!("not one request") };
    assert_eq!([&asked.method, &asked.path, &asked.authorization], ["POST", "/token", ""]);
    assert_eq!(
        asked.body,
        "grant_type=refresh_token&refresh_token=a%2Bb%26c&client_id=bulkhead\
         &scope=repository%3Ateam%2Fm%3Apull&service=tests"
    );
}

#[tokio::test]
async fn without_oauth_an_identity_token_is_the_password() {
    let tokens = Mock::new(|request| match request.authorization.as_str() {
        BASIC => token(request),
        _ => Reply::new(404, ""),
    });
    let registry = guarded_by(tokens.await.url("/")).await;
    let entry = json!({ "username": "me", "identitytoken": "hunter2" });
    assert_eq!(pull(&registry.repository(&docker_config(&registry, entry))).await.unwrap(), LAYER);
}

#[tokio::test]
async fn a_token_services_redirect_takes_no_secret_along() {
    let other = Mock::new(token).await;
    let place = other.url("/");
    let registry = guarded_by(Mock::new(move |_| Reply::redirect(&place)).await.url("/")).await;
    let credentials = docker_config(&registry, json!({ "identitytoken": "hunter2" }));
    assert_fails(pull(&registry.repository(&credentials)).await, "not sent on to another server");
    assert!(other.requests().is_empty());
    assert_eq!(pull(&registry.repository(&password())).await.unwrap(), LAYER);
    assert!(other.saw_only_anonymous());
}

#[tokio::test]
async fn a_layer_may_be_on_another_server_which_sees_no_password() {
    let store = Mock::new(|_| Reply::new(200, LAYER)).await;
    let place = store.url("/layer");
    let registry = Mock::new(move |request| {
        if request.path.contains("/blobs/") { Reply::redirect(&place) } else { guest(request) }
    });
    assert_eq!(pull(&registry.await.repository(&password())).await.unwrap(), LAYER);
    assert!(store.saw_only_anonymous());
}

#[tokio::test]
async fn the_challenge_of_another_server_is_met_without_the_password() {
    let tokens = Mock::new(token).await;
    let other = guarded_by(tokens.url("/")).await;
    let place = other.url("");
    let registry = Mock::new(move |request| Reply::redirect(&format!("{place}{}", request.path)));
    assert_eq!(pull(&registry.await.repository(&password())).await.unwrap(), LAYER);
    assert!(tokens.saw_only_anonymous());
    assert!(other.requests().iter().all(|request| request.authorization != BASIC));
}

#[tokio::test]
async fn a_mirror_sees_no_password_that_is_for_the_registry() {
    let mirror = Mock::new(wants_password).await;
    let registry = Mock::new(wants_password).await;
    let mut flags = registry.flags();
    flags.plain_http_registry.push(mirror.host.clone());
    flags.registry_mirror.push(format!("{}={}", registry.host, mirror.host).parse().unwrap());
    let repository = registry.repository_of(&Registry::new(&flags).unwrap(), &password());
    assert_eq!(pull(&repository).await.unwrap(), LAYER);
    assert!(mirror.saw_only_anonymous());
}

#[tokio::test]
async fn a_plain_token_service_on_another_host_sees_the_password_only_if_it_is_listed() {
    let tokens = Mock::at("127.0.0.2", |request| match request.authorization.as_str() {
        BASIC => token(request),
        _ => Reply::new(401, ""),
    });
    let tokens = tokens.await;
    let registry = guarded_by(tokens.url("/")).await;
    let hint = format!("--plain-http-registry={}", tokens.host);
    assert_fails(pull(&registry.repository(&password())).await, &hint);
    assert!(tokens.saw_only_anonymous());

    let mut flags = registry.flags();
    flags.plain_http_registry.push(tokens.host.clone());
    let repository = registry.repository_of(&Registry::new(&flags).unwrap(), &password());
    assert_eq!(pull(&repository).await.unwrap(), LAYER);
}

#[tokio::test]
async fn an_inputs_word_allows_plain_http_but_no_login_over_it() {
    let lenient = Registry::new(&no_flags()).unwrap().allow_plain_anywhere();
    let public = Mock::new(guest).await;
    assert_eq!(pull(&public.repository_of(&lenient, &password())).await.unwrap(), LAYER);
    assert!(public.saw_only_anonymous());

    let private = Mock::new(wants_password).await;
    let hint = format!("--plain-http-registry={}", private.host);
    for entry in [json!({ "auth": "bWU6aHVudGVyMg==" }), json!({ "registrytoken": "t0ken" })] {
        let credentials = docker_config(&private, entry);
        assert_fails(pull(&private.repository_of(&lenient, &credentials)).await, &hint);
    }
    let request = lenient.http_client().await.unwrap().get(private.url("/r.git"));
    assert_fails(lenient.send(request.basic_auth("me", Some("pw")), |_, _| Ok(())).await, &hint);
    assert!(private.saw_only_anonymous());

    let own_command = lenient.allow_plain_loopback();
    assert_eq!(pull(&private.repository_of(&own_command, &password())).await.unwrap(), LAYER);
}

#[tokio::test]
async fn a_broken_handshake_does_not_lead_to_plain_http() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let reference: Reference = format!("{}/m", listener.local_addr().unwrap()).parse().unwrap();
    let registry = Registry::new(&no_flags()).unwrap().allow_plain_loopback();
    let repository = registry.repository(&reference, &password());
    let reset_each = async {
        loop {
            let first = listener.accept().await.unwrap().0.read_u8().await.unwrap();
            assert_eq!(first, TLS_HANDSHAKE);
        }
    };
    tokio::select! {
        pulled = pull(&repository) => assert_fails(pulled, "--plain-http-registry="),
        () = reset_each => {}
    }
}

#[tokio::test]
async fn neither_a_redirect_nor_a_token_service_leads_to_a_denied_address() {
    let denied = Mock::at("127.0.0.2", token).await;
    for point in [Reply::redirect, Reply::challenge] {
        let url = denied.url("/");
        let registry = Mock::new(move |_| point(&url)).await;
        let flags =
            Flags { deny_address: vec!["127.0.0.2/32".parse().unwrap()], ..registry.flags() };
        let repository = registry.repository_of(&Registry::new(&flags).unwrap(), &password());
        assert_fails(pull(&repository).await, "127.0.0.2 is denied by --deny-address");
        assert_eq!(registry.requests().len(), 1, "a refusal is not retried");
    }
    assert!(denied.requests().is_empty());
}

#[tokio::test]
async fn an_upload_shows_its_token_to_the_registry_alone() {
    let tokens = Mock::new(token).await;
    let store = Mock::new(|_| Reply::new(201, "")).await;
    for location in ["/upload?state=1".into(), store.url("/upload?state=1")] {
        let realm = tokens.url("/");
        let registry = Mock::new(move |request| match request.method.as_str() {
            _ if request.authorization != "Bearer t0ken" => Reply::challenge(&realm),
            "POST" => Reply::new(202, "").with("location", &location),
            "PUT" => Reply::new(201, ""),
            _ => Reply::new(404, ""),
        });
        let registry = registry.await;
        let repository = registry.repository(&password());
        let blob = repository.push_blob("x", LAYER.into(), &no_progress).await.unwrap();
        let put = [registry.requests(), store.requests()].concat().pop().unwrap();
        assert_eq!(put.path, format!("/upload?state=1&digest={}", blob.digest.replace(':', "%3A")));
        assert_eq!(put.body.as_bytes(), LAYER);
    }
    assert!(store.saw_only_anonymous());
    assert!(tokens.requests()[0].path.contains("%3Apull%2Cpush&"));
}

#[tokio::test]
async fn no_error_shows_a_secret() {
    let tokens = Mock::new(token).await;
    let answers: [fn(&Request) -> Reply; 4] = [
        |request| Reply::error(403, &format!("{} is wrong", request.authorization)),
        |_| Reply::error(403, "hunter2 is wrong"),
        |_| Reply::redirect("ftp://me:hunter2@127.0.0.1/"),
        |_| Reply::challenge("http://me:hunter2@127.0.0.1:port/"),
    ];
    for (answer, has_tokens) in answers.into_iter().flat_map(|one| [(one, true), (one, false)]) {
        let realm = tokens.url("/");
        let registry = Mock::new(move |request| match request.path.as_str() {
            "/v2/" if has_tokens => Reply::challenge(&realm),
            "/v2/" => Reply::new(200, ""),
            _ => answer(request),
        });
        let error = pull(&registry.await.repository(&password())).await.unwrap_err();
        let shown = format!("{error:?}");
        assert!(
            !["hunter2", "t0ken", BASIC].iter().any(|secret| shown.contains(secret)),
            "{shown}"
        );
    }
    for text in ["oci://me:1/x@hunter2@r.test/m", "oci://me:1/x:hunter2/r.test"] {
        assert!(!text.parse::<Reference>().unwrap_err().to_string().contains("hunter2"));
    }
}
