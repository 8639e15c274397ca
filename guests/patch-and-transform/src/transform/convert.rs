//! The `convert` transform.

use bulkhead_go::strconv::{self, FloatFormat};
use bulkhead_go::{Value, json, quantity, strings};
use bulkhead_sdk::{Error, Result, bail};

use super::number::truncate;
use super::wrong_type;
use crate::plan::{Format, Type};

pub fn apply(value: Value, to: Type, format: Format) -> Result<Value> {
    Ok(match (&value, to, format) {
        (Value::Nil | Value::List(_) | Value::Map(_), ..) => {
            return Err(wrong_type("convert", "a string, a number or a boolean", &value));
        }
        (Value::String(_), Type::String, _)
        | (Value::Bool(_), Type::Bool, _)
        | (Value::Int(_), Type::Int, _)
        | (Value::Float(_), Type::Float, _) => value,
        (Value::String(text), ..) => parse(text, to, format)?,

        (Value::Bool(truth), Type::String, Format::None) => strconv::format_bool(*truth).into(),
        (Value::Bool(truth), Type::Int, Format::None) => Value::Int((*truth).into()),
        (Value::Bool(truth), Type::Float, Format::None) => Value::Float((*truth).into()),

        (Value::Int(number), Type::String, Format::None) => number.to_string().into(),
        (Value::Int(number), Type::Bool, Format::None) => Value::Bool(*number == 1),
        (Value::Int(number), Type::Float, Format::None) => Value::Float(*number as f64),

        (Value::Float(number), Type::String, Format::None) => {
            strconv::format_float(*number, FloatFormat::Fixed, None).into()
        }
        (Value::Float(number), Type::Bool, Format::None) => Value::Bool(*number == 1.0),
        (Value::Float(number), Type::Int, Format::None) => Value::Int(truncate(*number)?),

        _ => return Err(wrong_type("this conversion", "a string", &value)),
    })
}

fn parse(bytes: &[u8], to: Type, format: Format) -> Result<Value> {
    let text = strings::to_valid_utf8(bytes);
    let json = |fits: fn(&Value) -> bool| {
        json::unmarshal(bytes).ok().filter(|value| *value == Value::Nil || fits(value))
    };
    let (parsed, wanted) = match (to, format) {
        (Type::Bool, Format::None) => {
            (strconv::parse_bool(&text).map(Value::Bool), "true or false")
        }
        (Type::Int, Format::None) => (text.parse().ok().map(Value::Int), "a 64-bit integer"),
        (Type::Float, Format::None) => (strconv::parse_float(&text).map(Value::Float), "a number"),
        (Type::Float, Format::Quantity) => {
            (quantity::parse(&text).map(Value::Float), "a quantity such as 250m or 2Gi")
        }
        (Type::Object, Format::Json) => {
            (json(|value| matches!(value, Value::Map(_))), "a JSON object")
        }
        (Type::Array, Format::Json) => {
            (json(|value| matches!(value, Value::List(_))), "a JSON array")
        }
        _ => bail!(
            "format does not go with toType: object and array need json, and only float64 takes \
             quantity"
        ),
    };
    parsed.ok_or_else(|| Error::new(format!("the value is a string that does not hold {wanted}")))
}
