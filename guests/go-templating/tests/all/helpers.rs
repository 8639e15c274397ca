use super::*;

fn text(expression: &str, fill: impl FnOnce(Fixture) -> Fixture) -> Value {
    fill(inline(&format!("{OUT}text: {{{{ {expression} | toJson }}}}"))).run(run).desired("out")["text"].clone()
}

#[test]
fn a_composed_resource_is_a_copy_or_nil() {
    let db = |fixture: Fixture| fixture.observed("a.b", json!({"spec": {"size": 1}}));
    let changed =
        r#"$_ := set (getComposedResource . "a.b").spec "size" 2 }}{{ getComposedResource . "a.b""#;
    assert_eq!(text(changed, db), json!({"spec": {"size": 1}}));
    assert_eq!(text(r#"getComposedResource . "other""#, db), json!(null));
}

#[test]
fn a_condition_is_found_or_unknown() {
    let db = |fixture: Fixture| {
        fixture.observed(
            "db",
            json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
        )
    };
    assert_eq!(
        text(r#"eq (getResourceCondition "Ready" .observed.resources.db).Status "True""#, db),
        true
    );
    let unknown =
        json!({"type": "Synced", "status": "Unknown", "reason": "", "lastTransitionTime": null});
    assert_eq!(text(r#"getResourceCondition "Synced" .observed.resources.db"#, db), unknown);
}

#[test]
fn required_resources_are_extra_resources_too() {
    let fetched = |fixture: Fixture| fixture.required("vpcs", [json!({"kind": "VPC"})]);
    for expression in [r#"getExtraResources . "vpcs""#, ".extraResources.vpcs.items"] {
        assert_eq!(text(expression, fetched), json!([{"resource": {"kind": "VPC"}}]));
    }
}

#[test]
fn the_request_has_only_the_keys_that_are_set() {
    assert_eq!(
        text("keys .", |fixture| fixture.context("a", json!(1))),
        json!(["context", "input", "observed"])
    );
}

#[test]
fn a_copy_has_the_changes_made_before_it_and_no_later_ones() {
    let copies = r#"$xr := .observed.composite.resource }}{{ $first := getCompositeResource . }}
        {{- $_ := set $xr.spec "count" 4 }}{{ $second := getCompositeResource . }}
        {{- $third := deepCopy $first }}{{ $_ := set $first.spec "count" 5 }}
        {{- list $first.spec.count $second.spec.count $third.spec.count $xr.spec.count"#;
    assert_eq!(text(copies, |fixture| fixture), json!([5, 4, 3, 4]));
}
