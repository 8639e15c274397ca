//! The `Ready` condition, which any kind may have.

use std::borrow::Cow;

use bulkhead_go::time::Timestamp;
use bulkhead_sdk::Document;
use serde::Deserialize;

/// Crossplane's condition. The unused fields are here to have their types checked.
#[derive(Deserialize)]
struct Condition<'a> {
    #[serde(rename = "type", borrow)]
    name: Option<Text<'a>>,
    status: Option<Text<'a>>,
    #[serde(rename = "reason")]
    _reason: Option<Text<'a>>,
    #[serde(rename = "message")]
    _message: Option<Text<'a>>,
    #[serde(rename = "lastTransitionTime")]
    _last_transition_time: Option<Timestamp>,
    #[serde(rename = "observedGeneration")]
    _observed_generation: Option<i64>,
}

/// Serde borrows a `Cow` only when it is a field of its own.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn is(text: &Option<Text>, expected: &str) -> bool {
    text.as_ref().is_some_and(|text| text.0 == expected)
}

/// Whether the first `Ready` condition is true.
///
/// As in the original, one malformed condition of any type hides them all.
pub fn is_ready(object: &Document) -> bool {
    let Some(json) = object.json_at("/status/conditions") else { return false };
    let conditions: Vec<Option<Condition>> = serde_json::from_str(&json).unwrap_or_default();
    let ready = conditions.iter().flatten().find(|condition| is(&condition.name, "Ready"));
    ready.is_some_and(|condition| is(&condition.status, "True"))
}
