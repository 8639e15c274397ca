//! Checks an input against the JSON Schema that its guest carries.

use bulkhead_proto::Document;
use bulkhead_schema::{Mismatch, Schema};
use serde_json::json;

use crate::sandbox::bindings::problems::{Place, Problem};

/// No input counts as `{}`, which is how every SDK shows it to a guest.
pub fn check(schema: Option<&Schema>, input: Option<&Document>) -> Result<(), Problem> {
    let Some(schema) = schema else { return Ok(()) };
    let at = |pointer, message| Problem { message, place: Some(Place { pointer, position: None }) };
    let value = input.map_or_else(|| Ok(json!({})), Document::to_value);
    let value = value.map_err(|error| at(String::new(), error.to_string()))?;
    schema.check(&value).map_err(|Mismatch { pointer, message }| at(pointer, message))
}
