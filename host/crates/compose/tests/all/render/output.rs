//! The YAML stream and standard error.

use bulkhead_proto::v1::{self, Severity};
use serde_json::json;

use crate::render::scene::{STEP, Scene, XR, column, desire, desired_xr, encode, result};

const STREAM: &str = r#"---
apiVersion: example.org/v1
kind: XBucket
metadata:
  name: logs
spec:
  crossplane:
    resourceRefs:
    - apiVersion: s3.example.org/v1
      kind: Bucket
      name: logs-f2415686dc07
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: WatchCircuitClosed
    status: "True"
    type: Responsive
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: "Unready resources: a"
    reason: Creating
    status: "False"
    type: Ready
  url: s3://logs
---
apiVersion: s3.example.org/v1
kind: Bucket
metadata:
  annotations:
    crossplane.io/composition-resource-name: a
  generateName: logs-
  labels:
    crossplane.io/composite: logs
  name: logs-f2415686dc07
  ownerReferences:
  - apiVersion: example.org/v1
    blockOwnerDeletion: true
    controller: true
    kind: XBucket
    name: logs
    uid: uid-1
spec:
  days: 30
  versioning: "on"
"#;

#[tokio::test]
async fn the_stream_has_the_xrs_status_and_the_composed_resources() {
    let scene = Scene::new();
    let render = scene.render_with(|_, response| {
        desire(response, "a", &json!({"spec": {"versioning": "on", "days": 30}}));
        desired_xr(response).resource =
            encode(&json!({"spec": {"a": 1}, "status": {"url": "s3://logs"}}));
    });
    let render = render.await;
    assert_eq!((render.error, render.stdout.as_str(), render.stderr.as_str()), (None, STREAM, ""));
}

#[tokio::test]
async fn the_full_xr_has_its_own_fields_too() {
    let scene =
        Scene::new().xr(&format!("{XR}spec: {{size: 1, crossplane: {{a: b}}}}")).flags("-x");
    let xr = &scene.render().await.documents()[0];
    assert_eq!(xr["metadata"], json!({"name": "logs", "uid": "uid-1"}));
    assert_eq!(xr["spec"], json!({"size": 1, "crossplane": {"a": "b", "resourceRefs": []}}));
}

#[tokio::test]
async fn results_and_context_follow_the_resources() {
    let scene = Scene::new().flags("-r -c");
    let render = scene.render_with(|_, response| {
        desire(response, "a", &json!({}));
        response.context = encode(&json!({"k": [1]}));
        let own_reason =
            v1::Result { reason: Some("Slow".into()), ..result(Severity::Warning, "w") };
        response.results =
            vec![result(Severity::Normal, "n"), own_reason, result(Severity::Unspecified, "u")];
    });
    let documents = render.await.documents();
    let [_, _, results @ .., context] = &documents[..] else { panic!("{documents:?}") };
    let line = |r: &serde_json::Value| {
        ["severity", "reason", "message"].map(|f| r[f].as_str().unwrap()).join(" ")
    };
    assert_eq!(
        results.iter().map(line).collect::<Vec<_>>(),
        [
            "Normal SelectComposition Successfully selected composition: buckets",
            "Normal ComposeResources Pipeline step \"one\": n",
            "Warning Slow Pipeline step \"one\": w",
            "Warning ComposeResources Pipeline step \"one\" returned a result of unknown severity (assuming warning): u",
            "Normal ComposeResources Composed resource \"a\" is not yet ready",
        ]
    );
    assert_eq!(column(results, "/kind"), json!(vec!["Result"; 5]));
    assert_eq!(
        *context,
        json!({"apiVersion": "render.crossplane.io/v1beta1", "kind": "Context", "fields": {"k": [1]}})
    );
}

#[tokio::test]
async fn what_guests_print_goes_to_standard_error() {
    let step = STEP.replace("Known", r#"Known, stdout: "a\nb\n", stderr: c"#);
    let render = Scene::new().steps(&[&step]).render().await;
    assert_eq!(render.stderr, "[one] a\n[one] b\n[one] c\n");
    assert_eq!(render.documents().len(), 1);
}

#[tokio::test]
async fn stats_sum_each_steps_calls_even_if_it_fails() {
    let scene =
        Scene::new().steps(&[STEP, "{step: second, functionRef: {name: function-auto-ready}}"]);
    let scene = scene.flags("--stats");
    let render = scene.render_with(|request, response| match request.input {
        Some(_) => {
            _ = response
                .requirements
                .insert(Default::default())
                .resources
                .entry("r".into())
                .or_default()
        }
        None => response.results.push(result(Severity::Fatal, "no")),
    });
    let table = "STEP    CALLS     TIME  FUEL  PEAK MEMORY\n\
                 one         2  3.00 ms  2000      2.0 MiB\n\
                 second      1  1.50 ms  1000      2.0 MiB\n";
    assert_eq!(render.await.stderr, table);
}

#[tokio::test]
async fn a_warning_result_goes_to_standard_error_unless_results_are_printed() {
    for (flag, stderr) in [("-x", "warning: Pipeline step \"one\": w\n"), ("-r", "")] {
        let scene = Scene::new().flags(flag);
        let render = scene.render_with(|_, response| {
            response.results = vec![result(Severity::Normal, "n"), result(Severity::Warning, "w")];
        });
        assert_eq!(render.await.stderr, stderr);
    }
}
