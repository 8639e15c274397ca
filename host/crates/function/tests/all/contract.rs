//! Every part of a request reaches a guest through WIT, and every change reaches the response.

use bulkhead_proto::v1::{self, Capability, credentials::Source, resource_selector::Match};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_guest_sees_the_whole_request() {
    let mut sent = request(guest(MIRROR, json!({})));
    let found = |name| v1::Resources { items: vec![resource(json!({"name": name}))] };
    let secret = || [("password".to_owned(), "hunter2".into())].into();
    let source = Source::CredentialData(v1::CredentialData { data: secret() });
    sent.meta.as_mut().unwrap().capabilities = vec![Capability::RequiredSchemas.into(), 999];
    let observed = sent.observed.as_mut().unwrap();
    observed.composite.as_mut().unwrap().connection_details = secret();
    observed.resources.insert("db".into(), resource(json!({"size": 1.5, "ü": [null, true]})));
    sent.required_resources =
        [("a".into(), found("a")), ("none".into(), Default::default())].into();
    sent.extra_resources = [("a".into(), found("b"))].into();
    sent.required_schemas =
        [("s".into(), v1::Schema { openapi_v3: object(json!({"x": 1})) })].into();
    sent.credentials = [("db".into(), v1::Credentials { source: Some(source) })].into();

    let seen = json!({
        "earlierRuns": 0,
        "prepared": "",
        "capabilities": ["required-schemas"],
        "tag": sent.meta.as_ref().unwrap().tag,
        "carriesContext": true,
        "requiredDetails": 1,
        "composite": {"apiVersion": "example.org/v1", "kind": "App"},
        "connectionDetails": {"password": "hunter2"},
        "observed": {"db": {"size": 1.5, "ü": [null, true]}},
        "desired": {"earlier": {"kind": "Earlier"}},
        "context": {"earlier": 1},
        "required": {"a": [{"name": "a"}], "none": []},
        "extra": {"a": [{"name": "b"}]},
        "schemas": {"s": {"x": 1}},
        "credentials": {"db": {"password": "hunter2"}},
    });
    assert_eq!(output(&function().run(sent).await), seen);
}

#[tokio::test]
async fn what_a_guest_leaves_alone_passes_through() {
    let sent = request(guest(MIRROR, json!({})));
    let response = function().run(sent.clone()).await.response;
    assert_eq!((response.desired, response.context), (sent.desired, sent.context));
    assert_eq!((response.requirements, response.results), (None, vec![]));
    assert_eq!(response.meta.unwrap().ttl.unwrap().seconds, 60);
}

#[tokio::test]
async fn a_guests_changes_reach_the_response() {
    let changes = json!({
        "compose": {"new": {"kind": "New"}},
        "remove": ["earlier"],
        "context": {"earlier": null, "list": [1]},
        "require": {"settings": "app"},
        "finish": true,
    });
    let response = run(&function(), guest(MIRROR, changes)).await.response;

    let desired = response.desired.unwrap();
    assert_eq!(desired.resources, [("new".into(), resource(json!({"kind": "New"})))].into());
    let composite = desired.composite.unwrap();
    assert_eq!(composite.ready(), v1::Ready::True);
    assert_eq!(composite.connection_details["url"], "db://");
    assert_eq!(value(&response.context), json!({"list": [1]}));

    let requirements = response.requirements.unwrap();
    assert_eq!(requirements.resources["settings"].r#match, Some(Match::MatchName("app".into())));
    assert_eq!(requirements.schemas["bucket"].kind, "Bucket");
    let [condition] = &response.conditions[..] else { panic!("one condition") };
    assert_eq!(
        (&condition.r#type[..], condition.status()),
        ("Mirrored", v1::Status::ConditionTrue)
    );
    assert_eq!(condition.target(), v1::Target::CompositeAndClaim);
    let ttl = response.meta.unwrap().ttl.unwrap();
    assert_eq!((ttl.seconds, ttl.nanos), (1, 500_000_000));
}

#[tokio::test]
async fn every_request_has_a_fresh_instance() {
    let function = function();
    for _ in 0..3 {
        assert_eq!(output(&run(&function, guest(MIRROR, json!({}))).await)["earlierRuns"], 0);
    }
}

#[tokio::test]
async fn a_malformed_document_fails_only_a_guest_that_reads_it() {
    let function = function();
    let broken = |input| {
        let mut sent = request(input);
        sent.observed.as_mut().unwrap().composite.as_mut().unwrap().resource =
            Some("\n\x7f".into());
        sent
    };
    let reader = function.run(broken(guest(MIRROR, json!({})))).await;
    assert_mentions(fatal(&reader), &["cannot read a document in the request"]);
    assert_eq!(function.run(broken(guest(HOSTILE, json!({})))).await.response.fatal(), None);
}
