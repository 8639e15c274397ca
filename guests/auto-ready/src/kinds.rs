//! Health checks for Kubernetes' own kinds, most of which have no `Ready` condition.

use bulkhead_go::time::Timestamp;
use bulkhead_sdk::Document;
use serde_json::Value;

use crate::schemas;
use crate::shape::Shape;

/// Whether the object is of a kind that has a check, and passes it.
pub fn is_healthy(object: &Document) -> bool {
    let api_version = read(object, "/apiVersion");
    let kind = read(object, "/kind");
    let (Some(api_version), Some(kind)) = (api_version.as_str(), kind.as_str()) else {
        return false;
    };
    // The original decodes these kinds whole, and takes a failure to do so for bad health.
    let typed = |schema: &Shape, check: fn(&Value) -> bool| {
        let object = read(object, "");
        check(&object) && schema.admits(&object)
    };
    // `/v1` spells out the core group's empty name.
    match (if api_version == "/v1" { "v1" } else { api_version }, kind) {
        ("v1", "ConfigMap" | "Namespace" | "Secret" | "ServiceAccount") => true,
        ("v1", "PersistentVolumeClaim") => typed(&schemas::VOLUME_CLAIM, volume_claim),
        ("v1", "Pod") => typed(&schemas::POD, pod),
        ("v1", "Service") => read(object, "/spec/type") != "LoadBalancer" || has_address(object),
        ("apps/v1", "DaemonSet") => daemon_set(&read(object, "/status")),
        ("apps/v1", "Deployment") => deployment(replicas(object), &read(object, "/status")),
        ("apps/v1", "ReplicaSet") => typed(&schemas::REPLICA_SET, replica_set),
        ("apps/v1", "StatefulSet") => stateful_set(replicas(object), &read(object, "/status")),
        ("autoscaling/v2", "HorizontalPodAutoscaler") => typed(&schemas::AUTOSCALER, autoscaler),
        ("batch/v1", "CronJob") => typed(&schemas::CRON_JOB, cron_job),
        ("batch/v1", "Job") => typed(&schemas::JOB, job),
        ("networking.k8s.io/v1", "Ingress") => has_address(object),
        _ => false,
    }
}

fn volume_claim(claim: &Value) -> bool {
    claim["status"]["phase"] == "Bound"
}

fn pod(pod: &Value) -> bool {
    let status = &pod["status"];
    status["phase"] == "Succeeded"
        || (status["phase"] == "Running"
            && pod["spec"]["restartPolicy"] == "Always"
            && holds(status, "Ready"))
}

fn has_address(object: &Document) -> bool {
    !items(&read(object, "/status/loadBalancer/ingress")).is_empty()
}

fn daemon_set(status: &Value) -> bool {
    count(&status["desiredNumberScheduled"]).is_some_and(|wanted| {
        all_count(status, &["numberReady", "updatedNumberScheduled", "numberAvailable"], wanted)
    })
}

fn deployment(wanted: i64, status: &Value) -> bool {
    all_count(status, &["updatedReplicas", "availableReplicas"], wanted)
        && holds(status, "Available")
}

fn replica_set(set: &Value) -> bool {
    let status = &set["status"];
    let or_zero = |number: &Value| count(number).unwrap_or(0);
    or_zero(&status["observedGeneration"]) >= or_zero(&set["metadata"]["generation"])
        && !holds(status, "ReplicaFailure")
        && or_zero(&status["availableReplicas"]) >= count(&set["spec"]["replicas"]).unwrap_or(1)
}

fn stateful_set(wanted: i64, status: &Value) -> bool {
    all_count(status, &["readyReplicas", "currentReplicas"], wanted)
        && status["currentRevision"].is_string()
        && status["currentRevision"] == status["updateRevision"]
}

fn autoscaler(autoscaler: &Value) -> bool {
    let verdict = true_conditions(&autoscaler["status"]).find_map(|name| match name {
        "ScalingActive" | "ScalingLimited" => Some(true),
        "FailedGetScale" | "FailedUpdateScale" | "FailedGetResourceMetric" | "InvalidSelector" => {
            Some(false)
        }
        _ => None,
    });
    verdict == Some(true)
}

fn cron_job(cron_job: &Value) -> bool {
    let status = &cron_job["status"];
    let time = |field: &str| status[field].as_str().and_then(Timestamp::parse);
    cron_job["spec"]["suspend"] == true
        || time("lastScheduleTime").is_some_and(|scheduled| {
            !items(&status["active"]).is_empty() || time("lastSuccessfulTime") >= Some(scheduled)
        })
}

fn job(job: &Value) -> bool {
    let decides = |name: &&str| matches!(*name, "Complete" | "Failed" | "Suspended");
    true_conditions(&job["status"]).find(decides) == Some("Complete")
}

/// The part at a pointer, or null.
fn read(object: &Document, pointer: &str) -> Value {
    object.get(pointer).ok().flatten().unwrap_or_default()
}

fn replicas(object: &Document) -> i64 {
    count(&read(object, "/spec/replicas")).unwrap_or(1)
}

fn count(number: &Value) -> Option<i64> {
    number.as_f64().map(|number| number as i64)
}

/// Kubernetes leaves out a count of zero, yet the original does not read a missing one as zero.
fn all_count(status: &Value, fields: &[&str], wanted: i64) -> bool {
    fields.iter().all(|field| count(&status[field]) == Some(wanted))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn true_conditions(status: &Value) -> impl Iterator<Item = &str> {
    let conditions = items(&status["conditions"]).iter();
    conditions.filter(|c| c["status"] == "True").filter_map(|c| c["type"].as_str())
}

fn holds(status: &Value, condition: &str) -> bool {
    true_conditions(status).any(|name| name == condition)
}
