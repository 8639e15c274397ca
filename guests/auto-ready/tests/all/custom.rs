//! CEL health checks, on a stand-in for the host.

use bulkhead_auto_ready::{prepare, run};
use bulkhead_sdk::testing::{Fixture, Outcome};
use bulkhead_sdk::{Value, json};

const KEY: &str = "example.org_v1_Queue";

/// One resource, whose `Ready` condition is true.
fn queue(input: Value) -> Fixture {
    let status = json!({"depth": 3, "conditions": [{"type": "Ready", "status": "True"}]});
    let object = json!({"apiVersion": "example.org/v1", "kind": "Queue", "status": status});
    Fixture::new().observed("it", object).desired("it", json!({})).input(input).prepare(prepare)
}

fn checked_by(check: &str) -> Outcome {
    queue(json!({"celHealthCheckCustomization": {KEY: check}})).run(run)
}

fn readiness(outcome: &Outcome) -> &Value {
    assert_eq!(outcome.failure(), None);
    &outcome.response()["desired"]["resources"]["it"]["ready"]
}

#[test]
fn a_check_decides_either_way() {
    assert_eq!(readiness(&checked_by("object.status.depth == 3")), "READY_TRUE");
    assert_eq!(readiness(&checked_by("object.status.depth < 3")), "READY_FALSE");
}

#[test]
fn a_check_that_fails_warns_and_leaves_the_resource_to_the_others() {
    for (check, cause) in [
        ("object.status.size == 1", "line 1, column 15: no such key: \"size\""),
        ("object.status.depth", "must be a bool"),
        ("observed == null", "unknown variable"),
        ("", "expected a value"),
    ] {
        let outcome = checked_by(check);
        assert_eq!(readiness(&outcome), "READY_TRUE");
        let [warning] = outcome.warnings()[..] else { panic!("{outcome:?}") };
        assert!([KEY, "\"it\"", cause].iter().all(|part| warning.contains(part)), "{warning}");
    }
}

#[test]
fn a_check_for_another_kind_is_silent_even_if_broken() {
    let outcome = queue(json!({"celHealthCheckCustomization": {"_v1_Queue": "("}})).run(run);
    assert_eq!(readiness(&outcome), "READY_TRUE");
    assert!(outcome.warnings().is_empty());
}

#[test]
fn an_earlier_decision_stands_and_the_core_group_is_empty() {
    let secret = json!({"resource": {"apiVersion": "v1", "kind": "Secret"}});
    let request = json!({
        "input": {"celHealthCheckCustomization": {"_v1_Secret": "has(object.data)"}},
        "observed": {"resources": {"it": secret, "held": secret}},
        "desired": {"resources": {"it": secret, "held": {"resource": {}, "ready": "READY_TRUE"}}},
    });
    let outcome = Fixture::from_request(request).prepare(prepare).run(run);
    assert_eq!(readiness(&outcome), "READY_FALSE");
    assert_eq!(outcome.response()["desired"]["resources"]["held"]["ready"], "READY_TRUE");
}

#[test]
fn checks_come_from_a_path_into_the_context() {
    let is_found = |path: &str| {
        let checks = json!({"checks": {KEY: "false"}, "list": [{KEY: "false"}], "odd": {KEY: 1}});
        let fixture = queue(json!({"celHealthCheckCustomizationFrom": path}));
        let outcome = fixture.context("a.io/b", checks.clone()).context("c", checks).run(run);
        assert!(outcome.warnings().is_empty());
        readiness(&outcome) == "READY_FALSE"
    };
    for path in ["[a.io/b].checks", "[a.io/b][checks]", "c.checks", ".c..checks]", "[c.checks"] {
        assert!(is_found(path), "{path}");
    }
    for path in ["a.io/b.checks", "['c'].checks", "c.list[0]", "c.odd", "c.none", ""] {
        assert!(!is_found(path), "{path}");
    }
}

#[test]
fn an_inline_check_wins_over_the_context() {
    for path in ["checks", "missing"] {
        let input = json!({
            "celHealthCheckCustomization": {KEY: "false"},
            "celHealthCheckCustomizationFrom": path,
        });
        let outcome = queue(input).context("checks", json!({KEY: "true"})).run(run);
        assert_eq!(readiness(&outcome), "READY_FALSE");
    }
}
