//! apply-replacements.

use super::*;

const SOURCE: &str =
    "kind: Source\nmetadata:\n  name: from\ndata:\n  tag: web:2\n  count: '3'\n  a.b: {k: v}\n";
const TARGET: &str = "kind: Target
metadata:
  name: to
  labels:
    tier: web
spec:
  replicas: 1 # by hand
  text: one
  containers:
  - name: web
    image: 'web:1'
  - name: db
    image: db:1
";

fn replace(mut source: Value, mut target: Value) -> Transformed {
    source["name"] = json!("from");
    if target["select"].is_null() {
        target["select"] = json!({"kind": "Target"});
    }
    let replacements = json!({"replacements": [{"source": source, "targets": [target]}]});
    run("apply-replacements", own("ApplyReplacements", replacements), &[SOURCE, TARGET])
}

#[test]
fn a_target_keeps_its_type_and_its_comment() {
    let done = replace(
        json!({"fieldPath": "data.count"}),
        json!({"fieldPaths": ["spec.replicas", "spec.text"]}),
    );
    assert_eq!(done.yaml(1), TARGET.replace("1 #", "3 #").replace("one", "\"3\""));
}

#[test]
fn delimiters_pick_parts() {
    let part = |index| json!({"delimiter": ":", "index": index});
    let source = json!({"fieldPath": "data.tag", "options": part(1)});
    let images = |path, index| {
        let done = replace(source.clone(), json!({"fieldPaths": [path], "options": part(index)}));
        [0, 1].map(|at| done.items()[1]["spec"]["containers"][at]["image"].clone())
    };
    assert_eq!(images("spec.containers.*.image", 1), ["web:2", "db:2"]);
    assert_eq!(images("spec.containers.[name=^d].image", -1), ["web:1", "2:db:1"]);
    assert_eq!(images("spec.containers.0.image", 9), ["web:1:2", "db:1"]);
}

#[test]
fn fields_are_made_on_request() {
    let paths = json!(["spec.containers.[name=new].env.0"]);
    let source = json!({"fieldPath": "data.[a.b]"});
    let done = replace(source.clone(), json!({"fieldPaths": paths, "options": {"create": true}}));
    assert_eq!(
        done.items()[1]["spec"]["containers"][2],
        json!({"name": "new", "env": [{"k": "v"}]})
    );
    assert_fails(&replace(source, json!({"fieldPaths": paths})), "unable to find field");
}

#[test]
fn targets_are_selected_and_rejected() {
    let name = |target| of_kind(&replace(json!({}), target), "Target")["metadata"]["name"].clone();
    assert_eq!(
        name(json!({"select": {"labelSelector": "tier in (web)", "namespace": "default"}})),
        "from"
    );
    assert_eq!(name(json!({"select": {"labelSelector": "!tier"}})), "to");
    assert_eq!(name(json!({"reject": [{"name": "to"}]})), "to");
    assert_eq!(name(json!({"reject": [{"labelSelector": "tier"}]})), "to");
    assert_eq!(name(json!({"reject": [{"name": "other"}, {}]})), "from");
}

#[test]
fn a_missing_source_is_named() {
    let done = replace(json!({"kind": "Gone", "fieldPath": "a"}), json!({}));
    assert_fails(&done, "nothing selected by Gone.[noVer].[noGrp]/from.[noNs]:a");
    assert_fails(&replace(json!({"fieldPath": "a.b"}), json!({})), "fieldPath `a.b` is missing");
}

#[test]
fn a_targets_names_are_patterns_for_the_whole_name() {
    let name = |target| of_kind(&replace(json!({}), target), "Target")["metadata"]["name"].clone();
    assert_eq!(name(json!({"select": {"kind": "Other|Tar.*", "name": "t."}})), "from");
    assert_eq!(name(json!({"select": {"kind": "Tar|get"}})), "to");
    assert_eq!(name(json!({"select": {"namespace": ".+"}})), "to");
    assert_eq!(name(json!({"reject": [{"name": "t.*"}]})), "to");
    assert_fails(&replace(json!({}), json!({"reject": [{"name": "("}]})), "error parsing regexp");
}

/// Puts `db` at a path in a file of a ConfigMap.
fn replace_in_file(text: &str, path: &str, options: Value) -> Transformed {
    let paths = [format!("data.app\\.conf.{path}")];
    let target = json!({"select": {}, "fieldPaths": paths, "options": options});
    let config = json!({"replacements": [{"sourceValue": "db", "targets": [target]}]});
    let item = object("v1", "ConfigMap", json!({"data": {"app.conf": text}}));
    run("apply-replacements", own("ApplyReplacements", config), &[item])
}

#[test]
fn a_path_leads_into_yaml_and_json_text() {
    for (before, path, options, after) in [
        ("a:\n  host: old # why\n", "a.host", json!({}), "a:\n  host: db # why\n"),
        ("- name: a\n  at: x:1", "[name=a].at", json!({"delimiter": ":"}), "- name: a\n  at: db:1"),
        ("a: 1\n", "b.c", json!({"create": true}), "a: 1\nb:\n  c: db\n"),
        (r#"{"a": ["x", 2]}"#, "a.0", json!({}), r#"{"a":["db",2]}"#),
        ("{\n  \"a\": \"x\"\n}\n", "a", json!({}), "{\n  \"a\": \"db\"\n}\n"),
    ] {
        assert_eq!(replace_in_file(before, path, options).items()[0]["data"]["app.conf"], after);
    }
    for text in ["b: 1", "plain words", "a: 1\n---\na: 2\n"] {
        assert_fails(&replace_in_file(text, "a", json!({})), "unable to find field");
    }
}

#[test]
fn a_replacement_has_one_source() {
    let config = json!({"replacements": [{"source": {}, "sourceValue": "a", "targets": []}]});
    assert_fails(
        &run("apply-replacements", own("ApplyReplacements", config), &[SOURCE]),
        "keep one",
    );
}

#[test]
fn only_older_releases_sort_the_items() {
    for (image, first) in
        [("apply-replacements", "Target"), ("apply-replacements:v0.1.2", "Source")]
    {
        let done = run(image, own("ApplyReplacements", json!({})), &[TARGET, SOURCE]);
        assert_eq!(done.items()[0]["kind"], first);
    }
}
