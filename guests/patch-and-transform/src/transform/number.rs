//! The `math` transform, and the limits of numbers that travel as floats.

use std::cmp::Ordering;

use bulkhead_go::Value;
use bulkhead_sdk::{Result, bail};

use super::wrong_type;

/// A float holds every integer up to this one.
const MAX_EXACT_INTEGER: u64 = 1 << f64::MANTISSA_DIGITS;

/// The integer that a float is written as in JSON, if it is whole.
pub fn as_integer(number: f64) -> Option<i128> {
    if number.abs() <= MAX_EXACT_INTEGER as f64 {
        let whole = number as i64;
        return (whole as f64 == number).then_some(whole.into());
    }
    number.to_string().parse().ok()
}

/// Whether an integer has the same digits after Crossplane has carried it as a float.
pub fn survives_as_float(integer: i128) -> bool {
    as_integer(integer as f64) == Some(integer)
}

pub fn multiply(value: &Value, factor: i64) -> Result<Value> {
    let product = match *value {
        Value::Int(number) => number.checked_mul(factor),
        Value::Float(number) => {
            match as_integer(number).and_then(|whole| whole.checked_mul(factor.into())) {
                None => return Ok(Value::Float(number * factor as f64)),
                Some(exact) if survives_as_float(exact) => return Ok(Value::Float(exact as f64)),
                // A later transform may still make a string of it.
                Some(exact) => exact.try_into().ok(),
            }
        }
        _ => return Err(wrong_type("math", "a number", value)),
    };
    let Some(product) = product else {
        bail!("the product does not fit in a 64-bit integer; clamp the value, or use a larger unit")
    };
    Ok(Value::Int(product))
}

/// Gives the limit in place of a value that is on the side `beyond` of it.
pub fn clamp(value: Value, limit: i64, beyond: Ordering) -> Result<Value> {
    let side = match value {
        Value::Int(number) => Some(number.cmp(&limit)),
        Value::Float(number) => number.partial_cmp(&(limit as f64)),
        _ => return Err(wrong_type("math", "a number", &value)),
    };
    Ok(if side == Some(beyond) { Value::Int(limit) } else { value })
}

/// Drops a number's fraction.
pub fn truncate(number: f64) -> Result<i64> {
    if !(i64::MIN as f64..i64::MAX as f64).contains(&number) {
        bail!("the number does not fit in a 64-bit integer; convert it to a string");
    }
    Ok(number as i64)
}
