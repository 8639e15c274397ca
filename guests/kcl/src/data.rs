//! Plain data, as KCL values and as JSON.

use bulkhead_kcl_lang::formats::{Style, json};
use bulkhead_kcl_lang::value::{Arena, Dict, DictBuilder, Value};
use bulkhead_sdk::{Error, Result, pointer};
use serde::de::DeserializeOwned;

pub type Json = serde_json::Value;
pub type Object = serde_json::Map<String, Json>;

/// For `map_err`, on what the language's library refuses.
pub fn refused(error: bulkhead_kcl_lang::value::Error) -> Error {
    Error::new(error.0.message)
}

pub fn to_json(value: Value) -> Result<String> {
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

pub fn as_dict<'a>(value: Option<Value<'a>>) -> Option<&'a Dict<'a>> {
    match value? {
        Value::Dict(dict) => Some(dict),
        _ => None,
    }
}

pub fn as_str<'a>(value: Option<Value<'a>>) -> Option<&'a str> {
    match value? {
        Value::Str(text) => Some(text),
        _ => None,
    }
}

pub fn dict<'a>(
    arena: &'a Arena,
    members: impl IntoIterator<Item = (&'a str, Value<'a>)>,
) -> &'a Dict<'a> {
    let members = members.into_iter();
    let mut dict = DictBuilder::new(arena, members.size_hint().1.unwrap_or_default());
    members.for_each(|(key, value)| dict.insert(key, value));
    dict.finish()
}

pub fn members<'a>(dict: &Dict<'a>) -> impl Iterator<Item = (&'a str, Value<'a>)> + use<'a> {
    dict.entries().iter().map(|entry| (entry.key, entry.value))
}

/// A copy with a key set or, for `None`, taken out.
pub fn with<'a>(
    arena: &'a Arena,
    from: &Dict<'a>,
    key: &'a str,
    value: Option<Value<'a>>,
) -> &'a Dict<'a> {
    let Some(value) = value else {
        return dict(arena, members(from).filter(|member| member.0 != key));
    };
    let mut copy = DictBuilder::from_dict(arena, from, 1);
    copy.insert(key, value);
    copy.finish()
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
