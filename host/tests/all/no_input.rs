//! A step with no input runs auto-ready, but never so that Crossplane deletes everything.

use std::sync::Arc;

use bulkhead_compose::validate::{Pipeline, Scope};
use bulkhead_function::Checks;
use bulkhead_proto::v1::{self, RunFunctionRequest};
use serde_json::{Value, json};

use crate::support::*;

/// The first step's request, for an XR that has a composed resource.
fn first_step(input: Value) -> RunFunctionRequest {
    let mut sent = request(input);
    sent.observed
        .as_mut()
        .unwrap()
        .resources
        .insert("live".into(), resource(json!({"kind": "Live"})));
    sent.desired = Some(v1::State::default());
    sent
}

fn environment() -> Value {
    json!({"apiVersion": "environmentconfigs.fn.crossplane.io/v1beta1", "kind": "Input", "spec": {}})
}

fn kcl(source: &str) -> Value {
    json!({"kind": "KCLInput", "spec": {"source": source}})
}

#[tokio::test]
async fn it_is_fatal_while_resources_exist_and_nothing_is_desired() {
    let function = function();
    for sent in [
        RunFunctionRequest { input: None, ..first_step(json!({})) },
        RunFunctionRequest { desired: None, ..first_step(json!({})) },
        first_step(chain(&[environment(), json!({})])),
    ] {
        assert_mentions(fatal(&function.run(sent).await), &["no input", "--default-guest"]);
    }
}

#[tokio::test]
async fn it_runs_for_a_new_xr_and_after_a_step_that_wants_nothing() {
    let function = function();
    let new_xr = RunFunctionRequest { desired: None, ..request(json!({})) };
    assert_eq!(function.run(new_xr).await.response.fatal(), None);

    let template = "{{ if false }}unused{{ end }}";
    for earlier in [
        kcl("items = []"),
        json!({"kind": "GoTemplate", "source": "Inline", "inline": {"template": template}}),
    ] {
        let answer = function.run(first_step(chain(&[earlier.clone(), json!({})]))).await;
        assert_eq!(answer.response.fatal(), None, "{earlier}");
    }
}

#[tokio::test]
async fn it_runs_when_the_step_or_the_operator_names_auto_ready() {
    let named = json!({"apiVersion": "autoready.fn.crossplane.io/v1beta1", "kind": "Input"});
    assert_eq!(function().run(first_step(named)).await.response.fatal(), None);
    let function = function_with(&["--default-guest=auto-ready"]);
    assert_eq!(function.run(first_step(json!({}))).await.response.fatal(), None);
}

#[tokio::test]
async fn validate_refuses_it_where_no_earlier_step_can_compose() {
    let checks =
        Arc::new(Checks { function: function().into(), tenant: "a".into(), scheduler: None });
    let step =
        |input: Value| json!({"step": "s", "functionRef": {"name": "bulkhead"}, "input": input});
    let other = json!({"step": "s", "functionRef": {"name": "function-other"}});
    for (kind, steps, places) in [
        ("Composition", vec![step(Value::Null)], vec!["/spec/pipeline/0/input"]),
        (
            "Composition",
            vec![step(environment()), step(Value::Null)],
            vec!["/spec/pipeline/1/input"],
        ),
        (
            "Composition",
            vec![step(chain(&[json!({})]))],
            vec!["/spec/pipeline/0/input/spec/steps/0"],
        ),
        (
            "Composition",
            vec![step(kcl("items = option('params').items")), step(Value::Null)],
            vec![],
        ),
        ("Composition", vec![other, step(Value::Null)], vec![]),
        ("Operation", vec![step(Value::Null)], vec![]),
    ] {
        let object = json!({"kind": kind, "spec": {"pipeline": steps}});
        let findings =
            Pipeline::of(&object).unwrap().check(&Scope::Replaceable, &checks, None).await;
        let found: Vec<_> = findings.iter().map(|finding| finding.pointer.as_str()).collect();
        assert_eq!(found, places, "{object}");
    }
}
