//! `int`, `float`, `dict`, and the `type` of an option.

use crate::value::{Dict, Quantity, Result, Value};

use crate::stdlib::Call;
use crate::stdlib::invocation::number;

const UNITS: [&str; 14] =
    ["n", "u", "m", "k", "K", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"];

pub(crate) fn int<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    Ok(Value::Int(match *call.value(0)? {
        Value::Int(value) => value,
        Value::Bool(value) => value.into(),
        Value::Float(value) => value as i64,
        Value::Quantity(ref quantity) => quantity.amount() as i64,
        Value::Str(ref text) => {
            let parsed = match call.get(1).map_or(Ok(10), |_| call.int(1))? {
                10 => text.parse().ok().or_else(|| with_unit(text)),
                base @ 2..=36 => in_base(text, base as u32),
                _ => return Err(call.error("'base' must be from 2 to 36")),
            };
            parsed.ok_or_else(|| call.error("the string is not a whole number of 64 bits"))?
        }
        _ => return Err(call.wrong_type(0, "a number or a string")),
    }))
}

/// Any of the three prefixes is dropped, whatever the base.
fn in_base(text: &str, base: u32) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let prefixed = matches!(text.as_bytes(), [b'0', b'b' | b'B' | b'o' | b'O' | b'x' | b'X', ..]);
    i64::from_str_radix(&text[if prefixed { 2 } else { 0 }..], base).ok()?.checked_mul(sign)
}

/// The unit is made whole first, so `"1500m"` is 0.
fn with_unit(text: &str) -> Option<i64> {
    let (count, unit) = UNITS.iter().find_map(|unit| Some((text.strip_suffix(unit)?, unit)))?;
    Some(count.parse::<i64>().ok()?.wrapping_mul(Quantity { count: 1, unit }.amount() as i64))
}

/// The first argument as `float` converts it.
pub(crate) fn float(call: &Call) -> Result<f64> {
    Ok(match *call.value(0)? {
        Value::Bool(value) => value.into(),
        Value::Quantity(ref quantity) => quantity.amount(),
        Value::Str(ref text) => match text.parse::<f64>() {
            Ok(value) if value.is_infinite() => return Err(call.error("the number is too large")),
            Ok(value) => value,
            Err(_) => return Err(call.error("the string is not a number")),
        },
        ref other => number(other).ok_or_else(|| call.wrong_type(0, "a number or a string"))?,
    })
}

pub(crate) fn dict<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let dict = Dict::default();
    match call.get(0) {
        Some(Value::Dict(source)) => {
            source.iter().for_each(|entry| dict.insert(entry.key, entry.value));
        }
        Some(empty) if call.items(empty)?.is_empty() => {}
        Some(_) => return Err(call.wrong_type(0, "a dict or an instance of a schema")),
        None => {}
    }
    call.arguments.named.iter().for_each(|(key, value)| dict.insert(*key, value.clone()));
    Value::Dict(dict).unshared()
}

/// What `option(..., type=wanted)` makes of a value.
pub(crate) fn option<'a>(call: &Call<'a>, value: Value<'a>, wanted: &str) -> Result<Value<'a>> {
    let converted = match (wanted, &value) {
        ("", _) | ("int", Value::Int(_)) | ("str", Value::Str(_)) | ("list", Value::List(_)) => {
            return Ok(value);
        }
        ("bool", Value::Str(text)) => Some(Value::Bool(matches!(&**text, "True" | "true"))),
        ("bool", Value::Bool(_) | Value::Int(_) | Value::Float(_)) => {
            Some(Value::Bool(value.is_truthy()))
        }
        ("bool", _) => Some(Value::Undefined),
        ("int", &Value::Bool(value)) => Some(Value::Int(value.into())),
        ("int", &Value::Float(value)) => Some(Value::Int(value as i64)),
        ("int", Value::Str(text)) => text.parse().ok().map(Value::Int),
        ("float", &Value::Bool(value)) => Some(Value::Float(value.into())),
        ("float", Value::Str(text)) => text.parse().ok().map(Value::Float),
        ("float", _) => number(&value).map(Value::Float),
        ("str", Value::Bool(value)) => Some(Value::string(value.to_string())),
        ("str", Value::Int(value)) => Some(Value::string(value.to_string())),
        ("str", Value::Float(value)) => Some(Value::string(value.to_string())),
        ("dict", Value::Dict(dict)) if !dict.is_instance() => return Ok(value),
        ("int" | "str" | "list" | "dict", _) => None,
        _ => return Err(call.error("'type' must be bool, int, float, str, list or dict")),
    };
    converted.ok_or_else(|| {
        let found = value.type_name();
        call.error(format_args!("the {found} that was given cannot be read as {wanted}"))
    })
}
