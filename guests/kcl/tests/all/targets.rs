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
    assert_eq!(readiness(&outcome, "bucket"), None);
}

#[test]
fn resources_replaces_top_level_fields_and_composes_any_kind() {
    let outcome =
        target("Resources", "{metadata.name = 'bucket', spec.size = 2}, option('params').oxr");
    let bucket = json!({"kind": "Bucket", "metadata": {"name": "bucket"}, "spec": {"size": 2}});
    assert_eq!((outcome.desired("bucket"), readiness(&outcome, "bucket")), (&bucket, None));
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
fn what_a_patch_splits_or_drops_gets_a_warning() {
    let outcome = target("XR", "{status = {zones = [], tags = {'a.io/b' = 'c'}}, spec.list = []}");
    let status = json!({"db": {"port": 1}, "zones": ["a", "b"], "tags": {"a": {"io/b": "c"}}});
    assert_eq!(outcome.desired_composite()["status"], status);
    assert_eq!(reasons(&outcome), ["BulkheadKeySplit", "BulkheadEmptyValueDropped"]);
    assert!(outcome.warnings()[1].contains(": status.zones;"));
}

#[test]
fn the_xr_s_earlier_readiness_is_dropped_with_a_warning() {
    let earlier = json!({"desired": {"composite": {"ready": "READY_TRUE"}}});
    let outcome = run_spec(json!({"source": "items = []"}), earlier);
    assert_eq!(outcome.response()["desired"]["composite"]["ready"], Value::Null);
    assert_eq!(reasons(&outcome), ["BulkheadReadinessDropped"]);
}
