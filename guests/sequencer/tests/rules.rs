//! The guest as a whole, on a stand-in for the host.

use bulkhead_sdk::testing::{Fixture, Outcome};
use bulkhead_sdk::{Value, json};
use bulkhead_sequencer::{check, prepare, run};

fn answer(request: Value) -> Outcome {
    Fixture::from_request(request).prepare(prepare).run(run)
}

/// A request in which nothing exists yet.
fn creating(sequence: &[&str], ready: &[&str], unready: &[&str]) -> Value {
    let mut request = json!({"input": {"rules": [{"sequence": sequence}]}});
    for name in ready.iter().chain(unready) {
        request["desired"]["resources"][name]["resource"] = json!({"kind": "Widget"});
    }
    for name in ready {
        request["desired"]["resources"][name]["ready"] = "READY_TRUE".into();
    }
    request
}

/// A request in which all exists, and deletion is ordered.
fn deleting(sequence: &[&str], names: &[&str]) -> Value {
    let mut request = creating(sequence, names, &[]);
    request["input"]["enableDeletionSequencing"] = true.into();
    for name in names {
        request["observed"]["resources"][name]["resource"] =
            json!({"apiVersion": "example.org/v1", "kind": "Widget", "metadata": {"name": name}});
    }
    request
}

/// The same for `[a, b]`, with the `metadata` of each.
fn pair(a: Value, b: Value) -> Value {
    let mut request = deleting(&["a", "b"], &["a", "b"]);
    request["observed"]["resources"]["a"]["resource"]["metadata"] = a;
    request["observed"]["resources"]["b"]["resource"]["metadata"] = b;
    request
}

fn desired(request: Value) -> Vec<String> {
    let outcome = answer(request);
    assert_eq!(outcome.failure(), None);
    let resources = outcome.response()["desired"]["resources"].as_object();
    resources.into_iter().flat_map(|resources| resources.keys().cloned()).collect()
}

fn usages(request: Value) -> Vec<String> {
    desired(request).iter().filter_map(|name| name.strip_suffix("-usage")).map(Into::into).collect()
}

#[track_caller]
fn assert_fails(request: Value, start: &str) {
    let outcome = answer(request);
    assert!(outcome.failure().is_some_and(|failure| failure.starts_with(start)), "{outcome:?}");
}

#[test]
fn a_resource_waits_for_all_before_it_unless_it_exists() {
    let sequence = ["a", "b", "c"];
    assert_eq!(desired(creating(&sequence, &["a"], &["b", "c"])), ["a", "b"]);
    assert_eq!(desired(creating(&sequence, &["b"], &["a", "c"])), ["a"]);
    assert_eq!(desired(creating(&sequence, &["a"], &["c"])), ["a"]);
    let mut request = creating(&["a", "b-.*"], &[], &["a", "b-1", "b-2"]);
    request["observed"]["resources"]["b-1"]["resource"] = json!({});
    assert_eq!(desired(request), ["a", "b-1"]);
}

#[test]
fn a_pattern_is_anchored_as_a_whole_unless_it_has_an_anchor() {
    let starts = |pattern| {
        let request = creating(&[pattern, "app"], &["cache", "db"], &["app", "db-backup"]);
        desired(request).contains(&"app".to_owned())
    };
    assert!(starts("db|cache") && starts("d.") && starts("db$"));
    assert!(!starts("^db") && !starts("db.*"));
}

#[test]
fn no_resource_waits_for_itself() {
    let both = ["app-db", "app-web"];
    assert_eq!(desired(creating(&["app-db", "app-.*"], &[], &both)), ["app-db"]);
    assert_eq!(desired(creating(&["app-db", "app-.*"], &both[..1], &both[1..])), both);
    assert_eq!(desired(creating(&["app-.*", "app-web"], &[], &both)), ["app-db"]);
    assert_eq!(desired(creating(&["app-.*", "app-web"], &both[..1], &both[1..])), both);
    assert_eq!(desired(creating(&["app-.*", "app-web"], &[], &both[1..])), ["app-web"]);
    assert_eq!(desired(creating(&["app-.*", "app-.*"], &[], &both)), both);
    assert_eq!(desired(creating(&["a", "b", ".*"], &["a"], &["b", "c"])), ["a", "b"]);
}

#[test]
fn overlapping_patterns_make_no_cycle_of_usages() {
    assert!(usages(deleting(&["n-.*", "n-.*"], &["n-1", "n-2"])).is_empty());
    assert!(usages(deleting(&["a", "a"], &["a"])).is_empty());
    assert_eq!(usages(deleting(&["a", "b", ".*"], &["a", "b", "c"])), ["b-a", "c-b"]);
    assert_eq!(usages(deleting(&[".*", "a"], &["a", "b", "c"])), ["a-b", "a-c"]);
}

#[test]
fn connection_details_pass_through() {
    for sequence in [&["a", "b"][..], &[]] {
        let mut request = creating(sequence, &["a"], &["b"]);
        request["desired"]["resources"]["a"]["connectionDetails"] = json!({"key": "eA=="});
        assert_eq!(answer(request.clone()).response()["desired"], request["desired"]);
    }
}

#[test]
fn readiness_is_reset_only_when_something_is_held_back_and_needs_no_desired_xr() {
    let readiness = |ready: &[&str], unready: &[&str]| {
        let mut request = creating(&["a", "b"], ready, unready);
        request["input"]["resetCompositeReadiness"] = true.into();
        let outcome = answer(request);
        assert_eq!(outcome.failure(), None);
        outcome.response()["desired"]["composite"]["ready"].clone()
    };
    assert_eq!(readiness(&[], &["a", "b"]), "READY_FALSE");
    assert_eq!(readiness(&["a"], &["b"]), Value::Null);
}

#[test]
fn a_request_may_have_no_desired_state() {
    assert!(desired(creating(&["a", "b"], &[], &[])).is_empty());
}

#[test]
fn a_usage_is_in_its_users_namespace_and_names_the_others() {
    for (of, by, kind, own, named) in [
        (None, None, "ClusterUsage", None, None),
        (Some("one"), Some("one"), "Usage", Some("one"), None),
        (Some("one"), Some("two"), "Usage", Some("two"), Some("one")),
        (None, Some("two"), "Usage", Some("two"), Some("")),
        (Some("one"), None, "Usage", Some("one"), None),
    ] {
        let mut request =
            pair(json!({"name": "a", "namespace": of}), json!({"name": "b", "namespace": by}));
        let outcome = answer(request.clone());
        let usage = outcome.desired("b-a-usage");
        assert_eq!(usage["kind"], kind);
        assert_eq!(usage["metadata"]["namespace"].as_str(), own);
        assert_eq!(usage["spec"]["of"]["resourceRef"]["namespace"].as_str(), named);
        assert_eq!(usage["spec"]["by"]["resourceRef"], json!({"name": "b"}));

        request["input"]["usageVersion"] = "v1".into();
        if own.is_some() {
            let start = r#"input.rules[0].sequence[1]: cannot keep "a" until "b" is gone: a v1"#;
            assert_fails(request, start);
        } else {
            assert_eq!(answer(request).desired("b-a-usage")["kind"], "Usage");
        }
    }
}

#[test]
fn a_usage_has_a_valid_name() {
    let name = |of: &str, by: &str| {
        let outcome = answer(pair(json!({"name": of}), json!({"name": by})));
        outcome.desired("b-a-usage")["metadata"]["name"].as_str().unwrap().to_owned()
    };
    assert_eq!(name("a", "b"), "widget-b-widget-a-33c3a7-dependency");
    let long = "b".repeat(37);
    assert_eq!(name("a", &format!("{long}.tail")), format!("widget-{long}--456d1d-dependency"));
    assert!(name("system:reader", "b.c").starts_with("widget-b.c-widget-system-reader-"));
    assert_ne!(name("a:b", "c"), name("a-b", "c"));

    let label = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
    let subdomain = bulkhead_go::regexp::compile(&format!(r"^{label}(\.{label})*$")).unwrap();
    for length in 0..50 {
        for odd in [".", "..", "-.", ".-", ":", "é", "_", "A"] {
            let name = name("a", &format!("{}{odd}x", "b".repeat(length)));
            assert!(name.len() <= 63 && subdomain.is_match(&name), "{name}");
        }
    }
}

#[test]
fn a_usage_replaces_no_other_resource() {
    let start = "input.rules[0].sequence[1]: cannot keep";
    assert_fails(deleting(&["a", "b"], &["a", "b", "b-a-usage"]), start);
    // Both pairs would be a-b-c-usage.
    assert_fails(deleting(&["c|b-c", "a|a-b"], &["a", "a-b", "b-c", "c"]), start);

    let mut twins = deleting(&["a", "b|c"], &["a", "b", "c"]);
    twins["observed"]["resources"]["c"]["resource"] =
        json!({"apiVersion": "other.org/v1", "kind": "Widget", "metadata": {"name": "b"}});
    assert_fails(twins, start);
}

#[test]
fn the_same_usage_may_come_from_two_rules_or_two_steps() {
    let mut request = deleting(&["a", "b"], &["a", "b"]);
    request["input"]["rules"] = json!([{"sequence": ["a", "b"]}, {"sequence": ["a", "b"]}]);
    request["desired"] = answer(request.clone()).response()["desired"].clone();
    assert_eq!(usages(request), ["b-a"]);
}

#[test]
fn a_false_condition_delays_nothing_and_still_orders_deletion() {
    let when = |mut request: Value, value: Value| {
        request["input"]["rules"][0]["condition"] = "context.on".into();
        request["context"]["on"] = value;
        request
    };
    let waiting = creating(&["a", "b"], &[], &["a", "b"]);
    assert_eq!(desired(when(waiting.clone(), true.into())), ["a"]);
    assert_eq!(desired(when(waiting.clone(), false.into())), ["a", "b"]);
    assert_eq!(usages(when(deleting(&["a", "b"], &["a", "b"]), false.into())), ["b-a"]);
    let outcome = answer(when(waiting, "hunter2".into()));
    let failure = outcome.failure().unwrap();
    assert!(failure.starts_with("input.rules[0].condition: expected"), "{failure}");
    assert!(!failure.contains("hunter2"));
}

#[test]
fn a_bad_pattern_is_fatal_by_its_place() {
    let start = "input.rules[0].sequence[0]: invalid regular expression";
    assert_fails(creating(&["a(", "b"], &[], &["b"]), start);
    assert_fails(deleting(&["a(", "b"], &[]), start);
}

#[test]
fn check_finds_the_mistakes_of_each_rule() {
    let input = json!({
        "cacheTTL": "1d",
        "enableDeletionSequencing": true,
        "usageVersion": "V1",
        "rules": [
            {"sequence": ["a", "b(", "a"]},
            {"sequence": ["c-.*", "d("], "createOnly": true, "condition": "1"},
            {"createOnly": true, "deleteOnly": true},
        ],
    });
    let found = Fixture::new().input(input).prepare(prepare).check(check);
    found.assert_finds(
        &[
            "input.cacheTTL",
            "input.rules[0].sequence[1]",
            "input.rules[1].condition",
            "input.rules[2].deleteOnly",
        ],
        &["input.rules[0].sequence[2]", "input.rules[1].sequence[1]", "input.usageVersion"],
    );
    assert_eq!(found.makes, Some(vec!["*-usage".into()]));
    assert_eq!(found.needs, ["a"]);
}
