//! `kind: Chain` with real guests. The requirements loop has a model of its own in `src`.

use serde_json::{Value, json};

use crate::support::*;

fn asking_for(object: &str) -> Value {
    guest(MIRROR, json!({"require": {"it": object}, "context": {object: true}}))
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
    let function = function_with(|options| options.ceilings.output = 8 << 10);
    let steps = vec![guest(HOSTILE, json!({"run": {"warn": 3000}})); 3];
    assert_eq!(run(&function, chain(&steps[..2])).await.response.fatal(), None);
    let answer = run(&function, chain(&steps)).await;
    assert_mentions(fatal(&answer), &["the Chain", "--output-limit"]);
}
