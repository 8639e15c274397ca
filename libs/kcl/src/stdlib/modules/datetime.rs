//! `datetime`. Local time is UTC.

use std::fmt::Write;

use crate::signatures::Native;
use crate::value::{Result, Value};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};

use crate::stdlib::Call;
use crate::stdlib::invocation::{number, text_or_empty};

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let is_rfc3339 = |text| DateTime::parse_from_rfc3339(text).is_ok();
    Ok(Value::Bool(match call.native {
        Native::DatetimeDate => return format(call, Utc::now(), "%Y-%m-%d %H:%M:%S"),
        Native::DatetimeToday => return format(call, Utc::now(), "%Y-%m-%d %H:%M:%S.%s"),
        Native::DatetimeTicks => return Ok(Value::Float(Utc::now().timestamp() as f64)),
        Native::DatetimeNow => {
            let time = call.get(1).and_then(number).map_or(Some(Utc::now()), from_ticks);
            let time = time.ok_or_else(|| call.error("'ticks' is out of range"))?;
            return format(call, time, call.get(0).map_or("%a %b %d %H:%M:%S %Y", text_or_empty));
        }
        Native::DatetimeIsRfc3339 => is_rfc3339(call.text(0)?),
        Native::DatetimeIsIso8601 => is_rfc3339(call.text(0)?) || is_period(call.text(0)?),
        Native::DatetimeValidate => {
            let text = call.text(0)?;
            let format = call.text(1)?;
            NaiveDateTime::parse_from_str(text, format).is_ok()
                || NaiveDate::parse_from_str(text, format).is_ok()
                || NaiveTime::parse_from_str(text, format).is_ok()
        }
        _ => return Err(call.misrouted()),
    }))
}

fn from_ticks(ticks: f64) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp(ticks as i64, (ticks.fract() * 1e9) as u32)
}

fn format<'a>(call: &Call<'a>, time: DateTime<Utc>, format: &str) -> Result<Value<'a>> {
    let mut text = String::new();
    match write!(text, "{}", time.fixed_offset().format(format)) {
        Ok(()) => Ok(Value::string(text)),
        Err(_) => Err(call.invalid(0, "has an unknown % code")),
    }
}

/// Whether this is a duration of ISO 8601, such as `P1DT12H`.
fn is_period(text: &str) -> bool {
    let Some(text) = text.strip_prefix('P').filter(|rest| !rest.is_empty()) else { return false };
    match text.split_once('T') {
        Some((date, time)) => has_units(date, "YMWD") && !time.is_empty() && has_units(time, "HMS"),
        None => has_units(text, "YMWD"),
    }
}

/// Whether this is only numbers with some of these units, in their order.
fn has_units(mut rest: &str, units: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    for unit in units.chars() {
        if let Some((number, after)) = rest.split_once(unit) {
            if !number.splitn(2, '.').all(is_digits) {
                return false;
            }
            rest = after;
        }
    }
    rest.is_empty()
}
