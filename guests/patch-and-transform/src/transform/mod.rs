//! Transforms. Their errors name a value's type and never the value, which may be a secret.

mod convert;
mod format;
mod number;
mod string;

use std::cmp::Ordering;

use bulkhead_go::{Value, regexp, strings};
use bulkhead_sdk::{Error, Result, bail};

pub use self::format::format;
use crate::patch::reach;
use crate::plan::{Deferred, Fallback, Pattern, Transform};
use crate::tree::{Node, Numbers};

/// An error lists no more of a map's keys than this.
const MAX_KEYS_SHOWN: usize = 20;

pub fn apply(transform: &Transform<'_>, value: Value) -> Result<Value> {
    match transform {
        Transform::Multiply(factor) => number::multiply(&value, *factor),
        Transform::ClampMin(least) => number::clamp(value, *least, Ordering::Less),
        Transform::ClampMax(most) => number::clamp(value, *most, Ordering::Greater),
        Transform::Map(pairs) => map(pairs, &value),
        Transform::Match(patterns, fallback) => first_match(patterns, fallback, value),
        Transform::String(transform) => string::apply(transform, value).map(Value::String),
        Transform::Convert(to, format) => convert::apply(value, *to, *format),
    }
}

/// Refuses a result that would change on its way into a resource.
pub fn require_exact(result: &Value) -> Result<()> {
    match result {
        Value::Int(integer) if !number::survives_as_float((*integer).into()) => bail!(
            "the result is an integer beyond 2^53 that Crossplane would round; convert it to a \
             string"
        ),
        Value::String(bytes) if bulkhead_scan::as_str(bytes).is_none() => {
            bail!("the result is not UTF-8 text, so a resource cannot hold it; keep it in base64")
        }
        _ => Ok(()),
    }
}

fn map(pairs: &[(&str, Option<&str>)], value: &Value) -> Result<Value> {
    let Value::String(key) = value else { return Err(wrong_type("map", "a string", value)) };
    match pairs.binary_search_by_key(&&key[..], |pair| pair.0.as_bytes()).map(|at| pairs[at].1) {
        Ok(Some(json)) => literal(json),
        Ok(None) => bail!("the map gives null for this value; use a match transform for that"),
        Err(_) => {
            let mut keys: Vec<_> = pairs.iter().take(MAX_KEYS_SHOWN).map(|pair| pair.0).collect();
            keys.extend((pairs.len() > MAX_KEYS_SHOWN).then_some("..."));
            bail!(
                "the value is none of the map's keys ({}); add it, or use a match transform with \
                 a fallback",
                keys.join(", ")
            )
        }
    }
}

fn first_match(
    patterns: &[(Deferred<'_, Pattern<'_>>, &str)],
    fallback: &Deferred<'_, Fallback<'_>>,
    value: Value,
) -> Result<Value> {
    for (pattern, result) in patterns {
        let Value::String(text) = &value else {
            return Err(wrong_type("match", "a string", &value));
        };
        let matches = match reach(pattern)? {
            Pattern::Literal(literal) => literal.as_bytes() == text,
            Pattern::Regexp(translated) => {
                regexp::compile(translated)?.is_match(&strings::to_valid_utf8(text))
            }
        };
        if matches {
            return literal(result);
        }
    }
    match reach(fallback)? {
        Fallback::Input => Ok(value),
        Fallback::Json(json) => literal(json),
    }
}

fn literal(json: &str) -> Result<Value> {
    Node::Text(json).to_value(Numbers::Floats)
}

#[cold]
fn wrong_type(transform: &str, wanted: &str, value: &Value) -> Error {
    Error::new(format!("{transform} takes {wanted}, and the value is {}", describe(value)))
}

fn describe(value: &Value) -> &'static str {
    match value {
        Value::Nil => "null",
        Value::Bool(_) => "a boolean",
        Value::Int(_) | Value::Float(_) => "a number",
        Value::String(_) => "a string",
        Value::List(_) => "a list",
        Value::Map(_) => "an object",
    }
}
