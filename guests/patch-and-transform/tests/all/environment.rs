//! `environment.patches`, and the environment in the context.

use crate::*;

fn patched(patches: &[Value]) -> Fixture {
    step(json!({"environment": {"patches": patches}}), json!({"region": "eu", "size": 3}))
}

#[test]
fn the_composite_patches_the_environment() {
    let outcome = patched(&[
        patch("FromCompositeFieldPath", "spec.region", "a"),
        patch("ToEnvironmentFieldPath", "spec.size", "b"),
        combine("CombineFromComposite", &["spec.region", "spec.size"], "%s-%v", "c"),
    ])
    .run(run);
    assert_eq!(
        *outcome.context(ENVIRONMENT),
        json!({
            "apiVersion": "internal.crossplane.io/v1alpha1",
            "kind": "Environment",
            "a": "eu",
            "b": 3,
            "c": "eu-3",
        })
    );
}

#[test]
fn the_environment_patches_the_composite() {
    let outcome = patched(&[
        patch("ToCompositeFieldPath", "stage", "status.a"),
        patch("FromEnvironmentFieldPath", "stage", "status.b"),
        combine("CombineToComposite", &["stage", "stage"], "%s-%s", "status.c"),
    ])
    .context(ENVIRONMENT, json!({"stage": "dev"}))
    .run(run);
    let status = json!({"a": "dev", "b": "dev", "c": "dev-dev"});
    assert_eq!(outcome.desired_composite()["status"], status);
}

#[test]
fn its_patches_come_before_the_templates() {
    let mut input = bucket(json!({"patches": [patch("FromEnvironmentFieldPath", "a", "out")]}));
    input["environment"] = json!({"patches": [patch("", "spec.a", "a")]});
    assert_eq!(step(input, json!({"a": 1})).run(run).desired("bucket")["out"], 1);
}

#[test]
fn a_missing_field_fails_the_step_only_if_it_is_required() {
    let optional = patch("", "spec.absent", "a");
    assert_eq!(
        patched(std::slice::from_ref(&optional)).run(run).context(ENVIRONMENT).get("a"),
        None
    );
    assert_fails(
        &patched(&[required(optional)]).run(run),
        "input.environment.patches[0]: spec.absent is not set",
    );
}

#[test]
fn the_types_that_need_a_resource_are_refused() {
    for r#type in ["CombineFromEnvironment", "CombineToEnvironment", "PatchSet"] {
        let outcome = patched(&[combine(r#type, &["a"], "%s", "b")]).run(run);
        assert_fails(&outcome, &format!("type {type} cannot be used here"));
    }
}

#[test]
fn its_whole_numbers_print_alike_before_and_after_a_patch_writes_to_it() {
    let print = |to| {
        let mut patch = patch("ToCompositeFieldPath", "count", to);
        patch["transforms"] = json!([format("%v")]);
        patch
    };
    let outcome =
        patched(&[print("status.before"), patch("", "spec.size", "a"), print("status.after")])
            .context(ENVIRONMENT, json!({"count": 1_000_000_000}))
            .run(run);
    let status = json!({"before": "1000000000", "after": "1000000000"});
    assert_eq!(outcome.desired_composite()["status"], status);
}

#[test]
fn one_that_is_not_an_object_is_fatal() {
    let outcome = patched(&[patch("", "spec.size", "a")]).context(ENVIRONMENT, json!([1])).run(run);
    assert_fails(&outcome, "the context holds a list");
}
