use crate::*;

#[test]
fn it_asks_first_also_beside_the_steps_own_requirements() {
    for (source, resolution) in [
        (reference("found"), "Required"),
        (reference("found"), "Optional"),
        (selecting(json!({"minMatch": 1})), "Required"),
    ] {
        let spec = json!({"extraResources": [source], "policy": {"resolution": resolution}});
        let fixture = step(spec).required("declared", named(&["x"]));
        let first = fixture.run(run);
        assert!(first.context(KEY).is_null());
        assert_eq!(requirements(&first).len(), 1);
        assert_eq!(found(&answered(fixture, &named(&["a"]))), ["a"]);
    }
}

#[test]
fn each_part_of_a_selector_changes_the_requirements_name() {
    let name =
        |source: Value| requirements(&step_of(&[source]).run(run)).into_iter().next().unwrap().0;
    let mut names = std::collections::BTreeSet::from([name(reference("found"))]);
    for field in ["apiVersion", "kind", "namespace"] {
        let mut source = reference("found");
        source[field] = json!("other");
        assert!(names.insert(name(source)), "{field}");
    }
    assert!(names.insert(name(source("found", json!({"ref": {"name": "other"}})))));
    assert!(names.insert(name(selecting(json!({})))));
    for (key, value) in [("settings", ""), ("a", "b"), ("a", "c"), ("ab", "")] {
        let label = json!({"type": "Value", "key": key, "value": value});
        assert!(names.insert(name(selecting(json!({"matchLabels": [label]})))), "{key}");
    }
}

#[test]
fn an_answer_to_the_last_reconciles_labels_is_not_used() {
    let label = json!({"key": "stage", "valueFromFieldPath": "spec.stage"});
    let fixture = step_of(&[selecting(json!({"matchLabels": [label]}))]);
    let (last, _) = requirements(&fixture.run(run)).into_iter().next().unwrap();
    let moved = fixture.composite(json!({"spec": {"stage": "dev"}}));
    let outcome = moved.required(&last, named(&["prod"])).run(run);
    assert!(outcome.context(KEY).is_null());
    let (_, selector) = requirements(&outcome).into_iter().next().unwrap();
    assert_eq!(selector["matchLabels"]["labels"], json!({"stage": "dev"}));
}

/// Crossplane 1.x asks and answers in `extraResources` alone.
fn on_crossplane_1(source: Value, objects: &[Value]) -> Outcome {
    let mut request = json!({"input": {"spec": {"extraResources": [source]}}});
    let first = Fixture::from_request(request.clone()).prepare(prepare).run(run);
    let asked = first.response()["requirements"]["extraResources"].as_object().unwrap();
    let items: Value = objects.iter().map(|object| json!({"resource": object})).collect();
    request["extraResources"][asked.keys().next().unwrap()]["items"] = items;
    Fixture::from_request(request).prepare(prepare).run(run)
}

#[test]
fn it_works_on_crossplane_1() {
    assert_eq!(found(&on_crossplane_1(reference("found"), &named(&["a"]))), ["a"]);
    let source = selecting(json!({"minMatch": 1}));
    assert_eq!(found(&on_crossplane_1(source, &named(&["b", "a"]))), ["a", "b"]);
}

#[test]
fn a_namespace_counts_although_crossplane_1_ignores_it() {
    let mut objects = named(&["ours", "theirs", "unscoped"]);
    objects[0]["metadata"]["namespace"] = json!("team-a");
    objects[1]["metadata"]["namespace"] = json!("team-b");
    let mut source = selecting(json!({}));
    source["namespace"] = json!("team-a");
    assert_eq!(found(&on_crossplane_1(source, &objects)), ["ours", "unscoped"]);
}
