//! What `bulkhead validate` hears of an input.

use bulkhead_sdk::testing::Checked;

use super::*;

fn checked(spec: Value) -> Checked {
    request(spec, json!({})).check(bulkhead_kcl::check)
}

#[test]
fn a_type_error_is_reported_once_and_without_its_excerpt() {
    let found = checked(json!({"source": "a = 1\nb: int = 'two'"}));
    found.assert_finds(&["input.spec.source: type error: "], &[]);
    assert!(!found.errors[0].contains('\n'), "{found:?}");
}

#[test]
fn every_unknown_field_is_reported() {
    let found = checked(json!({"source": "a = 1", "parms": {}, "config": {"sortKey": true}}));
    found.assert_finds(&["input.spec.config.sortKey: unknown", "input.spec.parms: unknown"], &[]);
}

#[test]
fn fields_with_no_effect_get_warnings() {
    let config = json!({"arguments": ["a=1"]});
    let spec = json!({"source": "a = 1", "config": config, "resources": [{}]});
    let warnings = ["input.spec.config.arguments: ", "input.spec.resources: "];
    checked(spec).assert_finds(&[], &warnings);
}

#[test]
fn an_unknown_target_is_reported_once() {
    let found = checked(json!({"source": "a = 1", "target": "xr"}));
    found.assert_finds(&["input.spec.target: unknown target"], &[]);
}

#[test]
fn the_target_decides_which_resources_a_step_may_make() {
    let resources = json!([{"name": "bucket", "base": {}}]);
    let makes = |target| {
        checked(json!({"source": "a = 1", "target": target, "resources": resources})).makes
    };
    assert_eq!(makes("Default"), None);
    assert_eq!(makes("XR"), Some(vec![]));
    assert_eq!(makes("PatchDesired"), Some(vec![]));
    assert_eq!(makes("PatchResources"), Some(vec!["bucket".into()]));
}
