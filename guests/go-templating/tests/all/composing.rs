use super::*;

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
        r#"document 2 ("B", from line 6): it has no name"#,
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
    assert_eq!(*from_empty.context("k"), json!({"b": 2, "c": 3}));
    assert_eq!(from_empty.warnings(), [""; 0]);
}

#[test]
fn the_answers_of_both_channels_add_up_in_a_context_that_starts_empty() {
    let request = json!({
        "input": {"source": "Inline", "inline": {"template": OUT}},
        "extraResources": {"old": {}},
        "requiredResources": {"new": {}},
    });
    let outcome = Fixture::from_request(request).prepare(prepare).run(run);
    let fetched = outcome.context("apiextensions.crossplane.io/extra-resources");
    assert_eq!(*fetched, json!({"old": {}, "new": {}}));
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
fn conditions_add_up_and_an_unknown_target_is_fatal() {
    let condition = |name, target| {
        special("ClaimConditions", &format!("conditions: [{{type: {name}, target: {target}}}]"))
    };
    let outcome = inline(&(condition("A", "Composite") + &condition("B", "null"))).run(run);
    assert_eq!(outcome.response()["conditions"][0]["type"], "A");
    assert_eq!(outcome.response()["conditions"][1]["type"], "B");
    let misspelt = inline(&condition("A", "CompositeAndClaims")).run(run);
    assert_failure(&misspelt, r#"unknown target; did you mean "CompositeAndClaim"?"#);
    assert_failure(&inline(&special("Contxt", "")).run(run), r#"did you mean "Context"?"#);
}

fn requirement(fields: &str) -> String {
    special("ExtraResources", &format!("requirements: {{a: {{kind: A, {fields}}}}}"))
}

#[test]
fn a_namespace_counts_in_either_spelling_beside_labels() {
    for field in ["namespace", "matchNamespace"] {
        let outcome = inline(&requirement(&format!("matchLabels: {{b: c}}, {field}: d"))).run(run);
        let selector =
            json!({"kind": "A", "matchLabels": {"labels": {"b": "c"}}, "namespace": "d"});
        assert_eq!(outcome.response()["requirements"], json!({"resources": {"a": selector}}));
        assert_eq!(outcome.warnings(), [""; 0]);
    }
}

#[test]
fn a_selector_that_would_be_wider_than_written_is_fatal() {
    for (fields, cause) in [
        ("matchLabel: {b: c}", r#"unknown field "matchLabel"; did you mean "matchLabels"?"#),
        ("matchLabels: {b: 1}", r#"the label "b" is not a string"#),
        ("matchLabels: {b: null}", r#"the label "b" is not a string"#),
        ("matchLabels: [b]", "matchLabels must be an object"),
        ("matchName: ''", "matchName is empty"),
        ("matchName: null", "matchName is empty"),
        ("matchName: b, matchLabels: {b: c}", "Crossplane takes matchName or matchLabels"),
        ("namespace: b, matchNamespace: c", "namespace and matchNamespace differ"),
    ] {
        let outcome = inline(&requirement(fields)).run(run);
        assert_failure(&outcome, &format!(r#"the requirement "a": {cause}"#));
    }
}

#[test]
fn a_requirement_with_a_namespace_is_not_replaced_by_another() {
    let named = |name| requirement(&format!("matchName: {name}, namespace: d"));
    assert_eq!(inline(&(named("b") + &named("b"))).run(run).failure(), None);
    assert_failure(&inline(&(named("b") + &named("c"))).run(run), "stated twice");
}

#[test]
fn a_connection_detail_that_is_not_known_yet_is_left_out_alone() {
    let data = "data:\n  a: YQ==\n  b:\n  c: {{ .missing }}\n  d: ''";
    let outcome = inline(&special("CompositeConnectionDetails", data)).run(run);
    let details = &outcome.response()["desired"]["composite"]["connectionDetails"];
    assert_eq!(*details, json!({"a": "YQ==", "d": ""}));
    assert_eq!(outcome.warnings(), [""; 0]);
}

#[test]
fn a_connection_detail_that_is_not_base64_is_fatal_by_its_key() {
    let with_data = |data| inline(&special("CompositeConnectionDetails", data)).run(run);
    for data in ["data: {key: hunter2}", "data: {key: 5432}", "data: {key: [YQ==]}"] {
        let outcome = with_data(data);
        assert_failure(&outcome, r#"the connection detail "key" is not base64 text"#);
        assert!(!outcome.response().to_string().contains("hunter2"));
    }
    assert_failure(&with_data("data: [YQ==]"), "data must be an object");
}

fn with_ready(ready: &str) -> String {
    format!("{OUT}    gotemplating.fn.crossplane.io/ready: {ready}\n")
}

#[test]
fn ready_takes_a_boolean_and_unknown() {
    for (ready, expected) in
        [("True", json!("READY_TRUE")), ("false", json!("READY_FALSE")), ("Unknown", json!(null))]
    {
        let outcome = inline(&with_ready(ready)).run(run);
        assert_eq!(outcome.desired("out")["metadata"], json!({"annotations": {}}));
        assert_eq!(outcome.response()["desired"]["resources"]["out"]["ready"], expected);
    }
}

#[test]
fn earlier_readiness_and_connection_details_are_kept() {
    let earlier =
        json!({"resource": {}, "ready": "READY_FALSE", "connectionDetails": {"a": "YQ=="}});
    let request = json!({
        "input": {"source": "Inline", "inline": {"template": OUT}},
        "desired": {"composite": earlier, "resources": {"out": earlier, "other": earlier}},
    });
    let outcome = Fixture::from_request(request).prepare(prepare).run(run);
    let desired = &outcome.response()["desired"];
    assert_eq!(outcome.desired("out")["kind"], "A");
    for kept in
        [&desired["composite"], &desired["resources"]["out"], &desired["resources"]["other"]]
    {
        assert_eq!(kept["ready"], "READY_FALSE");
        assert_eq!(kept["connectionDetails"], json!({"a": "YQ=="}));
    }
    assert_eq!(outcome.warnings(), [""; 0]);
}

#[test]
fn a_name_is_not_empty_and_stands_for_one_resource() {
    assert_failure(&inline(&OUT.replace(": out", ": ''")).run(run), "it has no name");
    assert_eq!(inline(&format!("{OUT}---\n{OUT}")).run(run).desired("out")["kind"], "A");
    for template in [
        format!("{OUT}spec: 1\n---\n{OUT}spec: 2"),
        format!("{}---\n{}", with_ready("true"), with_ready("false")),
    ] {
        assert_failure(
            &inline(&template).run(run),
            r#"document 1 makes a different resource named "out""#,
        );
    }
}

#[test]
fn a_text_keeps_its_last_line_end() {
    for after in ["", "\n", "\n---\n"] {
        let outcome = inline(&format!("{OUT}text: |\n  one\n  two{after}")).run(run);
        assert_eq!(outcome.desired("out")["text"], "one\ntwo\n");
    }
}

#[test]
fn two_objects_with_no_separator_between_them_are_fatal() {
    let other = OUT.replace(": out", ": other");
    let contexts = special("Context", "data: {a: 1}") + &special("Context", "data: {b: 2}")[4..];
    let anchored = format!("{OUT}a: &a 1\n{other}");
    let trimmed = format!("{OUT}size: 1\n{{{{- 0 -}}}}\n---\n{other}");
    for template in [trimmed, format!("{OUT}{other}"), anchored, contexts] {
        assert_failure(&inline(&template).run(run), "put a line with --- between two objects");
    }
    for nothing_lost in [format!("{OUT}{OUT}"), format!("{OUT}spec: {{kind: B, kind: C}}")] {
        assert_eq!(inline(&nothing_lost).run(run).desired("out")["kind"], "A");
    }
}
