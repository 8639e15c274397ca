//! The XR's conditions.

use bulkhead_proto::v1::{Condition, Ready, Status, Target};
use serde_json::{Value, json};

use crate::render::scene::{Scene, XR, column, desire, desired_xr, encode};

fn conditions(xr: &Value, field: &str) -> Value {
    column(xr["status"]["conditions"].as_array().unwrap(), field)
}

async fn ready(unready: &str, declared: Ready) -> Value {
    let scene = Scene::new();
    let render = scene.render_with(|_, response| {
        desire(response, "done", &json!({})).set_ready(Ready::True);
        unready.split_whitespace().for_each(|key| _ = desire(response, key, &json!({})));
        desired_xr(response).set_ready(declared);
    });
    let condition = &render.await.documents()[0]["status"]["conditions"][2];
    json!([condition["status"], condition["message"]])
}

#[tokio::test]
async fn the_xr_is_ready_when_its_resources_are() {
    assert_eq!(ready("", Ready::Unspecified).await, json!(["True", null]));
    for (keys, names) in
        [("b a", "a, b"), ("a b c", "a, b, and c"), ("a b c d e", "a, b, c, and 2 more")]
    {
        assert_eq!(
            ready(keys, Ready::Unspecified).await,
            json!(["False", format!("Unready resources: {names}")])
        );
    }
}

#[tokio::test]
async fn a_step_may_declare_the_xrs_readiness() {
    assert_eq!(ready("a", Ready::True).await, json!(["True", null]));
    assert_eq!(ready("", Ready::False).await, json!(["False", null]));
}

#[tokio::test]
async fn conditions_are_kept_and_the_rest_of_the_status_is_replaced() {
    let status = "status: {old: 1, conditions: [{type: Kept, status: 'True', reason: Observed}]}";
    let scene = Scene::new().xr(&(XR.replace("uid-1", "uid-1, generation: 4") + status));
    let desired = json!({"status": {"conditions": [{"type": "Own", "reason": "R"}, {"type": "Kept", "reason": "R"}]}});
    let render =
        scene.render_with(|_, response| desired_xr(response).resource = encode(&desired)).await;
    let xr = &render.documents()[0];
    assert_eq!(xr["status"].get("old"), None);
    assert_eq!(
        conditions(xr, "/reason"),
        json!(["R", "Observed", "WatchCircuitClosed", "ReconcileSuccess", "Available"])
    );
    assert_eq!(conditions(xr, "/observedGeneration"), json!([null, null, 4, null, null]));
}

#[tokio::test]
async fn steps_set_conditions_but_not_crossplanes_own() {
    let for_claim = |name: &str| Condition {
        r#type: name.into(),
        status: Status::ConditionFalse.into(),
        target: Some(Target::CompositeAndClaim.into()),
        ..Condition::default()
    };
    for (kind, claim_types) in [("XBucket", json!(null)), ("Bucket", json!(["Backup"]))] {
        let scene = Scene::new().xr(&XR.replace("XBucket", kind));
        let given = ["Backup", "Ready", "Healthy", "Backup"].map(for_claim);
        let xr = &scene
            .render_with(|_, response| response.conditions = given.to_vec())
            .await
            .documents()[0];
        assert_eq!(conditions(xr, "/type"), json!(["Responsive", "Backup", "Synced", "Ready"]));
        assert_eq!(conditions(xr, "/status"), json!(["True", "False", "True", "True"]));
        assert_eq!(xr["status"]["claimConditionTypes"], claim_types);
    }
}

#[tokio::test]
async fn a_paused_or_deleted_xr_runs_no_step() {
    for (field, reason) in [
        ("annotations: {crossplane.io/paused: 'true'}", "ReconcilePaused"),
        ("deletionTimestamp: 2025-01-01T00:00:00Z", "Deleting"),
    ] {
        let render = Scene::new().xr(&XR.replace("uid: uid-1", field)).render().await;
        assert_eq!(conditions(&render.documents()[0], "/reason")[1], reason);
        assert!(render.requests.is_empty() && render.stderr.contains("does not run its pipeline"));
    }
}
