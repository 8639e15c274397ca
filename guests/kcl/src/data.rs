//! Plain data, as KCL values and as JSON.

use bulkhead_kcl_lang::formats::{Style, json};
use bulkhead_kcl_lang::value::{Dict, Entry, Merge, Str, Value};
use bulkhead_sdk::{Error, Result, pointer};
use serde::de::DeserializeOwned;

pub type Json = serde_json::Value;
pub type Object = serde_json::Map<String, Json>;

/// For `map_err`, on what the language's library refuses.
pub fn refused(error: bulkhead_kcl_lang::value::Error) -> Error {
    Error::new(error.0.message)
}

pub fn to_json(value: &Value) -> Result<String> {
    let mut text = String::with_capacity(1024);
    json::write_compact(value, &Style::default(), &mut text).map_err(refused)?;
    Ok(text)
}

/// Decodes JSON text. An error names the field below `name`.
pub fn decode<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    bulkhead_strict::decode(json).map_err(|wrong| {
        Error::new(format!("{}: {}", pointer::to_field_path(name, &wrong.pointer), wrong.message))
    })
}

pub fn as_dict<'a>(value: Option<Value<'a>>) -> Option<Dict<'a>> {
    match value? {
        Value::Dict(dict) => Some(dict),
        _ => None,
    }
}

pub fn as_str<'a>(value: Option<Value<'a>>) -> Option<Str<'a>> {
    match value? {
        Value::Str(text) => Some(text),
        _ => None,
    }
}

/// A dict of members whose keys all differ.
pub fn dict<'a>(members: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Dict<'a> {
    Dict::new(
        members.into_iter().map(|(key, value)| Entry::new(key, Merge::Union, value)).collect(),
    )
}

pub fn members<'a>(dict: &Dict<'a>) -> impl Iterator<Item = (Str<'a>, Value<'a>)> {
    dict.iter().map(|entry| (entry.key, entry.value))
}

/// A copy with a key set or, for `None`, taken out.
pub fn with<'a>(from: &Dict<'a>, key: &'a str, value: Option<Value<'a>>) -> Dict<'a> {
    let Some(value) = value else {
        return Dict::new(from.iter().filter(|entry| entry.key != key).collect());
    };
    let copy = Dict::new(from.entries().to_vec());
    copy.insert(key, value);
    copy
}

/// Lays one value over another. Objects merge; any other value, null too, replaces.
pub fn merge(lower: &mut Json, upper: Json) {
    match (lower, upper) {
        (Json::Object(lower), Json::Object(upper)) => {
            for (key, upper) in upper {
                merge(lower.entry(key).or_insert(Json::Null), upper);
            }
        }
        (lower, upper) => *lower = upper,
    }
}
