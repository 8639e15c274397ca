use super::*;

fn special(kind: &str, body: &str) -> String {
    format!("---\napiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\nkind: {kind}\n{body}\n")
}

#[test]
fn annotations_name_a_resource_and_set_its_readiness() {
    let outcome =
        inline(&format!("{OUT}    gotemplating.fn.crossplane.io/ready: \"True\"")).run(run);
    let expected =
        json!({"ready": "READY_TRUE", "resource": {"kind": "A", "metadata": {"annotations": {}}}});
    assert_eq!(outcome.response()["desired"]["resources"]["out"], expected);
    assert_failure(&inline(&format!("{OUT}    a: true")).run(run), "must be a string");
    assert_failure(
        &inline(&format!("{OUT}---\nkind: B")).run(run),
        "document 2 (B, from line 6): it has no name",
    );
}

#[test]
fn the_composite_takes_only_status() {
    let document =
        |status| format!("---\napiVersion: example.org/v1\nkind: App\nspec: 1\nstatus: {status}\n");
    let outcome =
        inline(&(document("{a: {b: 1}, c: [1]}") + &document("{a: {d: 2}, c: []}"))).run(run);
    assert_eq!(*outcome.desired_composite(), json!({"status": {"a": {"b": 1, "d": 2}, "c": []}}));
}

#[test]
fn context_documents_and_answers_add_up() {
    let template =
        special("Context", "data: {k: {b: 2}}") + &special("Context", "data: {k: {c: 3}}");
    let outcome = inline(&template).context("k", json!({"a": 1})).required("none", []).run(run);
    assert_eq!(*outcome.context("k"), json!({"a": 1, "b": 2, "c": 3}));
    assert_eq!(
        *outcome.context("apiextensions.crossplane.io/extra-resources"),
        json!({"none": {}})
    );

    let from_empty = inline(&template).run(run);
    assert_eq!(*from_empty.context("k"), json!({"c": 3}));
    assert!(from_empty.warnings()[0].contains("replaces"));
}

#[test]
fn conditions_may_not_be_crossplanes_own() {
    let with_type = |name| {
        inline(&special(
            "ClaimConditions",
            &format!("conditions: [{{type: {name}, status: 'True'}}]"),
        ))
        .run(run)
    };
    assert_eq!(with_type("Backup").response()["conditions"][0]["status"], "STATUS_CONDITION_TRUE");
    assert_failure(&with_type("Ready"), "only Crossplane sets");
}

#[test]
fn a_namespace_on_labels_is_dropped_with_a_warning() {
    let body = "requirements: {a: {kind: A, matchLabels: {b: c}, namespace: d}}";
    let outcome = inline(&special("ExtraResources", body)).run(run);
    let expected =
        json!({"resources": {"a": {"kind": "A", "matchLabels": {"labels": {"b": "c"}}}}});
    assert_eq!(outcome.response()["requirements"], expected);
    assert!(outcome.warnings()[0].contains("every namespace"));
}

#[test]
fn connection_details_are_dropped_with_a_warning() {
    let template = special("CompositeConnectionDetails", "data: {a: YQ==}")
        + &special("CompositeConnectionDetails", "data: {b: Yg==, port: 1}");
    let outcome = inline(&template).run(run);
    assert_eq!(
        outcome.response()["desired"]["composite"]["connectionDetails"],
        json!({"a": "YQ=="})
    );
    assert!(outcome.warnings()[0].contains(r#""port" is not a string"#));
}
