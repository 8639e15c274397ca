//! Connection details, and the Secret that carries them.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::*;

const SECRET: &str = "orders-connection-secret";

fn encoded(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

fn details(outcome: &Outcome) -> &Value {
    &outcome.response()["desired"]["composite"]["connectionDetails"]
}

fn with_user() -> Value {
    bucket(json!({"connectionDetails": [{"name": "user", "type": "FromValue", "value": "admin"}]}))
}

#[test]
fn details_come_from_values_fields_and_secrets_and_join_earlier_ones() {
    let from_key = |key| json!({"name": key, "type": "FromConnectionSecretKey", "fromConnectionSecretKey": key});
    let from_field = |name| json!({"name": name, "type": "FromFieldPath", "fromFieldPath": format!("status.{name}")});
    let input = bucket(json!({"connectionDetails": [
        {"name": "user", "type": "FromValue", "value": "admin"},
        from_key("password"),
        from_key("absent"),
        from_field("host"),
        from_field("ports"),
        from_field("unset"),
        from_field("pending"),
    ]}));
    let mut request = request(input, json!({}));
    request["observed"]["resources"]["bucket"] = json!({
        "resource": existing(json!({"host": "h", "ports": [80, 443], "pending": null})),
        "connectionDetails": {"password": encoded("p"), "other": encoded("o")},
    });
    request["desired"]["composite"]["connectionDetails"] = json!({"earlier": encoded("e")});
    let outcome = Fixture::from_request(request).prepare(prepare).run(run);
    assert_eq!(
        *details(&outcome),
        json!({
            "earlier": encoded("e"),
            "user": encoded("admin"),
            "password": encoded("p"),
            "host": encoded("h"),
            "ports": encoded("[80,443]"),
        })
    );
    assert_eq!(*outcome.desired(SECRET), Value::Null, "Crossplane writes a legacy XR's Secret");
}

#[test]
fn a_resource_that_does_not_exist_gives_no_details_and_no_secret() {
    let outcome = step(with_user(), json!({"crossplane": {}})).run(run);
    assert_eq!(*details(&outcome), Value::Null);
    assert_eq!(*outcome.desired(SECRET), Value::Null);
}

/// Runs for a Crossplane 2 XR.
fn compose_secret(reference: Value, mut spec: Value) -> Outcome {
    let mut input = with_user();
    input["writeConnectionSecretToRef"] = reference;
    spec["crossplane"] = json!({});
    step(input, spec).observed("bucket", existing(json!({}))).run(run)
}

#[test]
fn a_crossplane_2_composite_gets_a_secret_that_is_ready() {
    let outcome = compose_secret(json!(null), json!({}));
    assert_eq!(
        *outcome.desired(SECRET),
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": "orders-connection", "namespace": "shop"},
            "type": "connection.crossplane.io/v1alpha1",
            "data": {"user": encoded("admin")},
        })
    );
    assert!(is_ready(&outcome, SECRET));
}

#[test]
fn the_composite_names_the_secret_over_the_input_and_patches_go_over_both() {
    let metadata = |input, spec| compose_secret(input, spec).desired(SECRET)["metadata"].clone();
    let input = json!({"name": "a", "namespace": "b"});
    let own = json!({"name": "own"});
    let spec = json!({"writeConnectionSecretToRef": own, "team": "blue"});
    assert_eq!(metadata(input.clone(), json!({})), input);
    assert_eq!(metadata(input, spec.clone()), own);
    let patches = [
        patch("", "spec.team", "namespace"),
        combine("CombineFromComposite", &["metadata.name"], "%s-db", "name"),
        patch("", "spec.absent", "name"),
    ];
    let patched = json!({"name": "orders-db", "namespace": "blue"});
    assert_eq!(metadata(json!({"patches": patches}), spec), patched);
}

#[test]
fn a_required_or_combining_patch_of_the_reference_needs_its_fields() {
    for patch in [
        required(patch("", "spec.absent", "name")),
        combine("CombineFromComposite", &["spec.absent"], "%s", "name"),
    ] {
        assert_fails(
            &compose_secret(json!({"patches": [patch]}), json!({})),
            "input.writeConnectionSecretToRef.patches[0]: spec.absent is not set",
        );
    }
}

#[test]
fn an_optional_patch_of_the_reference_is_excused_only_for_a_missing_field() {
    let outcome = compose_secret(json!({"patches": [patch("", "kind.a", "name")]}), json!({}));
    assert_fails(&outcome, "writeConnectionSecretToRef.patches[0]: cannot read kind.a");
}

#[test]
fn a_detail_with_a_malformed_path_is_fatal_by_its_key() {
    let detail = json!({"name": "host", "type": "FromFieldPath", "fromFieldPath": "status..a"});
    let input = bucket(json!({"connectionDetails": [detail]}));
    let outcome = step(input, json!({})).observed("bucket", existing(json!({}))).run(run);
    assert_fails(&outcome, r#"connectionDetails[0]: the connection detail "host""#);
}

#[test]
fn the_secret_does_not_replace_a_resource_of_the_same_step() {
    let mut input = with_user();
    input["resources"][0]["name"] = SECRET.into();
    let fixture = step(input, json!({"crossplane": {}})).observed(SECRET, existing(json!({})));
    assert_fails(&fixture.run(run), "is the name of the connection Secret");
}
