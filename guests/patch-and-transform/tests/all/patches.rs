//! The types of a template's patches, and patch sets.

use crate::*;

fn patched(patches: &[Value]) -> Fixture {
    step(bucket(json!({"patches": patches})), json!({"region": "eu", "size": 3, "none": null}))
        .context(ENVIRONMENT, json!({"stage": "prod", "zone": "b"}))
}

fn patched_when_it_exists(patches: &[Value]) -> Outcome {
    patched(patches).observed("bucket", existing(json!({"host": "h", "port": 443}))).run(run)
}

#[test]
fn a_patch_defaults_to_the_composite_and_to_the_same_path() {
    let outcome = patched(&[json!({"fromFieldPath": "spec.region"})]).run(run);
    assert_eq!(
        *outcome.desired("bucket"),
        json!({"apiVersion": "a.io/v1", "kind": "Bucket", "spec": {"region": "eu"}})
    );
}

#[test]
fn the_composite_and_the_environment_patch_a_resource() {
    let outcome = patched(&[
        patch("FromCompositeFieldPath", "spec.size", "spec.a"),
        patch("FromEnvironmentFieldPath", "stage", "spec.b"),
        combine("CombineFromComposite", &["metadata.name", "spec.size"], "%s-%v", "spec.c"),
        combine("CombineFromEnvironment", &["stage", "zone"], "%[2]s/%[1]s", "spec.d"),
    ])
    .run(run);
    let spec = json!({"a": 3, "b": "prod", "c": "orders-3", "d": "b/prod"});
    assert_eq!(outcome.desired("bucket")["spec"], spec);
}

#[test]
fn an_observed_resource_patches_the_composite_and_the_environment() {
    let address = ["status.host", "status.port"];
    let outcome = patched_when_it_exists(&[
        patch("ToCompositeFieldPath", "status.host", "status.host"),
        combine("CombineToComposite", &address, "%s:%v", "status.address"),
        patch("ToEnvironmentFieldPath", "status.port", "port"),
        combine("CombineToEnvironment", &address, "https://%s:%v", "url"),
        patch("FromEnvironmentFieldPath", "url", "spec.url"),
    ]);
    let status = json!({"host": "h", "address": "h:443"});
    let composite = json!({"apiVersion": "a.io/v1", "kind": "App", "status": status});
    assert_eq!(*outcome.desired_composite(), composite);
    assert_eq!(outcome.context(ENVIRONMENT)["port"], 443);
    assert_eq!(outcome.desired("bucket")["spec"]["url"], "https://h:443");
}

#[test]
fn a_resource_that_does_not_exist_patches_nothing_even_if_required() {
    let outcome = patched(&[required(patch("ToCompositeFieldPath", "kind", "status.a"))]).run(run);
    assert_eq!(outcome.desired_composite().get("status"), None);
    assert_eq!(outcome.desired("bucket")["kind"], "Bucket");
    assert_eq!(outcome.warnings(), [""; 0]);
}

#[test]
fn a_missing_field_skips_the_patch_and_null_is_copied() {
    let outcome = patched(&[
        patch("", "spec.absent", "spec.a"),
        patch("", "spec.none.deeper", "spec.b"),
        combine("CombineFromComposite", &["spec.region", "spec.absent"], "%s%s", "spec.c"),
        patch("", "spec.none", "spec.d"),
    ])
    .run(run);
    assert_eq!(outcome.desired("bucket")["spec"], json!({"d": null}));
}

#[test]
fn a_combined_value_goes_through_transforms() {
    let mut patch = combine("CombineFromComposite", &["spec.size", "spec.size"], "%v%v", "out");
    patch["transforms"] = json!([convert("int")]);
    assert_eq!(patched(&[patch]).run(run).desired("bucket")["out"], 33);
}

#[test]
fn a_patch_may_not_leave_a_resource_with_no_kind() {
    let outcome = patched(&[patch("", "spec.size", "kind")]).run(run);
    assert_fails(&outcome, "input.resources[0].patches[0]: the patched object has no kind");
}

fn with_sets(sets: Value, patches: &[Value]) -> Outcome {
    let mut input = bucket(json!({"patches": patches}));
    input["patchSets"] = sets;
    step(input, json!({"a": 1, "b": 2, "c": 3})).run(run)
}

fn set(name: &str) -> Value {
    json!({"type": "PatchSet", "patchSetName": name})
}

#[test]
fn a_patch_set_applies_in_its_place() {
    let copy = |from: &str, to: &str| patch("", &format!("spec.{from}"), &format!("spec.{to}"));
    let sets = json!([{"name": "common", "patches": [copy("b", "x"), copy("b", "y")]}]);
    let outcome = with_sets(sets, &[copy("a", "x"), set("common"), copy("c", "y")]);
    assert_eq!(outcome.desired("bucket")["spec"], json!({"x": 2, "y": 3}));
}

#[test]
fn a_name_that_different_patch_sets_share_cannot_be_used() {
    let named = |from| json!({"name": "common", "patches": [{"fromFieldPath": from}]});
    let different = json!([named("spec.a"), named("spec.b")]);
    assert_fails(&with_sets(different.clone(), &[set("common")]), "different patch sets are named");
    assert_eq!(with_sets(different, &[]).failure(), None);
    let equal = with_sets(json!([named("spec.a"), named("spec.a")]), &[set("common")]);
    assert_eq!(equal.desired("bucket")["spec"], json!({"a": 1}));
}

#[test]
fn an_unknown_patch_set_gets_the_likely_name() {
    let outcome = with_sets(json!([{"name": "common"}]), &[set("comon")]);
    assert_fails(&outcome, r#"no patch set is named "comon"; did you mean "common"?"#);
}

#[test]
fn patch_sets_do_not_nest() {
    let outcome = with_sets(json!([{"name": "outer", "patches": [set("outer")]}]), &[]);
    assert_fails(&outcome, "patchSets[0].patches[0].patchSetName: only a resource's patches");
}

#[test]
fn a_failure_in_a_patch_set_names_the_resource_and_the_patch() {
    let sets = json!([{"name": "common", "patches": [patch("", "spec.a.b", "out")]}]);
    assert_fails(
        &with_sets(sets, &[set("common")]),
        r#"input.resources[0]: for "bucket": input.patchSets[0].patches[0]: cannot read spec.a.b"#,
    );
}
