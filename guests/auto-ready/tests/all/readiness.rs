//! The guest as a whole, on a stand-in for the host.

use bulkhead_auto_ready::{prepare, run};
use bulkhead_sdk::testing::{Fixture, Outcome};
use bulkhead_sdk::{Value, json};

fn answer(request: Value) -> Outcome {
    Fixture::from_request(request).prepare(prepare).run(run)
}

fn is_ready(api_version: &str, kind: &str, mut object: Value) -> bool {
    object["apiVersion"] = api_version.into();
    object["kind"] = kind.into();
    let fixture = Fixture::new().observed("it", object).desired("it", json!({}));
    let outcome = fixture.prepare(prepare).run(run);
    assert_eq!(outcome.failure(), None);
    outcome.response()["desired"]["resources"]["it"]["ready"] == "READY_TRUE"
}

/// An object in which these conditions are true.
fn with_conditions(names: &[&str]) -> Value {
    let conditions: Value = names.iter().map(|n| json!({"type": n, "status": "True"})).collect();
    json!({"status": {"conditions": conditions}})
}

fn conditions_say_ready(conditions: Value) -> bool {
    is_ready("example.org/v1", "Queue", json!({"status": {"conditions": conditions}}))
}

#[test]
fn the_first_ready_condition_decides() {
    let [yes, no] = ["True", "False"].map(|status| json!({"type": "Ready", "status": status}));
    assert!(conditions_say_ready(json!([null, {"type": "Synced"}, yes, no])));
    assert!(!conditions_say_ready(json!([no, yes])));
    assert!(!conditions_say_ready(json!([])));
}

#[test]
fn a_malformed_condition_hides_the_others() {
    let beside = |other| conditions_say_ready(json!([{"type": "Ready", "status": "True"}, other]));
    assert!(beside(json!({"lastTransitionTime": null, "message": "a \"b\"\n", "more": [1]})));
    assert!(!beside(json!({"lastTransitionTime": "yesterday"})));
    assert!(!beside(json!({"observedGeneration": 1.5})));
    assert!(!beside(json!({"status": false})));
    assert!(!beside(json!("Synced")));
}

#[test]
fn a_decision_stands_and_what_does_not_exist_is_left_open() {
    let secret = json!({"resource": {"apiVersion": "v1", "kind": "Secret"}});
    let desired =
        json!({"resources": {"held": {"resource": {}, "ready": "READY_FALSE"}, "new": secret}});
    let observed = json!({"resources": {"held": secret, "gone": secret}});
    let outcome = answer(json!({"observed": observed, "desired": desired}));
    assert_eq!(outcome.response()["desired"], desired);
}

#[test]
fn connection_details_and_the_composites_readiness_pass_through() {
    let resource = json!({
        "resource": {},
        "connectionDetails": {"password": "aHVzaA=="},
        "ready": "READY_FALSE",
    });
    let desired = json!({"composite": resource, "resources": {"db": resource}});
    let outcome = answer(json!({"desired": desired}));
    assert_eq!(outcome.response()["desired"], desired);
    assert!(outcome.warnings().is_empty());
}

#[test]
fn the_input_may_set_the_ttl() {
    let outcome = answer(json!({"input": {"metadata": {"name": "ready"}, "ttl": "1m30s"}}));
    assert_eq!(outcome.response()["meta"]["ttl"], "90s");
    assert_eq!(answer(json!({"input": {"ttl": ""}})).response()["meta"]["ttl"], "60s");
}

#[test]
fn bad_input_is_refused_with_its_place() {
    for (input, start) in [
        (json!({"ttl": "soon"}), r#"input.ttl: "soon" is not a duration"#),
        (json!({"tttl": "1s"}), r#"input.tttl: unknown field "tttl"; did you mean "ttl"?"#),
        (json!({"metadata": {"nmae": "a"}}), "input.metadata.nmae: unknown field"),
        (
            json!({"celHealthCheckCustomization": {"a": true}}),
            "input.celHealthCheckCustomization.a: invalid type",
        ),
    ] {
        let outcome = answer(json!({"input": input}));
        assert!(outcome.failure().unwrap().starts_with(start), "{outcome:?}");
    }
}

#[test]
fn some_core_kinds_only_need_to_exist() {
    for kind in ["ConfigMap", "Namespace", "Secret", "ServiceAccount", "Service"] {
        assert!(is_ready("v1", kind, json!({})), "{kind}");
        assert!(!is_ready("example.org/v1", kind, json!({})), "{kind}");
    }
}

#[test]
fn load_balancers_need_an_address() {
    for (api_version, kind) in [("v1", "Service"), ("networking.k8s.io/v1", "Ingress")] {
        let with = |ingress: Value| {
            let status = json!({"loadBalancer": {"ingress": ingress}});
            is_ready(api_version, kind, json!({"spec": {"type": "LoadBalancer"}, "status": status}))
        };
        assert!(with(json!([{"hostname": "lb.example.org"}])));
        assert!(!with(json!([])));
    }
}

#[test]
fn workloads_need_each_count_to_be_met() {
    let available = json!([{"type": "Available", "status": "True"}]);
    for (kind, status) in [
        (
            "Deployment",
            json!({"updatedReplicas": 4, "availableReplicas": 4, "conditions": available}),
        ),
        ("ReplicaSet", json!({"availableReplicas": 5, "observedGeneration": 7})),
        (
            "StatefulSet",
            json!({"readyReplicas": 4, "currentReplicas": 4, "currentRevision": "r", "updateRevision": "r"}),
        ),
        (
            "DaemonSet",
            json!({"desiredNumberScheduled": 2, "numberReady": 2, "updatedNumberScheduled": 2, "numberAvailable": 2}),
        ),
    ] {
        let object =
            json!({"metadata": {"generation": 7}, "spec": {"replicas": 4}, "status": status});
        assert!(is_ready("apps/v1", kind, object.clone()), "{kind}");
        for field in status.as_object().unwrap().keys() {
            for wrong in [json!(null), json!(1)] {
                let mut object = object.clone();
                object["status"][field] = wrong;
                assert!(!is_ready("apps/v1", kind, object), "{kind} {field}");
            }
        }
    }
}

#[test]
fn a_replica_failure_holds_a_replica_set_back() {
    let mut set = with_conditions(&["ReplicaFailure"]);
    set["status"]["availableReplicas"] = json!(1);
    assert!(!is_ready("apps/v1", "ReplicaSet", set.clone()));
    set["status"]["conditions"][0]["status"] = json!("False");
    assert!(is_ready("apps/v1", "ReplicaSet", set));
}

#[test]
fn the_first_telling_condition_decides_for_jobs_and_autoscalers() {
    for (api_version, kind, good, bad) in [
        ("batch/v1", "Job", "Complete", "Suspended"),
        ("autoscaling/v2", "HorizontalPodAutoscaler", "ScalingLimited", "InvalidSelector"),
    ] {
        assert!(is_ready(api_version, kind, with_conditions(&["Other", good, bad])));
        assert!(!is_ready(api_version, kind, with_conditions(&[bad, good])));
        assert!(is_ready(api_version, kind, with_conditions(&[bad, "Ready"])));
    }
}

#[test]
fn a_cron_job_is_suspended_running_or_last_succeeded() {
    let cron_job = |object| is_ready("batch/v1", "CronJob", object);
    let early = "2026-03-01T09:00:00+01:00";
    let late = "2026-03-01T08:30:00Z";
    assert!(cron_job(json!({"spec": {"suspend": true}})));
    assert!(cron_job(json!({"status": {"lastScheduleTime": late, "active": [{}]}})));
    assert!(cron_job(json!({"status": {"lastScheduleTime": early, "lastSuccessfulTime": late}})));
    assert!(!cron_job(json!({"status": {"lastScheduleTime": late, "lastSuccessfulTime": early}})));
    assert!(!cron_job(json!({"status": {"lastScheduleTime": late}})));
}

#[test]
fn pods_and_claims_go_by_phase_unless_a_field_has_the_wrong_type() {
    let claim = |phase: &str, storage: &str| {
        let status = json!({"phase": phase, "capacity": {"storage": storage}});
        is_ready("v1", "PersistentVolumeClaim", json!({"status": status}))
    };
    assert!(claim("Bound", "8Gi"));
    assert!(!claim("Pending", "8Gi"));
    assert!(!claim("Bound", "8 gigs"));

    let pod = |phase: &str, port: Value| {
        let spec = json!({"containers": [{"ports": [{"containerPort": port}]}], "unheardOf": 1});
        is_ready("v1", "Pod", json!({"spec": spec, "status": {"phase": phase}}))
    };
    assert!(pod("Succeeded", json!(80)));
    assert!(!pod("Running", json!(80)));
    assert!(!pod("Succeeded", json!("80")));
}
