//! Makes requests, and reads answers. The tests of the built-in guests use this file too.

use bulkhead_function::{Answer, Function};
use bulkhead_proto::v1::{self, RunFunctionRequest, resource_selector::Match};
use bulkhead_proto::{Document, MAX_CALLS_PER_STEP};
use bytes::Bytes;
use serde_json::{Value, json};

/// An input of `kind: Chain`.
pub fn chain(steps: &[Value]) -> Value {
    json!({"kind": "Chain", "spec": {"steps": steps}})
}

/// An input of `kind: Guest`.
pub fn guest(source: &str, input: Value) -> Value {
    json!({"kind": "Guest", "spec": {"source": source, "input": input}})
}

/// A request in which an earlier step has composed `earlier`, and left it in the context too.
pub fn request(input: Value) -> RunFunctionRequest {
    RunFunctionRequest {
        meta: Some(v1::RequestMeta { tag: "tag".into(), ..Default::default() }),
        observed: Some(v1::State {
            composite: Some(resource(json!({"apiVersion": "example.org/v1", "kind": "App"}))),
            ..Default::default()
        }),
        desired: Some(v1::State {
            resources: [("earlier".into(), resource(json!({"kind": "Earlier"})))].into(),
            ..Default::default()
        }),
        context: object(json!({"earlier": 1})),
        input: object(input),
        ..Default::default()
    }
}

pub async fn run(function: &Function, input: Value) -> Answer {
    function.run(request(input)).await
}

pub fn resource(body: Value) -> v1::Resource {
    v1::Resource { resource: object(body), ..Default::default() }
}

pub fn object(value: Value) -> Option<Bytes> {
    Some(Document::encode(&value).unwrap().to_struct().unwrap())
}

pub fn value(object: &Option<Bytes>) -> Value {
    Document::from_struct(object.clone().unwrap_or_default()).to_value().unwrap()
}

/// The message of the Fatal result, which must be there.
#[track_caller]
pub fn fatal(answer: &Answer) -> &str {
    &answer.response.fatal().expect("a Fatal result").message
}

/// The output of a run, which must have succeeded.
#[track_caller]
pub fn output(answer: &Answer) -> Value {
    assert_eq!(answer.response.fatal(), None);
    value(&answer.response.output)
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{message:?} does not mention {part:?}");
    }
}

/// Crossplane's loop, in a cluster where every object exists. Also gives the number of calls.
pub async fn settle(function: &Function, mut sent: RunFunctionRequest) -> (Answer, usize) {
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
