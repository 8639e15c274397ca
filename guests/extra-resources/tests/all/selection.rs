use crate::*;

#[test]
fn a_reference_needs_exactly_one_object() {
    let with = |names| answered(step_of(&[reference("found")]), &named(names));
    assert_fails(&with(&[]), r#"extraResources[0]: the ConfigMap "settings" was not found"#);
    assert_eq!(found(&with(&["a"])), ["a"]);
    assert_fails(&with(&["a", "a"]), "2 objects of the kind ConfigMap");
}

#[test]
fn with_no_labels_written_it_selects_all() {
    for selector in [json!({"matchLabels": []}), json!({"minMatch": 0, "maxMatch": 100})] {
        let outcome = answered(step_of(&[selecting(selector)]), &named(&["b", "a"]));
        let asked = Vec::from_iter(requirements(&outcome).into_values());
        assert_eq!(asked, [json!({"apiVersion": "v1", "kind": "ConfigMap", "matchLabels": {}})]);
        assert_eq!(found(&outcome), ["a", "b"]);
    }
}

#[test]
fn with_all_labels_skipped_it_selects_none_and_min_match_counts() {
    let skipped =
        |min| selecting(json!({"matchLabels": [optional_label("spec.zone")], "minMatch": min}));
    let alone = step_of(&[skipped(0)]).run(run);
    assert!(requirements(&alone).is_empty());
    assert_eq!(alone.context(KEY), &json!({"found": []}));

    let beside = answered(step_of(&[reference("other"), skipped(0)]), &named(&["a"]));
    assert_eq!(beside.context(KEY), &json!({"other": named(&["a"]), "found": []}));
    assert_fails(&step_of(&[skipped(1)]).run(run), "minMatch asks for 1");
}

#[test]
fn optional_excuses_only_absence() {
    for (path, cause) in [
        ("spec.tenant", "is not a string"),
        ("spec..tenant", "is not a field path"),
        ("spec.tenant.id", "what is not an object"),
    ] {
        let outcome =
            step_of(&[selecting(json!({"matchLabels": [optional_label(path)]}))]).run(run);
        assert_fails(&outcome, "selector.matchLabels[0].valueFromFieldPath: ");
        assert_fails(&outcome, cause);
        assert!(!outcome.failure().unwrap().contains("7531"));
        assert!(requirements(&outcome).is_empty());
    }
}

#[test]
fn an_entry_that_cannot_select_fails() {
    let by_environment = json!({"type": "FromEnvironmentFieldPath", "valueFromFieldPath": "a"});
    for (entry, cause) in [
        (source("a", json!({})), "type Reference needs the field ref"),
        (source("a", json!({"selector": {}})), "type Reference needs the field ref"),
        (source("a", json!({"type": "Selector"})), "type Selector needs the field selector"),
        (source("a", json!({"type": "Name"})), r#"[0].type: unknown value "Name""#),
        (selecting(json!({"matchLabels": [{"type": "value"}]})), r#"did you mean "Value"?"#),
        (selecting(json!({"matchLabels": [by_environment]})), "matchLabels[0].type: unknown value"),
    ] {
        assert_fails(&step_of(&[entry]).run(run), cause);
    }
}

#[test]
fn min_match_counts_before_max_match_cuts_the_sorted_list() {
    let objects = named(&["c", "a", "b"]);
    let with =
        |min| answered(step_of(&[selecting(json!({"minMatch": min, "maxMatch": 2}))]), &objects);
    assert_eq!(found(&with(3)), ["a", "b"]);
    assert_fails(&with(4), "but the selector matches 3");
}

#[test]
fn ties_keep_their_order() {
    let ranked = |n: i32| json!({"metadata": {"name": n.to_string()}, "rank": n % 2});
    let objects = Vec::from_iter((0..40).map(ranked));
    let outcome = answered(step_of(&[selecting(json!({"sortByFieldPath": "rank"}))]), &objects);
    let evens_then_odds = (0..40).step_by(2).chain((1..40).step_by(2));
    assert_eq!(found(&outcome), Vec::from_iter(evens_then_odds.map(|n| n.to_string())));
    assert!(outcome.warnings().is_empty());
}
