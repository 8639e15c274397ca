//! Transforms. Their errors name a value's type and never the value, which may be a secret.

mod convert;
mod string;

use std::collections::BTreeMap;

use bulkhead_go::{Value, fmt, regexp, strconv, strings};
use bulkhead_sdk::{Error, Result, bail};

use crate::patch::reach;
use crate::plan::{Deferred, Fallback, Pattern, Transform};
use crate::tree::{Node, Numbers};
use crate::warning::Loss;

/// An error lists no more of a map's keys than this.
const MAX_KEYS_SHOWN: usize = 20;

/// What one patch has lost, each with a message.
pub type Losses = BTreeMap<Loss, &'static str>;

pub fn apply(transform: &Transform<'_>, value: Value, losses: &mut Losses) -> Result<Value> {
    match transform {
        Transform::Multiply(factor) => multiply(value, *factor, losses),
        Transform::ClampMin(least) => {
            Ok(if whole(&value)? < *least { Value::Int(*least) } else { value })
        }
        Transform::ClampMax(most) => {
            Ok(if whole(&value)? > *most { Value::Int(*most) } else { value })
        }
        Transform::Map(pairs) => map(pairs, &value),
        Transform::Match(patterns, fallback) => first_match(patterns, fallback, value),
        Transform::String(transform) => string::apply(transform, value, losses).map(Value::String),
        Transform::Convert(to, format) => convert::apply(value, *to, *format),
    }
}

/// Go's `fmt.Sprintf`.
pub fn format(format: &str, operands: &[Value], losses: &mut Losses) -> Vec<u8> {
    let formatted = fmt::sprintf(format, operands);
    if formatted.complains {
        let message = "fmt does not fit the values, so the result holds a marker that starts with \
                       %!; give each value one verb, and convert a number to int64 before %d";
        losses.insert(Loss::FormatMismatch, message);
    }
    formatted.text
}

fn multiply(value: Value, factor: i64, losses: &mut Losses) -> Result<Value> {
    if let Value::Float(number) = value {
        return Ok(Value::Float(number * factor as f64));
    }
    let (product, wrapped) = whole(&value)?.overflowing_mul(factor);
    if wrapped {
        let message = "a product does not fit in int64 and wraps around; convert to float64 first";
        losses.insert(Loss::IntegerOverflow, message);
    }
    Ok(Value::Int(product))
}

fn whole(value: &Value) -> Result<i64> {
    match value {
        Value::Int(number) => Ok(*number),
        Value::Float(number) => Ok(strconv::truncate(*number)),
        other => Err(wrong_type("math", "a number", other)),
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
    let found = match value {
        Value::Nil => "null",
        Value::Bool(_) => "a boolean",
        Value::Int(_) | Value::Float(_) => "a number",
        Value::String(_) => "a string",
        Value::List(_) => "a list",
        Value::Map(_) => "an object",
    };
    Error::new(format!("{transform} takes {wanted}, and the value is {found}"))
}
