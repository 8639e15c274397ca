//! Mistakes in the input.

use crate::*;

#[track_caller]
fn assert_refused(input: Value, message: &str) {
    assert_fails(&step(input, json!({})).run(run), message);
}

#[test]
fn an_input_needs_work_names_and_objects() {
    assert_refused(json!({"resources": []}), "the input has nothing to do");
    assert_refused(json!({"resources": [{}]}), "input.resources[0]: name is required");
    assert_refused(json!({"patchSets": [{}]}), "input.patchSets[0]: name is required");
    assert_refused(
        json!({"resources": [{"name": "a", "base": {"spec": {}}}]}),
        "input.resources[0].base: the base has no kind",
    );
}

#[test]
fn a_misspelt_field_gets_its_path_and_the_likely_name() {
    assert_refused(
        bucket(json!({"patches": [{"fromFeildPath": "a"}]})),
        r#"resources[0].patches[0].fromFeildPath: unknown field "fromFeildPath"; did you mean "fromFieldPath"?"#,
    );
}

#[test]
fn a_patch_is_checked_though_it_does_not_apply() {
    let policy = |policy| json!({"fromFieldPath": "absent", "policy": policy});
    let mut other_strategy = combine("CombineFromComposite", &["a"], "%s", "b");
    other_strategy["combine"]["strategy"] = "concat".into();
    for (patch, message) in [
        (json!({}), "patches[0]: fromFieldPath is required"),
        (patch("FromCompositeField", "a", "b"), r#"did you mean "FromCompositeFieldPath"?"#),
        (json!({"type": "PatchSet"}), "patchSetName is required"),
        (patch("CombineFromComposite", "a", "b"), "combine is required"),
        (combine("CombineFromComposite", &["a"], "%s", ""), "toFieldPath is required"),
        (combine("CombineFromComposite", &[], "%s", "b"), "at least one item in variables"),
        (combine("CombineFromComposite", &[""], "%s", "b"), "variables[0]: fromFieldPath is"),
        (other_strategy, r#"combine: unknown strategy "concat""#),
        (policy(json!({"fromFieldPath": "required"})), r#"did you mean "Required"?"#),
        (policy(json!({"toFieldPath": "Overwrite"})), "unknown policy.toFieldPath"),
    ] {
        assert_refused(bucket(json!({"patches": [patch]})), message);
    }
}

#[test]
fn a_transform_is_checked_though_it_does_not_run() {
    let of = |r#type: &str, settings: Value| json!({"type": r#type, r#type: settings});
    for (transform, message) in [
        (
            json!({"type": "strnig"}),
            r#"transforms[0]: unknown type "strnig"; did you mean "string""#,
        ),
        (json!({"type": "math"}), "math is required"),
        (of("math", json!({"multiply": 2})), "math: type is required; use one of:"),
        (of("math", json!({"type": "ClampMin"})), "clampMin is required"),
        (of("math", json!({"type": "Multiply", "multiply": 0.5})), "math.multiply: invalid type"),
        (of("map", json!({})), "at least one pair in map"),
        (of("match", json!({})), "at least one item in match.patterns"),
        (of("match", json!({"patterns": [{"type": "regexp", "regexp": "("}]})), "invalid regular"),
        (of("string", json!({"fmt": "%s"})), "string: type is required"),
        (of("string", json!({"type": "Format"})), "fmt is required"),
        (of("string", json!({"type": "Regexp", "regexp": {"match": "(?=a)"}})), "no look-ahead"),
        (of("string", json!({"type": "Replace", "replace": {}})), "search is required"),
        (of("convert", json!({"toType": "integer"})), r#"unknown toType "integer""#),
        (of("convert", json!({"toType": "object", "format": "yaml"})), "unknown format"),
    ] {
        let patch = json!({"fromFieldPath": "absent", "transforms": [transform]});
        assert_refused(bucket(json!({"patches": [patch]})), message);
    }
}

#[test]
fn the_transforms_of_a_combine_patch_are_checked_only_when_they_run() {
    let mut patch = combine("CombineFromComposite", &["spec.a"], "%s", "out");
    patch["transforms"] = json!([{"type": "math"}]);
    let input = bucket(json!({"patches": [patch]}));
    assert_eq!(step(input.clone(), json!({})).run(run).failure(), None);
    assert_fails(&step(input, json!({"a": "x"})).run(run), "transforms[0]: math is required");
}

#[test]
fn readiness_checks_and_connection_details_are_checked() {
    for (check, message) in [
        (json!({"type": "NotEmpty"}), r#"did you mean "NonEmpty"?"#),
        (json!({"type": "MatchTrue"}), "readinessChecks[0]: fieldPath is required"),
        (json!({"type": "MatchString", "fieldPath": "a"}), "matchString is required"),
        (json!({"type": "MatchInteger", "fieldPath": "a"}), "matchInteger is required"),
        (json!({"type": "MatchCondition", "matchCondition": {"type": "A"}}), "status is required"),
    ] {
        assert_refused(bucket(json!({"readinessChecks": [check]})), message);
    }
    for (detail, message) in [
        (json!({"name": "a", "value": "b"}), "connectionDetails[0]: type is required"),
        (json!({"type": "FromValue", "value": "b"}), "name is required"),
        (json!({"name": "a", "type": "FromValue"}), "value is required"),
        (json!({"name": "a", "type": "FromFieldPath"}), "fromFieldPath is required"),
        (json!({"name": "a", "type": "FromConnectionSecretKey"}), "SecretKey is required"),
    ] {
        assert_refused(bucket(json!({"connectionDetails": [detail]})), message);
    }
}

#[test]
fn null_is_an_empty_list_or_an_item_with_no_fields() {
    let mut input = bucket(json!({"patches": null}));
    input["writeConnectionSecretToRef"] = json!({"patches": [null]});
    assert_eq!(step(input, json!({})).run(run).failure(), None);
    assert_refused(bucket(json!({"patches": [null]})), "patches[0]: fromFieldPath is required");
}
