//! `policy.fromFieldPath` and `policy.toFieldPath`.

use crate::*;

fn requiring_a_region() -> Fixture {
    let patches =
        [required(patch("", "spec.region", "spec.region")), patch("", "spec.a", "spec.a")];
    step(bucket(json!({"patches": patches})), json!({"a": 1}))
}

#[test]
fn a_new_resource_waits_for_a_required_field_and_the_composite_is_not_ready() {
    let outcome = requiring_a_region().run(run);
    assert_eq!(*outcome.desired("bucket"), Value::Null);
    assert_eq!(outcome.response()["desired"]["composite"]["ready"], "READY_FALSE");
    assert_warns(&outcome, r#""bucket" is not created until the required spec.region is set"#);
}

#[test]
fn a_resource_that_exists_is_kept_without_its_required_field() {
    let outcome = requiring_a_region().observed("bucket", existing(json!({}))).run(run);
    assert_eq!(outcome.desired("bucket")["spec"], json!({"a": 1}));
    assert_eq!(outcome.response()["desired"]["composite"].get("ready"), None);
    assert_warns(&outcome, "so the patch is skipped");
}

fn merge(policy: &str, old: Value, new: Value) -> Outcome {
    let patch = json!({"fromFieldPath": "spec", "policy": {"toFieldPath": policy}});
    step(bucket(json!({"base": {"spec": old}, "patches": [patch]})), new).run(run)
}

#[track_caller]
fn merged(policy: &str, old: Value, new: Value) -> Value {
    merge(policy, old, new).desired("bucket")["spec"].clone()
}

#[test]
fn each_policy_and_its_deprecated_spelling_merges_objects() {
    let old = json!({"old": 1, "both": {"text": "old", "list": ["a"]}});
    let new = json!({"new": 2, "both": {"text": "new", "list": ["a", "b"]}});
    assert_eq!(merged("Replace", old.clone(), new.clone()), new);
    for (policy, text, list) in [
        ("MergeObjects", "old", json!(["a"])),
        ("MergeObject", "old", json!(["a"])),
        ("MergeObjectsAppendArrays", "old", json!(["a", "a", "b"])),
        ("ForceMergeObjects", "new", json!(["a", "b"])),
        ("ForceMergeObjectsAppendArrays", "new", json!(["a", "a", "b"])),
        ("AppendArray", "new", json!(["a", "a", "b"])),
    ] {
        let want = json!({"old": 1, "new": 2, "both": {"text": text, "list": list}});
        assert_eq!(merged(policy, old.clone(), new.clone()), want, "{policy}");
    }
}

#[test]
fn a_merge_that_keeps_values_fills_those_that_are_empty() {
    let old = json!({"a": "", "b": 0, "c": false, "d": [], "e": null, "f": "kept"});
    let new = json!({"a": "x", "b": 1, "c": true, "d": [1], "e": 1, "f": "x"});
    let want = json!({"a": "x", "b": 1, "c": true, "d": [1], "e": 1, "f": "kept"});
    assert_eq!(merged("MergeObjects", old, new), want);
}

#[test]
fn a_large_merge_leaves_each_member_within_reach_of_later_patches() {
    let members = |first| Value::from_iter((first..40).step_by(2).map(|n| (format!("k{n}"), n)));
    let patches = [
        json!({"fromFieldPath": "spec", "policy": {"toFieldPath": "MergeObjects"}}),
        patch("", "kind", "spec.k1.deeper"),
    ];
    let input = bucket(json!({"base": {"spec": members(0)}, "patches": patches}));
    assert_fails(&step(input, members(1)).run(run), "spec.k1 is a number");
}

#[test]
fn only_a_forced_merge_copies_a_null_member() {
    let old = json!({"a": 1});
    let new = json!({"a": null, "b": null});
    assert_eq!(merged("MergeObjects", old.clone(), new.clone()), old);
    assert_eq!(merged("ForceMergeObjects", old, new.clone()), new);
}

#[test]
fn appending_to_the_outermost_list_leaves_out_what_it_has() {
    let old = json!(["a", 1, {"b": 2}]);
    let new = json!([{"b": 2}, 1, "c", "c"]);
    assert_eq!(merged("MergeObjectsAppendArrays", old, new), json!(["a", 1, {"b": 2}, "c", "c"]));
}

#[test]
fn appending_to_a_list_of_an_earlier_step_doubles_no_number() {
    let patch = json!({"fromFieldPath": "spec.ports", "policy": {"toFieldPath": "AppendArray"}});
    let input = json!({"resources": [{"name": "bucket", "patches": [patch]}]});
    let earlier = json!({"kind": "Bucket", "spec": {"ports": [80]}});
    let outcome = step(input, json!({"ports": [80, 443]})).desired("bucket", earlier).run(run);
    assert_eq!(outcome.desired("bucket")["spec"]["ports"], json!([80, 443]));
}

#[test]
fn an_unknown_policy_does_not_excuse_a_missing_field() {
    let mut patch = combine("CombineFromComposite", &["spec.absent"], "%s", "a");
    patch["policy"] = json!({"fromFieldPath": "required"});
    let outcome = step(bucket(json!({"patches": [patch]})), json!({})).run(run);
    assert_fails(&outcome, "policy.fromFieldPath: unknown policy; use Optional or Required");
}

#[test]
fn a_list_cannot_be_appended_to_anything_else() {
    let outcome = merge("ForceMergeObjectsAppendArrays", json!("text"), json!([1]));
    assert_fails(&outcome, "cannot merge into spec: cannot append a list to a string");
}

#[test]
fn merge_options_get_their_replacement() {
    for (options, policy) in [
        (json!({"keepMapValues": true}), "MergeObjects"),
        (json!({"keepMapValues": true, "appendSlice": true}), "MergeObjectsAppendArrays"),
        (json!({"keepMapValues": false}), "ForceMergeObjects"),
        (json!({"appendSlice": true}), "ForceMergeObjectsAppendArrays"),
    ] {
        let patch = json!({"fromFieldPath": "spec", "policy": {"mergeOptions": options}});
        assert_fails(
            &step(bucket(json!({"patches": [patch]})), json!({})).run(run),
            &format!(
                "policy.mergeOptions: mergeOptions was removed; write `toFieldPath: {policy}`"
            ),
        );
    }
}
