//! set-labels, set-annotations and remove-local-config-resources.

use super::*;

fn tier() -> Value {
    arguments(json!({"tier": "on"}))
}

#[test]
fn labels_reach_selectors_and_templates_and_comments_stay() {
    let before = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  labels:\n    tier: 'old' # why\n\
        spec:\n  template: # pod\n    spec: {}\n";
    let done = run("set-labels", tier(), &[before, LOCAL]);
    let added = "    metadata:\n      labels:\n        tier: \"on\"\n  selector:\n    matchLabels:\n      tier: \"on\"\n";
    assert_eq!([done.yaml(0), done.yaml(1)], [before.replace("old", "on") + added, LOCAL.into()]);
    assert_eq!(done.messages(), ["set 3 labels in total"]);
}

#[test]
fn a_file_with_no_kind_gets_the_selectors_of_every_kind() {
    let done = run("set-labels", tier(), &["resources: [a.yaml]"]);
    let selector = json!({"tier": "on", "matchLabels": {"tier": "on"}});
    assert_eq!(done.items()[0]["spec"], json!({"selector": selector}));
    assert_eq!(done.messages(), ["set 4 labels in total"]);
}

#[test]
fn some_selectors_change_only_labels_that_they_have() {
    let selector = |key: &str| json!({"podSelector": {"matchLabels": {key: "old"}}});
    let spec = json!({"ingress": [{"from": [selector("tier"), selector("other")]}]});
    let policy = object("networking.k8s.io/v1", "NetworkPolicy", json!({"spec": spec}));
    let peers = |image| {
        let done = run(image, tier(), &[&policy]);
        let from = &done.items()[0]["spec"]["ingress"][0]["from"];
        [0, 1].map(|at| from[at]["podSelector"]["matchLabels"]["tier"].clone())
    };
    assert_eq!(peers("set-labels:v0.2"), [json!("on"), Value::Null]);
    assert_eq!(peers("set-labels:v0.1.5"), [json!("on"), json!("on")]);
}

#[test]
fn the_first_set_labels_takes_more_fields_and_local_config() {
    let more = json!([{"kind": "ConfigMap", "path": r"data/a\/b", "create": true}]);
    let config = own("SetLabels", json!({"labels": {"a": "b"}, "additionalLabelFields": more}));
    let done = run("set-labels:v0.1", config, &[LOCAL]);
    let item = &done.items()[0];
    assert_eq!([&item["metadata"]["labels"], &item["data"]["a/b"]], [&json!({"a": "b"}); 2]);
}

#[test]
fn set_labels_says_what_is_wrong_with_its_config() {
    let ran = |config| run("set-labels", config, &["kind: Pod"]);
    let none = ran(arguments(json!({})));
    assert_eq!(none.messages(), ["`FunctionConfig` is not given"]);
    assert_fails(&none, "function failure");
    assert_fails(&ran(own("Bad", json!({}))), "unknown FunctionConfig `Bad.fn.kpt.dev`");
    assert_fails(&ran(own("SetLabels", json!({"labels": {"a": 1}}))), "cannot unmarshal number");
    let empty = ran(own("SetLabels", json!({})));
    assert_eq!(empty.messages(), ["no `labels` arguments are given in FunctionConfig"]);
}

#[test]
fn annotations_are_reported_for_each_place() {
    let job = object("batch/v1", "CronJob", json!({"metadata": null}));
    let done = run("set-annotations", arguments(json!({"b": "<", "a": 1})), &[job]);
    assert_eq!(done.messages(), [r#"set annotations: {"a":"1","b":"\u003c"}"#; 3]);
    let template = "spec.jobTemplate.spec.template.metadata.annotations";
    assert_eq!(
        fields(&done),
        ["metadata.annotations", "spec.jobTemplate.metadata.annotations", template]
    );
    let pointer = format!("/{}", template.replace('.', "/"));
    assert_eq!(done.items()[0].pointer(&pointer), Some(&json!({"a": "1", "b": "<"})));
}

#[test]
fn a_field_of_the_wrong_kind_is_named() {
    let done = run("set-annotations", tier(), &["kind: Deployment\nspec: 3"]);
    assert_fails(&done, "field 'spec/template/metadata/annotations' of object Deployment.[noVer]");
    assert_fails(&run("set-labels", tier(), &["metadata: {labels: []}"]), "metadata.labels is not");
}

#[test]
fn local_config_is_removed() {
    let done =
        run("remove-local-config-resources", "{}", &[LOCAL, &LOCAL.replace("true", "false")]);
    assert_eq!(done.messages(), ["Number of resources pruned: 1", "Resource name: [local]"]);
    assert_eq!((done.items().len(), done.yaml(0)), (1, LOCAL.replace("true", "false")));
}
