//! `readinessChecks`.

use crate::*;

fn check(checks: &[Value], status: Value) -> Outcome {
    let input = bucket(json!({"readinessChecks": checks}));
    step(input, json!({})).observed("bucket", existing(status)).run(run)
}

#[track_caller]
fn passes(checks: &[Value], status: Value) -> bool {
    let outcome = check(checks, status);
    assert_eq!(outcome.warnings(), [""; 0]);
    is_ready(&outcome, "bucket")
}

fn field(r#type: &str) -> Value {
    json!({"type": r#type, "fieldPath": "status.a", "matchString": "up", "matchInteger": 1})
}

fn conditions(r#type: &str, status: &str) -> Value {
    json!({"conditions": [{"type": r#type, "status": status}]})
}

#[test]
fn with_no_checks_the_ready_condition_decides() {
    assert!(passes(&[], conditions("Ready", "True")));
    assert!(!passes(&[], conditions("Ready", "False")));
    assert!(!passes(&[], conditions("Synced", "True")));
}

#[test]
fn a_malformed_condition_hides_the_others() {
    for (time, ready) in [("2026-01-01T00:00:00Z", true), ("yesterday", false)] {
        let synced = json!({"type": "Synced", "lastTransitionTime": time});
        let status = json!({"conditions": [{"type": "Ready", "status": "True"}, synced]});
        assert_eq!(passes(&[], status), ready);
    }
}

#[test]
fn none_passes_once_the_resource_exists() {
    let none = [json!({"type": "None"})];
    assert!(passes(&none, json!({})));
    let outcome = step(bucket(json!({"readinessChecks": none})), json!({})).run(run);
    assert!(!is_ready(&outcome, "bucket"));
}

#[test]
fn a_field_is_compared_and_may_be_missing() {
    for (r#type, value, ready) in [
        ("NonEmpty", json!("x"), true),
        ("NonEmpty", json!(""), true),
        ("MatchString", json!("up"), true),
        ("MatchString", json!("down"), false),
        ("MatchInteger", json!(1), true),
        ("MatchInteger", json!(2), false),
        ("MatchTrue", json!(true), true),
        ("MatchTrue", json!(false), false),
        ("MatchFalse", json!(false), true),
        ("MatchFalse", json!(true), false),
    ] {
        assert_eq!(passes(&[field(r#type)], json!({"a": value})), ready, "{type} of {value}");
        assert!(!passes(&[field(r#type)], json!({})));
    }
}

#[test]
fn a_field_of_the_wrong_type_is_a_warning() {
    for (r#type, cause) in [
        ("MatchString", "readinessChecks[0]: status.a is a number, not a string"),
        ("MatchTrue", "status.a is a number, not a boolean"),
    ] {
        let outcome = check(&[field(r#type)], json!({"a": 1}));
        assert!(!is_ready(&outcome, "bucket"));
        assert_warns(&outcome, cause);
    }
    for value in [json!("1"), json!(1.5)] {
        assert_warns(&check(&[field("MatchInteger")], json!({"a": value})), "not a 64-bit integer");
    }
}

#[test]
fn a_condition_that_is_not_there_is_unknown() {
    let synced = |status| {
        [json!({"type": "MatchCondition", "matchCondition": {"type": "Synced", "status": status}})]
    };
    assert!(passes(&synced("False"), conditions("Synced", "False")));
    assert!(!passes(&synced("True"), conditions("Synced", "False")));
    assert!(passes(&synced("Unknown"), conditions("Ready", "True")));
}

#[test]
fn match_condition_defaults_to_ready() {
    assert!(passes(&[json!({"type": "MatchCondition"})], conditions("Ready", "True")));
}

#[test]
fn every_check_must_pass() {
    assert!(passes(&[field("NonEmpty"), field("MatchTrue")], json!({"a": true})));
    assert!(!passes(&[field("NonEmpty"), field("MatchFalse")], json!({"a": true})));
}
