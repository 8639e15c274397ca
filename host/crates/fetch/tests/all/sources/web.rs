use bulkhead_fetch::registry::{Credentials, Flags};
use bulkhead_fetch::sources::Caller;

use crate::sources::mock::{Mock, Reply, ok, redirect};
use crate::sources::{allowing, assert_says, fetch, fetcher};

/// A server that redirects everything to another, and that other.
async fn redirecting() -> (Mock, Mock) {
    let target = Mock::new(|_| ok("a = 1")).await;
    let base = target.url("");
    (Mock::new(move |asked| redirect(&format!("{base}{}", asked.path))).await, target)
}

#[tokio::test]
async fn a_source_that_the_rule_forbids_is_neither_fetched_nor_served_from_the_cache() {
    let server = Mock::new(|_| ok("a = 1")).await;
    let fetcher = fetcher(&[&server], |_| ());
    let source = server.url("/ours/main.k");
    assert_eq!(fetch(&fetcher, &source, &allowing(&[&server.url("/ours")])).await, "a = 1");
    for source in [source, format!("git::{}", server.url("/r")), format!("oci://{}/m", server.host)]
    {
        let refusal = fetch(&fetcher, &source, &allowing(&[&server.url("/theirs")])).await;
        assert_says(&refusal, r#"policy rule "teams" does not allow this"#);
    }
    assert_eq!(server.asked().len(), 1);
}

#[tokio::test]
async fn a_redirect_leads_only_where_the_rule_allows_whoever_followed_it_before() {
    let (first, target) = redirecting().await;
    let fetcher = fetcher(&[&first, &target], |_| ());
    let source = first.url("/main.k");
    assert_eq!(fetch(&fetcher, &source, &Caller::default()).await, "a = 1");
    let both = allowing(&[&first.url(""), &target.url("")]);
    assert_eq!(fetch(&fetcher, &source, &both).await, "a = 1");
    for source in [source, format!("git::{}", first.url("/r.git"))] {
        let refusal = fetch(&fetcher, &source, &allowing(&[&first.url("")])).await;
        assert_says(&refusal, &format!("a redirect to {}", target.url("/")));
        assert_says(&refusal, r#"policy rule "teams" does not allow this URL"#);
    }
    assert_eq!(target.asked().len(), 2);
}

#[tokio::test]
async fn a_redirect_to_plain_http_that_is_not_listed_is_refused_before_it_is_followed() {
    let (first, target) = redirecting().await;
    let refusal =
        fetch(&fetcher(&[&first], |_| ()), &first.url("/main.k"), &Caller::default()).await;
    assert_says(&refusal, "would be reached over plain HTTP");
    assert!(target.asked().is_empty());
}

#[tokio::test]
async fn a_password_does_not_follow_a_redirect_to_another_server() {
    let (first, target) = redirecting().await;
    let (fetcher, source) =
        (fetcher(&[&first, &target], |_| ()), format!("http://me:pw@{}/main.k", first.host));
    assert_eq!(fetch(&fetcher, &source, &Caller::default()).await, "a = 1");
    assert!(first.asked()[0].authorization.is_some());
    assert_eq!(target.asked()[0].authorization, None);
}

#[tokio::test]
async fn a_url_with_only_a_user_name_takes_the_steps_password_or_is_a_token_or_is_public() {
    let me_and_password = Some("Basic bWU6cHc=");
    let me_alone = Some("Basic bWU6");
    for (password, accepted, tries) in [
        (Some("pw"), me_and_password, 1),
        (None, me_alone, 1),
        (Some("other"), me_alone, 2),
        (None, None, 2),
    ] {
        let server = Mock::new(move |asked| {
            let is_accepted = asked.authorization.as_deref() == accepted;
            if is_accepted { ok("a = 1") } else { Reply(401, String::new(), Vec::new()) }
        });
        let server = server.await;
        let credentials = password.map_or(Credentials::Operator, |password| {
            Credentials::Password { host: None, username: String::new(), password: password.into() }
        });
        let caller = Caller { credentials, is_main: true, ..Caller::default() };
        let source = format!("http://me@{}/main.k", server.host);
        assert_eq!(fetch(&fetcher(&[&server], |_| ()), &source, &caller).await, "a = 1");
        assert_eq!(server.asked().len(), tries);
    }
}

#[tokio::test]
async fn redirects_end() {
    for (to, words) in [("/main.k", "more than 10 times"), ("data:,a", "no HTTP URL")] {
        let server = Mock::new(move |_| redirect(to)).await;
        let fetcher = fetcher(&[&server], |_| ());
        assert_says(&fetch(&fetcher, &server.url("/main.k"), &Caller::default()).await, words);
    }
}

#[tokio::test]
async fn a_denied_address_is_not_reached_by_number_or_by_name() {
    let server = Mock::new(|_| ok("a = 1")).await;
    let deny = |flags: &mut Flags| {
        flags.plain_http_registry.push(server.named());
        flags.deny_address = vec!["127.0.0.0/8".parse().unwrap(), "::1/128".parse().unwrap()];
    };
    let by_name = format!("http://{}/main.k", server.named());
    for source in [
        server.url("/main.k"),
        server.url("/main.k").replace("127.0.0.1", "0x7f000001"),
        by_name.clone(),
        format!("git::http://{}/r", server.named()),
        format!("oci://{}/m:1", server.host),
        format!("oci://{}/m:1", server.named()),
    ] {
        let refusal = fetch(&fetcher(&[&server], deny), &source, &Caller::default()).await;
        assert_says(&refusal, "is denied by --deny-address");
    }
    assert!(server.asked().is_empty());

    let excepting = fetcher(&[], |flags| {
        deny(flags);
        flags.allow_address = vec!["127.0.0.1/32".parse().unwrap()];
    });
    assert_eq!(fetch(&excepting, &by_name, &Caller::default()).await, "a = 1");
}
