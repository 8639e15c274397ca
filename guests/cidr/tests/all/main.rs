//! The guest as a whole, on a stand-in for the host.

mod arithmetic;
mod checking;
mod state;

use bulkhead_cidr::{check, prepare, run};
use bulkhead_sdk::testing::{Fixture, Outcome};
use bulkhead_sdk::{Value, json};

fn step(input: Value) -> Fixture {
    Fixture::new().prepare(prepare).input(input)
}

fn result(outcome: &Outcome) -> Value {
    outcome.desired_composite()["status"]["atFunction"]["cidr"].clone()
}

/// Runs a function twice: with its parameters in the input, and with each in a field of the XR.
fn both_ways(function: &str, parameters: &Value) -> [Outcome; 2] {
    let mut literal = parameters.clone();
    literal["cidrFunc"] = json!(function);
    let mut by_fields = json!({"cidrFuncField": "spec.cidrFunc"});
    for name in parameters.as_object().unwrap().keys() {
        by_fields[format!("{name}Field")] = json!(format!("spec.{name}"));
    }
    [step(literal.clone()).run(run), step(by_fields).composite(json!({"spec": literal})).run(run)]
}

#[track_caller]
fn assert_gives(function: &str, parameters: Value, expected: Value) {
    for outcome in both_ways(function, &parameters) {
        assert_eq!(result(&outcome), expected, "{parameters}");
    }
}

/// The error must blame the parameter, and show no prefix.
#[track_caller]
fn assert_refuses(function: &str, parameters: Value, blamed: &str) {
    for outcome in both_ways(function, &parameters) {
        assert_fails(&outcome, &format!("input.{blamed}"));
        assert!(!outcome.failure().unwrap().contains("172."), "{outcome:?}");
    }
}

#[track_caller]
fn assert_fails(outcome: &Outcome, part: &str) {
    assert!(outcome.failure().is_some_and(|message| message.contains(part)), "{outcome:?}");
}
