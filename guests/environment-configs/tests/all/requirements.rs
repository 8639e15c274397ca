use crate::*;

fn ask(matchers: Value) -> Outcome {
    let source = json!({"type": "Selector", "selector": {"matchLabels": matchers}});
    step(json!({"environmentConfigs": [source]}), &[]).run(run)
}

fn labels(outcome: &Outcome) -> &Value {
    &outcome.response()["requirements"]["resources"]["environment-config-0"]["matchLabels"]["labels"]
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
    assert_eq!(labels(&outcome), &json!({"team": "late", "zone": "b"}));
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
fn an_unusable_optional_label_is_left_out_with_a_warning() {
    for path in ["spec.size", "spec["] {
        let outcome = ask(json!([optional(path)]));
        assert!(outcome.response()["requirements"].is_null());
        assert_eq!(reasons(&outcome), ["BulkheadLabelIgnored"]);
    }
}

#[test]
fn unknown_types_are_skipped_with_a_warning() {
    let outcome = ask(json!([{"key": "k", "type": "value", "value": "v"}]));
    assert_eq!(reasons(&outcome), ["BulkheadInputIgnored"]);

    let outcome =
        step(json!({"environmentConfigs": [{"type": "Ref"}, reference("a")]}), &[]).run(run);
    let asked = outcome.response()["requirements"]["resources"].as_object().unwrap();
    assert_eq!(asked.keys().collect::<Vec<_>>(), ["environment-config-1"]);
    assert_eq!(reasons(&outcome), ["BulkheadInputIgnored"]);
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
    let mut request = json!({
        "input": {"spec": {"environmentConfigs": [reference("base")]}},
        "extraResources": {"environment-config-0": {"items": [{"resource": {"data": {"a": 1}}}]}},
    });
    let old = Fixture::from_request(request.clone()).prepare(prepare).run(run);
    let asked = &old.response()["requirements"];
    assert_eq!(asked["extraResources"]["environment-config-0"]["matchName"], "base");
    assert_eq!(asked["extraResources"], asked["resources"]);
    assert_eq!(old.context(ENVIRONMENT)["a"], 1);

    request["meta"] = json!({"capabilities": ["CAPABILITY_CAPABILITIES"]});
    let new = Fixture::from_request(request).prepare(prepare).run(run);
    assert_eq!(new.response()["requirements"], json!({"resources": asked["resources"]}));
    assert!(new.context(ENVIRONMENT).is_null());
}
