//! A model of how Crossplane calls a step until its requirements settle, for tests.

use std::collections::BTreeMap;

use bulkhead_proto::v1::resource_selector::Match;
use bulkhead_proto::v1::{self, RunFunctionRequest, RunFunctionResponse};
use bulkhead_proto::{Document, MAX_CALLS_PER_STEP};
use bytes::Bytes;
use serde_json::{Value, json};

pub fn value(object: &Option<Bytes>) -> Value {
    Document::from_struct(object.clone().unwrap_or_default()).to_value().unwrap()
}

pub fn object(value: &Value) -> Option<Bytes> {
    Some(Document::encode(value).unwrap().to_struct().unwrap())
}

/// The answers with which Crossplane opens the next reconcile.
pub fn fetch(requirements: &Option<v1::Requirements>) -> BTreeMap<String, v1::Resources> {
    let asked = requirements.clone().unwrap_or_default();
    answer(&asked.resources).into_iter().chain(answer(&asked.extra_resources)).collect()
}

/// Each name exists, but for "missing".
fn answer(selectors: &BTreeMap<String, v1::ResourceSelector>) -> BTreeMap<String, v1::Resources> {
    let found = |(name, selector): (&String, &v1::ResourceSelector)| {
        let Some(Match::MatchName(wanted)) = &selector.r#match else { panic!("asks by name") };
        let item = v1::Resource {
            resource: object(&json!({"metadata": {"name": wanted}})),
            ..Default::default()
        };
        (
            name.clone(),
            v1::Resources { items: Vec::from_iter((wanted != "missing").then_some(item)) },
        )
    };
    selectors.iter().map(found).collect()
}

/// Crossplane's loop; gives the last response and the number of calls.
pub async fn settle(
    mut request: RunFunctionRequest,
    call: impl AsyncFn(RunFunctionRequest) -> RunFunctionResponse,
) -> (RunFunctionResponse, usize) {
    let given = request.required_resources.clone();
    let mut previous = None;
    for calls in 1..=MAX_CALLS_PER_STEP {
        let response = call(request.clone()).await;
        let mut next = given.clone();
        let asked = response.requirements.clone().unwrap_or_default();
        next.extend(answer(&asked.resources));
        request.extra_resources = answer(&asked.extra_resources);
        if response.fatal().is_some()
            || response.requirements == previous
            || (calls == 1 && next == given && request.extra_resources.is_empty())
        {
            return (response, calls);
        }
        request.required_resources = next;
        request.context = response.context;
        previous = response.requirements;
    }
    panic!("the requirements never settled");
}
