//! What a scalar means to Kubernetes' YAML reader: YAML 1.1, less timestamps and base 60.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::Cause;

/// Whole floats below this convert to `i64` exactly.
const I64_BOUND: f64 = i64::MAX as f64;

/// The value of a scalar with a tag of the core schema, such as `!!int`.
pub(crate) fn tagged(tag: &str, text: &str) -> Result<Value, Cause> {
    let (tag, fits): (_, fn(&Value) -> bool) = match tag {
        "null" => ("null", Value::is_null),
        "bool" => ("bool", Value::is_boolean),
        "int" => ("int", |value| value.is_i64() || value.is_u64()),
        "float" => ("float", Value::is_number),
        "binary" => {
            let encoded: String = text.split_ascii_whitespace().collect();
            let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| Cause::WrongTag("binary"))?;
            return Ok(String::from_utf8_lossy(&bytes).into());
        }
        _ => return Ok(text.into()),
    };
    Some(plain(text)?).filter(fits).ok_or(Cause::WrongTag(tag))
}

/// The value of a scalar with no quotes and no tag.
pub(crate) fn plain(text: &str) -> Result<Value, Cause> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            false.into()
        }
        ".nan" | ".NaN" | ".NAN" => return Err(Cause::NotFinite),
        _ if matches!(without_sign(text), ".inf" | ".Inf" | ".INF") => {
            return Err(Cause::NotFinite);
        }
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

fn number(text: &str) -> Option<Value> {
    match text.bytes().next()? {
        b'.' => float(text),
        b'0'..=b'9' | b'+' | b'-' => {
            let text = text.replace('_', "");
            integer(&text).or_else(|| float(&text))
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = without_sign(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    // Rust would take a second sign.
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if text.starts_with('-') {
        0_i64.checked_sub_unsigned(magnitude).map(Value::from)
    } else {
        Some(magnitude.into())
    }
}

/// A whole float becomes an integer, as it does on its way through JSON.
fn float(text: &str) -> Option<Value> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite())?;
    let is_whole = number.fract() == 0.0 && number.abs() < I64_BOUND;
    Some(if is_whole { (number as i64).into() } else { number.into() })
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}
