//! The guest as a whole, on a stand-in for the host.

mod checking;
mod context;
mod requirements;
mod selection;

use bulkhead_extra_resources::{check, prepare, run};
use bulkhead_sdk::testing::{Fixture, Outcome};
use bulkhead_sdk::{Value, json};

const KEY: &str = "apiextensions.crossplane.io/extra-resources";

/// A step with this `spec`, in Crossplane's first call.
fn step(spec: Value) -> Fixture {
    let composite = json!({"spec": {"stage": "prod", "tenant": 7531}});
    Fixture::new().prepare(prepare).input(json!({"spec": spec})).composite(composite)
}

fn step_of(sources: &[Value]) -> Fixture {
    step(json!({"extraResources": sources}))
}

/// Runs the step once Crossplane has answered each of its requirements with these objects.
fn answered(fixture: Fixture, found: &[Value]) -> Outcome {
    let asked = requirements(&fixture.run(run));
    asked.keys().fold(fixture, |fixture, name| fixture.required(name, found.to_vec())).run(run)
}

fn requirements(outcome: &Outcome) -> serde_json::Map<String, Value> {
    outcome.response()["requirements"]["resources"].as_object().cloned().unwrap_or_default()
}

fn source(into: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = json!("v1");
    fields["kind"] = json!("ConfigMap");
    fields["into"] = json!(into);
    fields
}

fn reference(into: &str) -> Value {
    source(into, json!({"ref": {"name": "settings"}}))
}

fn selecting(selector: Value) -> Value {
    source("found", json!({"type": "Selector", "selector": selector}))
}

fn optional_label(path: &str) -> Value {
    json!({"key": "a", "valueFromFieldPath": path, "fromFieldPathPolicy": "Optional"})
}

fn named(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| json!({"metadata": {"name": name}})).collect()
}

/// The names of the objects under `found`.
fn found(outcome: &Outcome) -> Vec<&str> {
    let list = outcome.context(KEY)["found"].as_array().unwrap();
    list.iter().map(|object| object["metadata"]["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_fails(outcome: &Outcome, part: &str) {
    assert!(outcome.failure().is_some_and(|message| message.contains(part)), "{outcome:?}");
}
