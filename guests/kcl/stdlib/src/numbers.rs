//! The builtins for numbers. Most give `Undefined` for anything else.

use bulkhead_kcl_signatures::Native;
use bulkhead_kcl_value::{Result, Value};

use crate::Call;
use crate::invocation::number;

pub(crate) fn abs<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    Ok(match call.value(0)? {
        Value::Int(value) => Value::Int(value.wrapping_abs()),
        Value::Float(value) => Value::Float(value.abs()),
        _ => Value::Undefined,
    })
}

pub(crate) fn in_radix<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let Value::Int(value) = call.value(0)? else { return Ok(Value::Undefined) };
    let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
    call.string(match call.native {
        Native::Bin => format!("{sign}{size:#b}"),
        Native::Oct => format!("{sign}{size:#o}"),
        _ => format!("{sign}{size:#x}"),
    })
}

pub(crate) fn is_multiple<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    match (call.value(0)?, call.value(1)?) {
        (Value::Int(_), Value::Int(0)) => Err(call.error("'b' must not be 0")),
        (Value::Int(a), Value::Int(b)) => Ok(Value::Bool(a.wrapping_rem(b) == 0)),
        _ => Ok(Value::Undefined),
    }
}

/// Whole powers go through a float too, so large ones are rounded and then saturate.
pub(crate) fn pow<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let (x, y) = (call.value(0)?, call.value(1)?);
    let power = match (x, y, number(x).zip(number(y))) {
        (Value::Int(_), Value::Int(0..), Some((x, y))) => Value::Int(x.powf(y) as i64),
        (_, _, Some((x, y))) => Value::Float(x.powf(y)),
        _ => Value::Undefined,
    };
    match (power, call.given(2)) {
        (_, None) => Ok(power),
        (Value::Int(_), Some(Value::Int(0))) => Err(call.error("'z' must not be 0")),
        (Value::Int(power), Some(Value::Int(z))) => Ok(Value::Int(power.wrapping_rem(z))),
        _ => Err(call.error("with 'z', all arguments must be ints, and 'y' must not be negative")),
    }
}

pub(crate) fn round<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    Ok(match (call.value(0)?, call.get(1)) {
        (Value::Int(value), None | Some(Value::None)) => Value::Int(value),
        (Value::Float(value), None | Some(Value::None)) => Value::Int(value.round() as i64),
        (Value::Int(value), Some(Value::Int(_))) => Value::Float(value as f64),
        (Value::Float(value), Some(Value::Int(digits))) => {
            let scale = 10_f64.powf(digits as f64);
            Value::Float((value * scale).round() / scale)
        }
        _ => Value::Undefined,
    })
}
