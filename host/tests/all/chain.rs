//! `kind: Chain` with real guests. The requirements loop has a model of its own in `src`.

use bulkhead::function::{Answer, Function};
use bulkhead_proto::MAX_CALLS_PER_STEP;
use bulkhead_proto::v1::{self, RunFunctionRequest, resource_selector::Match};
use serde_json::{Value, json};

use crate::support::*;

fn chain(steps: &[Value]) -> Value {
    json!({"kind": "Chain", "spec": {"steps": steps}})
}

fn asking_for(object: &str) -> Value {
    guest(MIRROR, json!({"require": {"it": object}, "context": {object: true}}))
}

/// Crossplane's loop, in a cluster where every object exists. Also gives the number of calls.
async fn settle(function: &Function, mut sent: RunFunctionRequest) -> (Answer, usize) {
    let mut previous = None;
    for calls in 1..=MAX_CALLS_PER_STEP {
        let answer = function.run(sent.clone()).await;
        if answer.response.fatal().is_some() || answer.response.requirements == previous {
            return (answer, calls);
        }
        let fetch = |(name, selector): (&String, &v1::ResourceSelector)| {
            let Some(Match::MatchName(object)) = &selector.r#match else { panic!("asks by name") };
            let config = json!({"metadata": {"name": object}, "data": {"from": object}});
            (name.clone(), v1::Resources { items: vec![resource(config)] })
        };
        previous = answer.response.requirements;
        sent.required_resources =
            previous.iter().flat_map(|asked| &asked.resources).map(fetch).collect();
        sent.context = answer.response.context;
    }
    panic!("the requirements never settled");
}

#[tokio::test]
async fn a_chain_gives_what_separate_steps_give() {
    let function = function();
    let patch = json!({"type": "FromEnvironmentFieldPath", "fromFieldPath": "from", "toFieldPath": "data.from"});
    let base = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    let steps = [
        json!({"kind": "Input", "spec": {"environmentConfigs": [{"ref": {"name": "defaults"}}]}}),
        asking_for("settings"),
        json!({"kind": "Resources", "resources": [{"name": "map", "base": base, "patches": [patch]}]}),
        json!({}),
    ];
    let mut apart = request(json!({}));
    for step in &steps {
        let sent = RunFunctionRequest { input: object(step.clone()), ..apart.clone() };
        let response = settle(&function, sent).await.0.response;
        (apart.desired, apart.context) = (response.desired, response.context);
    }

    let (Answer { response, .. }, calls) = settle(&function, request(chain(&steps))).await;
    assert_eq!((response.fatal(), calls), (None, 3));
    assert_eq!(response.desired, apart.desired);
    assert_eq!(value(&response.context), value(&apart.context));
    assert_eq!(
        value(&response.desired.unwrap().resources["map"].resource)["data"]["from"],
        "defaults"
    );
}

#[tokio::test]
async fn each_step_sees_only_its_own_answers_under_its_own_names() {
    let steps = [asking_for("first"), asking_for("second")];
    let seen = output(&settle(&function(), request(chain(&steps))).await.0);
    let second = json!({"metadata": {"name": "second"}, "data": {"from": "second"}});
    assert_eq!(seen["required"], json!({"it": [second]}));
    assert_eq!(seen["context"], json!({"earlier": 1, "first": true, "second": true}));
}

#[tokio::test]
async fn five_steps_may_ask_and_a_sixth_is_told_of_crossplanes_limit() {
    let function = function();
    let steps = ["a", "b", "c", "d", "e", "f"].map(asking_for);
    let (five, calls) = settle(&function, request(chain(&steps[..5]))).await;
    assert_eq!((five.response.fatal(), calls), (None, 6));
    let (six, _) = settle(&function, request(chain(&steps))).await;
    assert_mentions(fatal(&six), &["input.spec.steps[5]", "at most 6 times", "split it"]);
}

#[tokio::test]
async fn a_failing_step_is_named_and_undoes_the_whole_chain() {
    let steps =
        [guest(MIRROR, json!({"remove": ["earlier"]})), guest(HOSTILE, json!({"run": "panic"}))];
    let answer = run(&function(), chain(&steps)).await;
    assert_mentions(fatal(&answer), &[HOSTILE, "input.spec.steps[1]", "on purpose"]);
    assert_eq!(answer.response.desired, request(json!({})).desired);
}

#[tokio::test]
async fn the_output_limit_holds_for_the_whole_chain() {
    let function = function_with(|settings| settings.ceilings.output = 8 << 10);
    let steps = vec![guest(HOSTILE, json!({"run": {"warn": 3000}})); 3];
    assert_eq!(run(&function, chain(&steps[..2])).await.response.fatal(), None);
    let answer = run(&function, chain(&steps)).await;
    assert_mentions(fatal(&answer), &["the Chain", "--output-limit"]);
}
