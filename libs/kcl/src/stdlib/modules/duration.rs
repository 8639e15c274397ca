//! `duration`: lengths of time such as `1d12h`, which are never negative.

use std::fmt::Write;

use crate::signatures::Native;
use crate::value::{Result, Value};
use chrono::{DateTime, TimeDelta};

use crate::stdlib::{Call, convert};

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;
const UNITS: [(char, f64); 4] = [('d', DAY), ('h', HOUR), ('m', MINUTE), ('s', 1.0)];

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let seconds = match call.native {
        Native::DurationIsValid => return Ok(Value::Bool(parse(call.text(0)?).is_some())),
        Native::DurationToSeconds => return argument(call, 0).map(Value::Float),
        Native::DurationAddToDatetime => return shift(call, argument(call, 1)?),
        Native::DurationSubFromDatetime => return shift(call, -argument(call, 1)?),
        Native::DurationParse => argument(call, 0)?,
        Native::DurationAdd => argument(call, 0)? + argument(call, 1)?,
        Native::DurationSub => argument(call, 0)? - argument(call, 1)?,
        Native::DurationDay => convert::float(call)? * DAY,
        Native::DurationHour => convert::float(call)? * HOUR,
        Native::DurationMinute => convert::float(call)? * MINUTE,
        Native::DurationSecond | Native::DurationFromSeconds => convert::float(call)?,
        _ => return Err(call.misrouted()),
    };
    if seconds >= 0.0 && seconds.is_finite() {
        Ok(Value::string(spell(seconds)))
    } else {
        Err(call.error("a duration must be finite and not negative"))
    }
}

fn argument(call: &Call, at: usize) -> Result<f64> {
    parse(call.text(at)?).ok_or_else(|| call.invalid(at, "is not a duration like 1d2h3m4s"))
}

/// A unit may be repeated, but none may follow a smaller one.
fn parse(text: &str) -> Option<f64> {
    let mut rest = text.trim();
    let mut units = &UNITS[..];
    let mut seconds = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        units = &units[units.iter().position(|(unit, _)| after.starts_with(*unit))?..];
        seconds += number.parse::<f64>().ok()? * units[0].1;
        rest = &after[1..];
        if rest.is_empty() {
            return Some(seconds);
        }
    }
}

fn spell(mut seconds: f64) -> String {
    let mut text = String::new();
    for (unit, length) in &UNITS[..3] {
        let count = (seconds / length) as u64;
        seconds -= count as f64 * length;
        if count > 0 {
            _ = write!(text, "{count}{unit}");
        }
    }
    if seconds < f64::EPSILON {
        seconds = 0.0;
    }
    if seconds > 0.0 || text.is_empty() {
        _ = if seconds.fract() == 0.0 {
            write!(text, "{}s", seconds as u64)
        } else {
            write!(text, "{seconds}s")
        };
    }
    text
}

fn shift<'a>(call: &Call<'a>, seconds: f64) -> Result<Value<'a>> {
    let time = DateTime::parse_from_rfc3339(call.text(0)?)
        .map_err(|cause| call.error(format_args!("'dt' is not an RFC 3339 time: {cause}")))?;
    let shifted = TimeDelta::try_seconds(seconds as i64)
        .and_then(|whole| {
            whole.checked_add(&TimeDelta::nanoseconds((seconds.fract() * 1e9).round() as i64))
        })
        .and_then(|delta| time.checked_add_signed(delta));
    Ok(Value::string(shifted.ok_or_else(|| call.error("the result is out of range"))?.to_rfc3339()))
}
