use super::*;

/// Runs after a step that made a ready bucket and some status.
fn target(target: &str, items: &str) -> Outcome {
    let bucket = json!({"kind": "Bucket", "spec": {"zones": ["a", "b"], "size": 1, "unset": null}});
    let earlier = json!({"desired": {
        "composite": {"resource": {"status": {"db": {"port": 1}, "zones": ["a", "b"]}}},
        "resources": {"bucket": {"resource": bucket, "ready": "READY_TRUE"}},
    }});
    run_spec(json!({"source": format!("items = [{items}]"), "target": target}), earlier)
}

fn readiness<'a>(outcome: &'a Outcome, name: &str) -> Option<&'a str> {
    outcome.response()["desired"]["resources"][name]["ready"].as_str()
}

#[test]
fn default_merges_the_xr_s_status_and_replaces_resources() {
    let xr = "{**option('params').oxr, status = {db.host = 'h', zones = []}}";
    let outcome = target("Default", &format!("{xr}, {{metadata.name = 'bucket'}}"));
    let status = json!({"db": {"host": "h", "port": 1}, "zones": []});
    let composite = json!({"apiVersion": "example.org/v1", "kind": "App", "status": status});
    assert_eq!(outcome.desired_composite(), &composite);
    assert_eq!(outcome.desired("bucket"), &json!({"metadata": {"name": "bucket"}}));
    assert_eq!(readiness(&outcome, "bucket"), Some("READY_TRUE"));
}

#[test]
fn resources_replaces_top_level_fields_and_composes_any_kind() {
    let outcome =
        target("Resources", "{metadata.name = 'bucket', spec.size = 2}, option('params').oxr");
    let bucket = json!({"kind": "Bucket", "metadata": {"name": "bucket"}, "spec": {"size": 2}});
    assert_eq!(
        (outcome.desired("bucket"), readiness(&outcome, "bucket")),
        (&bucket, Some("READY_TRUE"))
    );
    assert_eq!(names(&outcome), ["bucket", "shop"]);
}

#[test]
fn a_patch_sets_each_scalar_but_not_the_identity() {
    let metadata = "{name = 'bucket', labels = {'a.io/b' = 'c'}, annotations = {'krm.kcl.dev/ready' = 'False'}}";
    let patch =
        format!("{{kind = 'Other', metadata = {metadata}, spec.zones = ['z'], spec.new = [[1]]}}");
    let outcome = target("PatchDesired", &patch);
    let bucket = json!({
        "kind": "Bucket",
        "metadata": {"annotations": {}, "labels": {"a.io/b": "c"}},
        "spec": {"zones": ["z", "b"], "size": 1, "unset": null, "new": [[1]]},
    });
    assert_eq!(outcome.desired("bucket"), &bucket);
    assert_eq!((readiness(&outcome, "bucket"), reasons(&outcome)), (Some("READY_FALSE"), vec![]));
}

#[test]
fn a_patch_that_fits_nothing_is_fatal() {
    assert_fails(
        &target("PatchDesired", "{metadata.name = 'buckit'}"),
        &["did you mean \"bucket\""],
    );
    for field in ["spec.size.a", "spec.unset.a"] {
        let outcome = target("PatchDesired", &format!("{{metadata.name = 'bucket', {field} = 1}}"));
        assert_fails(&outcome, &[&format!("cannot set {field}")]);
    }
}

#[test]
fn patch_resources_starts_from_the_bases() {
    let resources = json!([{"name": "a", "base": {"x": 1}}, {"name": "b", "base": {"x": 2}}]);
    let source = "items = [{metadata.name = 'a', y = 3}]";
    let spec = json!({"source": source, "target": "PatchResources", "resources": resources});
    let outcome = run_spec(spec, json!({}));
    assert_eq!(
        [outcome.desired("a"), outcome.desired("b")],
        [&json!({"x": 1, "y": 3}), &json!({"x": 2})]
    );
}

#[test]
fn a_patch_keeps_each_key_whole_and_sets_what_is_empty() {
    let fields = "{zones = [], db = {}, fresh = {}, tags = {'a.io/b' = 'c', 'd[0]' = 1}}";
    let tags = json!({"a.io/b": "c", "d[0]": 1});
    let outcome = target("XR", &format!("{{status = {fields}}}"));
    let status = json!({"db": {"port": 1}, "zones": [], "fresh": {}, "tags": tags});
    assert_eq!(outcome.desired_composite()["status"], status);

    let name = "metadata.annotations = {'krm.kcl.dev/composition-resource-name' = 'bucket'}";
    let outcome = target("PatchDesired", &format!("{{{name}, spec = {fields}}}"));
    let spec = json!({"db": {}, "zones": [], "fresh": {}, "tags": tags, "size": 1, "unset": null});
    assert_eq!(outcome.desired("bucket"), &json!({"kind": "Bucket", "spec": spec}));
}

#[test]
fn every_target_keeps_earlier_readiness_and_connection_details() {
    let held = json!({"resource": {}, "ready": "READY_FALSE", "connectionDetails": {"a": "MQ=="}});
    let earlier = json!({"desired": {"composite": held, "resources": {"a": held}}});
    for target in ["Default", "Resources", "PatchDesired", "PatchResources", "XR"] {
        let resources = json!([{"name": "a", "base": {}}]);
        let source = "items = [{metadata.name = 'a'}]";
        let spec = json!({"source": source, "target": target, "resources": resources});
        let outcome = run_spec(spec, earlier.clone());
        assert_eq!(outcome.failure(), None);
        let desired = &outcome.response()["desired"];
        for kept in [&desired["composite"], &desired["resources"]["a"]] {
            assert_eq!(kept["ready"], held["ready"], "{target}");
            assert_eq!(kept["connectionDetails"], held["connectionDetails"], "{target}");
        }
    }
}

#[test]
fn the_ready_annotation_takes_back_an_earlier_readiness() {
    let item =
        "{metadata = {name = 'bucket', annotations = {'krm.kcl.dev/ready' = 'Unspecified'}}}";
    assert_eq!(readiness(&target("Default", item), "bucket"), None);
}
