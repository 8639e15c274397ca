//! The guest as a whole, on a stand-in for the host.

mod merging;
mod reconciles;
mod record;
mod requirements;
mod selection;

use bulkhead_environment_configs::{prepare, run};
use bulkhead_sdk::testing::{Fixture, Outcome};
use bulkhead_sdk::{Value, json};

const ENVIRONMENT: &str = "apiextensions.crossplane.io/environment";
const LIST: &str = "apiextensions.crossplane.io/environments";

/// A step with this `spec`, whose sources Crossplane has answered in order.
fn step(spec: Value, answers: &[&[Value]]) -> Fixture {
    let composite = json!({"spec": {"stage": "prod", "zones": ["a", "b"], "size": 3}});
    step_for(composite, spec, answers)
}

fn step_for(composite: Value, spec: Value, answers: &[&[Value]]) -> Fixture {
    let fixture = Fixture::new().prepare(prepare).input(json!({"spec": spec})).composite(composite);
    let asked = requirements(&fixture.run(run));
    asked
        .keys()
        .zip(answers)
        .fold(fixture, |fixture, (name, configs)| fixture.required(name, configs.to_vec()))
}

fn requirements(outcome: &Outcome) -> serde_json::Map<String, Value> {
    outcome.response()["requirements"]["resources"].as_object().cloned().unwrap_or_default()
}

fn config(name: &str, data: Value) -> Value {
    json!({"metadata": {"name": name}, "data": data})
}

/// Configs that are told apart by name alone.
fn configs(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| config(name, json!({}))).collect()
}

fn reference(name: &str) -> Value {
    json!({"ref": {"name": name}})
}

/// A source that selects by the XR's stage, with further options.
fn by_stage(mut options: Value) -> Value {
    options["matchLabels"] = json!([{"key": "stage", "valueFromFieldPath": "spec.stage"}]);
    json!({"type": "Selector", "selector": options})
}

/// The names of the configs under `listEnvironments`.
fn listed(outcome: &Outcome) -> Vec<&str> {
    let list = outcome.context(LIST).as_array().unwrap();
    list.iter().map(|config| config["metadata"]["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_fails(outcome: &Outcome, part: &str) {
    assert!(outcome.failure().is_some_and(|message| message.contains(part)), "{outcome:?}");
}

fn reasons(outcome: &Outcome) -> Vec<&str> {
    let results = outcome.response()["results"].as_array().into_iter().flatten();
    results.filter_map(|result| result["reason"].as_str()).collect()
}
