//! The builtins for numbers. Most give `Undefined` for anything else.

use crate::signatures::Native;
use crate::value::{Result, Value};

use crate::stdlib::Call;
use crate::stdlib::invocation::number;

pub(crate) fn abs<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    Ok(match *call.value(0)? {
        Value::Int(value) => Value::Int(value.wrapping_abs()),
        Value::Float(value) => Value::Float(value.abs()),
        _ => Value::Undefined,
    })
}

pub(crate) fn in_radix<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let Value::Int(value) = *call.value(0)? else { return Ok(Value::Undefined) };
    let sign = if value < 0 { "-" } else { "" };
    let size = value.unsigned_abs();
    Ok(Value::string(match call.native {
        Native::Bin => format!("{sign}{size:#b}"),
        Native::Oct => format!("{sign}{size:#o}"),
        _ => format!("{sign}{size:#x}"),
    }))
}

pub(crate) fn is_multiple<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    match (call.value(0)?, call.value(1)?) {
        (Value::Int(_), Value::Int(0)) => Err(call.error("'b' must not be 0")),
        (&Value::Int(a), &Value::Int(b)) => Ok(Value::Bool(a.wrapping_rem(b) == 0)),
        _ => Ok(Value::Undefined),
    }
}

/// Whole powers go through a float too, so large ones are rounded and then saturate.
pub(crate) fn pow<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let x = call.value(0)?;
    let y = call.value(1)?;
    Ok(match (x, y, call.get(2), number(x).zip(number(y))) {
        (&Value::Int(x), &Value::Int(y @ 0..), Some(&Value::Int(z)), _) if z != 0 => {
            Value::Int(power_modulo(x.into(), y, z.into()) as i64)
        }
        (_, _, Some(Value::Int(_)), _) => {
            return Err(call.error("with 'z', all must be ints, 'y' not negative and 'z' not 0"));
        }
        (Value::Int(_), Value::Int(0..), _, Some((x, y))) => Value::Int(x.powf(y) as i64),
        (_, _, _, Some((x, y))) => Value::Float(x.powf(y)),
        _ => Value::Undefined,
    })
}

/// The remainder has the sign of the power.
fn power_modulo(mut base: i128, mut exponent: i64, modulus: i128) -> i128 {
    let mut power = 1;
    while exponent > 0 {
        if exponent % 2 == 1 {
            power = power * base % modulus;
        }
        (base, exponent) = (base * base % modulus, exponent / 2);
    }
    power
}

pub(crate) fn round<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    Ok(match (call.value(0)?, call.get(1)) {
        (&Value::Int(value), Some(Value::Int(_))) => Value::Float(value as f64),
        (Value::Float(_), Some(Value::Int(..-308))) => Value::Undefined,
        (&Value::Float(value), Some(&Value::Int(digits))) => Value::Float(to_digits(value, digits)),
        (&Value::Int(value), _) => Value::Int(value),
        (&Value::Float(value), _) => Value::Int(value.round() as i64),
        _ => Value::Undefined,
    })
}

/// A half goes to the even side, but away from zero when the result is to be whole.
fn to_digits(value: f64, digits: i64) -> f64 {
    /// The largest power of ten that a float holds exactly.
    const EXACT: i64 = 22;
    let ten_to = |power: i64| 10_f64.powf(power as f64);
    match digits {
        0 => value.round(),
        324.. => value,
        ..0 => (value / ten_to(-digits)).round_ties_even() * ten_to(-digits),
        _ => {
            let first = ten_to((digits - EXACT).max(0));
            let second = ten_to(digits.min(EXACT));
            let scaled = value * first * second;
            if scaled.is_finite() { scaled.round_ties_even() / second / first } else { value }
        }
    }
}
