use crate::*;

/// Pinned: another name would make every XR select afresh after an upgrade.
const RECORD: &str = "environment-selection-d49a01c58c794edf";

fn first_two() -> Value {
    by_stage(json!({"mode": "Multiple", "maxMatch": 2}))
}

fn keeping(sources: Value, answers: &[&[Value]]) -> Fixture {
    step(spec_that_keeps(sources), answers)
}

fn spec_that_keeps(sources: Value) -> Value {
    let policy = json!({"resolve": "IfNotPresent"});
    json!({"environmentConfigs": sources, "policy": policy, "listEnvironments": true})
}

fn reconcile(found: &[&str]) -> Fixture {
    keeping(json!([first_two()]), &[&configs(found)])
}

fn record_of(found: &[&str]) -> Value {
    reconcile(found).run(run).desired(RECORD).clone()
}

#[test]
fn the_record_is_a_ready_environment_config() {
    let outcome = reconcile(&["n", "m"]).run(run);
    let body = json!({
        "apiVersion": "apiextensions.crossplane.io/v1beta1",
        "kind": "EnvironmentConfig",
        "metadata": {"labels": {"bulkhead.fn.crossplane.io/environment-selection": "true"}},
        "data": {"selector-0": r#"{"labels":{"stage":"prod"},"names":["m","n"]}"#},
    });
    assert_eq!(
        outcome.response()["desired"]["resources"],
        json!({RECORD: {"ready": "READY_TRUE", "resource": body}})
    );
}

#[test]
fn a_namespaced_composite_gets_a_config_map() {
    let composite = json!({"metadata": {"namespace": "shop"}, "spec": {"stage": "prod"}});
    let outcome = reconcile(&["m"]).composite(composite).run(run);
    assert_eq!(outcome.desired(RECORD)["apiVersion"], "v1");
    assert_eq!(outcome.desired(RECORD)["kind"], "ConfigMap");
}

#[test]
fn the_first_selection_stays_until_the_record_is_deleted() {
    let record = record_of(&["m", "n"]);
    let later = reconcile(&["a", "m", "n"]);
    let kept = later.clone().observed(RECORD, record.clone()).run(run);
    assert_eq!(listed(&kept), ["m", "n"]);
    assert_eq!(kept.desired(RECORD), &record);
    assert_eq!(listed(&later.run(run)), ["a", "m"]);
}

#[test]
fn changed_selectors_or_label_values_select_afresh() {
    let record = record_of(&["m", "n"]);
    let found = configs(&["a", "m", "n"]);
    let edited = keeping(json!([by_stage(json!({"mode": "Multiple"}))]), &[&found]);
    let outcome = edited.observed(RECORD, record.clone()).run(run);
    assert_eq!(listed(&outcome), ["a", "m", "n"]);
    assert!(outcome.desired(RECORD).is_null());

    let moved = step_for(
        json!({"spec": {"stage": "dev"}}),
        spec_that_keeps(json!([first_two()])),
        &[&configs(&["dev"])],
    );
    assert_eq!(listed(&moved.observed(RECORD, record).run(run)), ["dev"]);
}

#[test]
fn adding_a_reference_keeps_the_selection() {
    let answers: [&[Value]; 2] = [&configs(&["base"]), &configs(&["a", "m"])];
    let extended = keeping(json!([reference("base"), first_two()]), &answers);
    assert_eq!(listed(&extended.observed(RECORD, record_of(&["m"])).run(run)), ["base", "m"]);
}

#[test]
fn an_empty_selection_is_made_again() {
    assert_eq!(listed(&reconcile(&["m"]).observed(RECORD, record_of(&[])).run(run)), ["m"]);
}

#[test]
fn a_selection_cut_below_min_match_is_kept() {
    let source = by_stage(json!({"mode": "Multiple", "minMatch": 2, "maxMatch": 1}));
    let first = keeping(json!([source]), &[&configs(&["m", "n"])]).run(run);
    let desired = first.response()["desired"]["resources"].as_object().unwrap();
    let (name, record) = desired.iter().next().unwrap();
    let later = keeping(json!([source]), &[&configs(&["a", "m", "n"])]);
    assert_eq!(listed(&later.observed(name, record["resource"].clone()).run(run)), ["m"]);
}

#[test]
fn an_edited_record_cannot_reach_beyond_the_selector() {
    for (names, fault) in [
        (json!(["admin"]), r#"names "admin", which the selector does not match"#),
        (json!(["m", "m"]), r#"repeats "m""#),
        (json!(["a", "m", "n"]), "more or fewer configs"),
        (json!("m"), "has a malformed selector-0"),
    ] {
        let entry = json!({"labels": {"stage": "prod"}, "names": names}).to_string();
        let record = config("shop-x7k2p", json!({"selector-0": entry}));
        let outcome = reconcile(&["a", "m", "n"]).observed(RECORD, record).run(run);
        assert_fails(&outcome, fault);
        assert_fails(&outcome, r#"recorded in EnvironmentConfig "shop-x7k2p""#);
    }
}

#[test]
fn no_selector_selects_a_record() {
    let spec = json!({"environmentConfigs": [by_stage(json!({}))], "listEnvironments": true});
    let outcome = step(spec, &[&[record_of(&["m"]), config("m", json!({}))]]).run(run);
    assert_eq!(listed(&outcome), ["m"]);
    assert!(outcome.response()["desired"].is_null());
}
