//! Resources that exist, and those of earlier steps.

use crate::*;

fn queue() -> Value {
    json!({"apiVersion": "a.io/v1", "kind": "Queue", "spec": {"size": 1}})
}

fn without_base(name: &str) -> Value {
    json!({"resources": [{"name": name, "patches": [{"fromFieldPath": "spec.region"}]}]})
}

#[test]
fn a_resource_that_exists_keeps_its_name_and_namespace() {
    let input = bucket(json!({"base": {"metadata": {"name": "new", "namespace": "new"}}}));
    let outcome = step(input, json!({})).observed("bucket", existing(json!({}))).run(run);
    assert_eq!(outcome.desired("bucket")["metadata"], json!({"name": "b-1"}));
}

#[test]
fn the_work_of_earlier_steps_passes_through() {
    let mut request = request(bucket(json!({})), json!({}));
    request["desired"] = json!({
        "composite": {"resource": {"status": {"a": 1}}},
        "resources": {"queue": {"resource": queue(), "ready": "READY_TRUE"}},
    });
    let outcome = Fixture::from_request(request).context("key", json!(2)).prepare(prepare).run(run);
    assert_eq!(*outcome.desired("queue"), queue());
    assert!(is_ready(&outcome, "queue"));
    assert_eq!(outcome.desired_composite()["status"], json!({"a": 1}));
    assert_eq!(*outcome.context("key"), 2);
    assert_eq!(outcome.warnings(), [""; 0]);
}

#[test]
fn a_template_with_no_base_patches_an_earlier_resource_and_one_with_a_base_replaces_it() {
    let spec = json!({"region": "eu"});
    let outcome = step(without_base("queue"), spec.clone()).desired("queue", queue()).run(run);
    assert_eq!(outcome.desired("queue")["spec"], json!({"region": "eu", "size": 1}));
    let outcome = step(bucket(json!({})), spec).desired("bucket", queue()).run(run);
    assert_eq!(*outcome.desired("bucket"), json!({"apiVersion": "a.io/v1", "kind": "Bucket"}));
}

#[test]
fn with_no_base_and_no_earlier_resource_the_error_lists_those_that_were_made() {
    let after_two = |name| {
        step(without_base(name), json!({}))
            .desired("queue", queue())
            .desired("topic", queue())
            .run(run)
    };
    assert_eq!(
        after_two("qeue").failure().unwrap(),
        "input.resources[0]: \"qeue\" has no base, and no earlier step made it \
         (they made queue, topic); did you mean \"queue\"?"
    );
    assert_fails(&after_two("db"), "(they made queue, topic); add a base");
    assert_fails(&step(without_base("db"), json!({})).run(run), "(they made nothing)");
}

#[test]
fn a_repeated_name_patches_the_first_template_but_never_replaces_it() {
    let twice = |second: Value| {
        let first = json!({"name": "queue", "base": queue()});
        step(json!({"resources": [first, second]}), json!({"region": "eu"})).run(run)
    };
    let outcome = twice(without_base("queue")["resources"][0].take());
    assert_eq!(outcome.desired("queue")["spec"], json!({"region": "eu", "size": 1}));
    assert_eq!(outcome.warnings(), [""; 0]);
    let outcome = twice(json!({"name": "queue", "base": {"kind": "Topic"}}));
    assert_fails(
        &outcome,
        r#"resources[1]: an earlier entry makes a different resource named "queue""#,
    );
    assert_eq!(*twice(json!({"name": "queue", "base": queue()})).desired("queue"), queue());
}

#[test]
fn earlier_readiness_and_connection_details_are_kept() {
    let mut request = request(without_base("queue"), json!({}));
    request["desired"] = json!({
        "composite": {"ready": "READY_TRUE"},
        "resources": {
            "queue": {"resource": queue(), "ready": "READY_TRUE", "connectionDetails": {"a": "YQ=="}},
        },
    });
    let earlier = request["desired"]["resources"].clone();
    let outcome = Fixture::from_request(request).prepare(prepare).run(run);
    let desired = &outcome.response()["desired"];
    assert_eq!(desired["resources"], earlier);
    assert_eq!(desired["composite"]["ready"], "READY_TRUE");
    assert_eq!(outcome.warnings(), [""; 0]);
}

#[test]
fn the_last_entry_of_a_name_decides_whether_this_step_makes_it_ready() {
    let first = json!({"name": "queue", "base": queue(), "readinessChecks": [{"type": "None"}]});
    let input = json!({"resources": [first, {"name": "queue"}]});
    assert!(!is_ready(&step(input, json!({})).observed("queue", queue()).run(run), "queue"));
}

#[test]
fn ttl_says_how_long_the_answer_stays_good() {
    let with_ttl = |ttl: &str| {
        let mut input = bucket(json!({}));
        input["ttl"] = ttl.into();
        step(input, json!({})).run(run)
    };
    assert_eq!(with_ttl("1m30s").response()["meta"]["ttl"], "90s");
    assert_fails(&with_ttl("1d"), r#"input.ttl: "1d" is not a duration"#);
}
