//! Guests under a model of Crossplane that opens each step with the last reconcile's requirements.

use bulkhead_proto::v1::resource_selector::Match;
use bulkhead_proto::v1::{self, RunFunctionResponse};
use serde_json::json;

use super::*;
use crate::requirements_loop::{fetch, object, settle, value};
use crate::state::fatal;

type Guest = fn(&str, &RunFunctionRequest) -> RunFunctionResponse;

fn asking(pairs: &[(&str, &str)]) -> RunFunctionResponse {
    let selector = |wanted: &str| ResourceSelector {
        r#match: Some(Match::MatchName(wanted.into())),
        ..Default::default()
    };
    let resources = pairs.iter().map(|(name, wanted)| (name.to_string(), selector(wanted)));
    let requirements = Requirements { resources: resources.collect(), ..Default::default() };
    RunFunctionResponse { requirements: Some(requirements), ..Default::default() }
}

/// The name of the resource that was found, which is "" for none.
fn found(request: &RunFunctionRequest, name: &str) -> Option<String> {
    let item = request.required_resources.get(name)?.items.first();
    let name_of = |item: &v1::Resource| value(&item.resource)["metadata"]["name"].clone();
    Some(item.map(name_of).unwrap_or_default().as_str().unwrap_or_default().to_owned())
}

/// Adds the name of its stage's config to the context.
fn merger(stage: &str, request: &RunFunctionRequest) -> RunFunctionResponse {
    let mut context = value(&request.context);
    if let Some(name) = found(request, "config") {
        context[name] = true.into();
    }
    RunFunctionResponse { context: object(&context), ..asking(&[("config", stage)]) }
}

/// Fails, and so asks for nothing, unless it is shown its stage's config.
fn asserter(stage: &str, request: &RunFunctionRequest) -> RunFunctionResponse {
    if found(request, "config").is_some_and(|name| name != stage) {
        return RunFunctionResponse {
            results: vec![fatal("no config".into())],
            ..Default::default()
        };
    }
    merger(stage, request)
}

/// Asks for a second config once it has the first, and fails unless both are its stage's.
fn two_levels(stage: &str, request: &RunFunctionRequest) -> RunFunctionResponse {
    let mut response = asserter(stage, request);
    if response.results.is_empty() && found(request, "config").is_some() {
        response.requirements = asking(&[("config", stage), ("more", stage)]).requirements;
        if found(request, "more").is_some_and(|name| name != stage) {
            response = RunFunctionResponse { results: vec![fatal("no more".into())], ..response };
        }
    }
    response
}

/// As `asserter`, and also asks for a config by the older field.
fn with_extra(stage: &str, request: &RunFunctionRequest) -> RunFunctionResponse {
    let mut response = asserter(stage, request);
    if found(request, "old").is_some_and(|name| name != "new") && stage != "missing" {
        response = RunFunctionResponse { results: vec![fatal("old".into())], ..Default::default() };
    }
    if let Some(asked) = &mut response.requirements {
        asked.extra_resources = asking(&[("old", "new")]).requirements.unwrap().resources;
    }
    response
}

/// Asks for a second config once it has the first, and adds that one's name to the context.
fn second_merger(stage: &str, request: &RunFunctionRequest) -> RunFunctionResponse {
    let mut response = merger(stage, request);
    response.requirements = match found(request, "first") {
        Some(_) => asking(&[("first", stage), ("config", stage)]).requirements,
        None => {
            return RunFunctionResponse {
                context: request.context.clone(),
                ..asking(&[("first", stage)])
            };
        }
    };
    response
}

/// Fails on its second config, which does not exist.
fn fails_late(stage: &str, request: &RunFunctionRequest) -> RunFunctionResponse {
    match (found(request, "first"), found(request, "config")) {
        (None, _) => asking(&[("first", stage)]),
        (Some(_), None) => asking(&[("first", stage), ("config", "missing")]),
        (Some(_), Some(_)) => asserter("wanted", request),
    }
}

/// Asks for three configs in turn under one name, and notes each in the context.
fn pager(_: &str, request: &RunFunctionRequest) -> RunFunctionResponse {
    let next = match found(request, "config").as_deref() {
        None => "a",
        Some("a") => "b",
        Some(_) => "c",
    };
    merger(next, request)
}

async fn reconcile(guest: Guest, stage: &str, last: &RunFunctionResponse) -> RunFunctionResponse {
    let capabilities = vec![v1::Capability::RequiredResources.into()];
    let request = RunFunctionRequest {
        meta: Some(v1::RequestMeta { capabilities, ..Default::default() }),
        required_resources: fetch(&last.requirements),
        ..Default::default()
    };
    let run_guest =
        |request| async move { Answer { response: guest(stage, &request), ..Default::default() } };
    settle(request, async |request| run(request, run_guest).await.response).await.0
}

#[tokio::test]
async fn after_an_edit_the_result_is_that_of_a_first_reconcile() {
    for guest in [merger, asserter, two_levels, second_merger, with_extra] as [Guest; 5] {
        let before = reconcile(guest, "dev", &Default::default()).await;
        let after = reconcile(guest, "prod", &before).await;
        assert_eq!(after, reconcile(guest, "prod", &Default::default()).await);
        assert_eq!(value(&after.context), json!({"prod": true}));
    }
}

#[tokio::test]
async fn an_old_selector_that_finds_nothing_does_not_fail_the_step() {
    let fresh = reconcile(asserter, "prod", &Default::default()).await;
    assert_eq!(reconcile(asserter, "prod", &asking(&[("config", "missing")])).await, fresh);
    let beside_another = asking(&[("config", "missing"), ("declared", "other")]);
    assert_eq!(reconcile(asserter, "prod", &beside_another).await, fresh);
}

#[tokio::test]
async fn an_old_answer_to_the_older_field_neither_fails_a_step_nor_hides_a_failure() {
    let last = asking(&[("old", "stale")]);
    let fresh = reconcile(with_extra, "prod", &Default::default()).await;
    assert_eq!(reconcile(with_extra, "prod", &last).await, fresh);
    assert_eq!(reconcile(with_extra, "missing", &last).await.fatal().unwrap().message, "no config");
}

#[tokio::test]
async fn a_failure_on_the_present_selector_is_reported() {
    for last in [Default::default(), asking(&[("config", "missing")]), asking(&[("config", "dev")])]
    {
        for guest in [asserter, two_levels, fails_late] as [Guest; 3] {
            assert_eq!(
                reconcile(guest, "missing", &last).await.fatal().unwrap().message,
                "no config"
            );
        }
    }
}

#[tokio::test]
async fn a_guest_may_ask_several_things_in_turn_under_one_name() {
    let response = reconcile(pager, "", &Default::default()).await;
    assert_eq!(value(&response.context), json!({"a": true, "b": true, "c": true}));
}

#[test]
fn only_what_a_selector_cannot_find_is_a_misfit() {
    let metadata = json!({"name": "a", "namespace": "team", "labels": {"stage": "dev"}});
    let resource = object(&json!({"kind": "ConfigMap", "metadata": metadata}));
    let answer = v1::Resources { items: vec![v1::Resource { resource, ..Default::default() }] };
    let name = |name: &str| Some(Match::MatchName(name.into()));
    let label = |key: &str, value: &str| {
        Some(Match::MatchLabels(v1::MatchLabels { labels: [(key.into(), value.into())].into() }))
    };
    for (kind, namespace, r#match, expected) in [
        ("ConfigMap", Some("team"), name("a"), Fit::Yes),
        ("ConfigMap", Some("team"), name("b"), Fit::No),
        ("ConfigMap", Some("other"), name("a"), Fit::No),
        ("Secret", Some("team"), name("a"), Fit::No),
        ("ConfigMapList", Some(""), None, Fit::Maybe),
        ("ConfigMap", None, label("stage", "dev"), Fit::Maybe),
        ("ConfigMap", None, label("stage", "prod"), Fit::No),
        ("ConfigMap", None, label("tier", ""), Fit::No),
    ] {
        let namespace = namespace.map(String::from);
        let selector =
            ResourceSelector { kind: kind.into(), namespace, r#match, ..Default::default() };
        assert_eq!(fit::of(&answer, &selector), expected, "{selector:?}");
    }
}
