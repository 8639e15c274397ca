use crate::*;

fn ask(matchers: Value) -> Outcome {
    let source = json!({"type": "Selector", "selector": {"matchLabels": matchers}});
    step(json!({"environmentConfigs": [source]}), &[]).run(run)
}

fn labels(outcome: &Outcome) -> Value {
    requirements(outcome).values().next().unwrap()["matchLabels"]["labels"].clone()
}

fn optional(path: &str) -> Value {
    json!({"key": "k", "valueFromFieldPath": path, "fromFieldPathPolicy": "Optional"})
}

#[test]
fn labels_come_from_values_and_from_the_composite() {
    let outcome = ask(json!([
        {"key": "team", "type": "Value", "value": "early"},
        {"key": "team", "type": "Value", "value": "late"},
        {"key": "zone", "valueFromFieldPath": "spec.zones[1]"},
        optional("spec.missing.deeper"),
    ]));
    assert_eq!(labels(&outcome), json!({"team": "late", "zone": "b"}));
    assert!(outcome.context(ENVIRONMENT).is_null());
    assert!(reasons(&outcome).is_empty());
}

#[test]
fn a_required_label_must_be_a_string() {
    for (path, problem) in [
        ("spec.tier", "matchLabels[0].valueFromFieldPath: the composite resource has no spec.tier"),
        ("spec.size", "is not a string"),
        ("spec.zones.0", "not an object"),
        ("spec[0]", "not a list"),
        ("spec..stage", "not a field path"),
    ] {
        assert_fails(&ask(json!([{"key": "k", "valueFromFieldPath": path}])), problem);
    }
}

#[test]
fn optional_excuses_only_absence() {
    for (path, problem) in [
        ("spec.size", "is not a string"),
        ("spec.zones", "is not a string"),
        ("spec.stage.name", "not an object"),
        ("spec[", "not a field path"),
    ] {
        assert_fails(&ask(json!([optional(path)])), problem);
    }
    let outcome = ask(json!([optional("spec.tier")]));
    assert_eq!(outcome.failure(), None);
    assert!(requirements(&outcome).is_empty());
}

#[test]
fn unknown_words_fail_with_the_nearest_valid_one() {
    let outcome = ask(json!([{"key": "k", "type": "value", "value": "v"}]));
    assert_fails(&outcome, r#"matchLabels[0].type: unknown value "value"; did you mean "Value"?"#);
    for (source, problem) in [
        (json!({"type": "Ref"}), r#"[0].type: unknown value "Ref"; did you mean "Reference"?"#),
        (by_stage(json!({"mode": "All"})), r#"mode: unknown value "All"; use one of: Single,"#),
        (by_stage(json!({"mode": "Multiple", "sortByFieldPath": "a["})), "not a field path"),
    ] {
        assert_fails(&step(json!({"environmentConfigs": [source]}), &[]).run(run), problem);
    }
}

#[test]
fn the_input_may_set_the_ttl() {
    let answer = |input| Fixture::new().prepare(prepare).input(input).run(run);
    for input in [json!({"ttl": "1m30s"}), json!({"spec": {"ttl": "1m30s"}})] {
        assert_eq!(answer(input).response()["meta"]["ttl"], "90s");
    }
    assert_fails(&answer(json!({"ttl": "soon"})), r#"input.ttl: "soon" is not a duration"#);
    assert_fails(&answer(json!({"ttl": "1s", "spec": {"ttl": "2s"}})), "keep one");
}

#[test]
fn incomplete_and_misspelt_input_is_refused() {
    for (source, problem) in [
        (json!({"selector": {}}), "environmentConfigs[0]: type Reference needs the field ref"),
        (json!({"type": "Selector"}), "needs the field selector"),
        (json!({"toFieldpath": "a"}), r#"did you mean "toFieldPath"?"#),
    ] {
        assert_fails(&step(json!({"environmentConfigs": [source]}), &[]).run(run), problem);
    }
    assert_fails(&ask(json!([{"key": "k", "type": "Value"}])), "needs the field value");
    assert_fails(&ask(json!([{"key": "k"}])), "needs the field valueFromFieldPath");
}

#[test]
fn only_a_crossplane_without_capabilities_gets_the_older_channel() {
    let first = step(json!({"environmentConfigs": [reference("base")]}), &[]).run(run);
    let name = requirements(&first).keys().next().unwrap().clone();
    let mut request = json!({
        "input": {"spec": {"environmentConfigs": [reference("base")]}},
        "extraResources": {&name: {"items": [{"resource": {"data": {"a": 1}}}]}},
    });
    let old = Fixture::from_request(request.clone()).prepare(prepare).run(run);
    let asked = &old.response()["requirements"];
    assert_eq!(asked["extraResources"][&name]["matchName"], "base");
    assert_eq!(asked["extraResources"], asked["resources"]);
    assert_eq!(old.context(ENVIRONMENT)["a"], 1);

    request["meta"] = json!({"capabilities": ["CAPABILITY_CAPABILITIES"]});
    let new = Fixture::from_request(request).prepare(prepare).run(run);
    assert_eq!(new.response()["requirements"], json!({"resources": asked["resources"]}));
    assert!(new.context(ENVIRONMENT).is_null());
}
