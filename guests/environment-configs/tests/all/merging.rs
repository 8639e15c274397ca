use crate::*;

/// Merges each datum at its path.
fn merge(layers: &[(&str, Value)]) -> Outcome {
    let source = |(path, _): &(&str, _)| json!({"ref": {"name": "c"}, "toFieldPath": path});
    let found: Vec<Value> = layers.iter().map(|(_, data)| config("c", data.clone())).collect();
    let answers: Vec<&[Value]> = found.chunks(1).collect();
    let sources: Value = layers.iter().map(source).collect();
    step(json!({"environmentConfigs": sources}), &answers).run(run)
}

#[test]
fn objects_merge_and_other_values_replace() {
    let outcome = merge(&[
        ("", json!({"net": {"id": 1, "dns": {"a": 1}}, "list": [1, 2], "gone": {"a": 1}})),
        ("", json!(null)),
        ("", json!({"net": {"dns": {"b\"": 2}}, "list": [3], "gone": null})),
    ]);
    let expected = json!({
        "apiVersion": "internal.crossplane.io/v1alpha1",
        "kind": "Environment",
        "net": {"id": 1, "dns": {"a": 1, "b\"": 2}},
        "list": [3],
        "gone": null,
    });
    assert_eq!(outcome.context(ENVIRONMENT), &expected);
    assert!(outcome.context(LIST).is_null());
}

#[test]
fn configs_beat_the_earlier_environment_which_beats_the_defaults() {
    let defaults = json!({"a": "default", "b": "default", "c": "default", "d": {"low": 1}});
    let spec = json!({"defaultData": defaults, "environmentConfigs": [reference("c")]});
    let outcome = step(spec, &[&[config("c", json!({"c": "config", "d": {"high": 2}}))]])
        .context(ENVIRONMENT, json!({"kind": "Mine", "b": "earlier", "c": "earlier", "d": 0}))
        .run(run);
    assert_eq!(
        outcome.context(ENVIRONMENT),
        &json!({"kind": "Mine", "a": "default", "b": "earlier", "c": "config", "d": {"low": 1, "high": 2}})
    );
}

#[test]
fn to_field_path_nests_the_data() {
    let outcome = merge(&[("a[x.io/y][1].*", json!({"k": 1}))]);
    assert_eq!(outcome.context(ENVIRONMENT)["a"], json!({"x.io/y": [null, {"*": {"k": 1}}]}));
    for path in ["[0]", "a[1025]", "a.", &["a"; 257].join(".")] {
        assert_fails(&merge(&[(path, json!({}))]), "environmentConfigs[0].toFieldPath: ");
    }
}

#[test]
fn configs_of_one_path_merge_together() {
    let outcome = merge(&[("", json!({})), ("a", json!({"k": 1})), ("", json!({"a": {"k": 2}}))]);
    assert_eq!(outcome.context(ENVIRONMENT)["a"]["k"], 1);
}

#[test]
fn the_root_takes_only_objects() {
    assert_fails(&merge(&[("", json!([1]))]), r#""c" has no object under data"#);
    let spec = json!({"environmentConfigs": [reference("c")]});
    assert_fails(&step(spec, &[&[json!({})]]).run(run), "has no object under data");
}

#[test]
fn data_under_api_version_and_kind_is_kept() {
    let data = json!({"apiVersion": "a/b/c", "kind": "Mine"});
    assert_eq!(merge(&[("", data.clone())]).context(ENVIRONMENT), &data);
    assert_eq!(merge(&[("", json!({"kind": {"a": 1}}))]).context(ENVIRONMENT)["kind"]["a"], 1);
}

#[test]
fn an_earlier_environment_that_is_no_object_is_not_replaced() {
    let spec = json!({"environmentConfigs": [reference("c")]});
    let outcome = step(spec, &[&configs(&["c"])]).context(ENVIRONMENT, json!("text")).run(run);
    assert_fails(&outcome, "is not an object");
}

#[test]
fn default_data_applies_when_no_config_is_asked_for() {
    let absent = json!({"key": "k", "valueFromFieldPath": "a", "fromFieldPathPolicy": "Optional"});
    let skipped = json!({"type": "Selector", "selector": {"matchLabels": [absent]}});
    for sources in [json!(null), json!([]), json!([skipped])] {
        let spec = json!({"defaultData": {"a": 1, "b": 1}, "environmentConfigs": sources});
        let outcome =
            step(spec, &[]).context(ENVIRONMENT, json!({"kind": "Mine", "b": 2})).run(run);
        assert_eq!(outcome.context(ENVIRONMENT), &json!({"kind": "Mine", "a": 1, "b": 2}));
        assert!(reasons(&outcome).is_empty());
    }
}

#[test]
fn the_list_holds_whole_configs_in_the_inputs_order() {
    let nested = json!({"ref": {"name": "m"}, "toFieldPath": "nested"});
    let sources = json!([reference("z"), nested, by_stage(json!({"mode": "Multiple"}))]);
    let [z, m, b, a] = ["z", "m", "b", "a"].map(|name| config(name, json!({"from": name})));
    let expected = json!([z, m, a, b]);
    let spec = json!({"environmentConfigs": sources, "listEnvironments": true});
    let outcome = step(spec, &[&[z], &[m], &[b, a]]).context(LIST, json!(["stale"])).run(run);
    assert_eq!(outcome.context(LIST), &expected);
}
