//! Dates. The local zone is UTC, as it is in the original's image.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::{Call, Function, Result, Value, fail, function};
use bulkhead_go::time::{Time, format_duration, parse_duration};
use jiff::{Timestamp, tz::TimeZone};

use crate::sprig::time::{time, time_of, time_value};

const SECOND: i64 = 1_000_000_000;
const HTML_DATE: &str = "2006-01-02";

pub const FUNCTIONS: &[Function] = &[
    function("now", "", |_| Ok(time_value(&now()))),
    function("date", "sa", |c| c.text(in_zone(&c.args[1], "").format(&c.str(0)))),
    function("dateInZone date_in_zone", "sas", |c| {
        c.text(in_zone(&c.args[1], &c.str(2)).format(&c.str(0)))
    }),
    function("htmlDate", "a", |c| c.text(in_zone(&c.args[0], "").format(HTML_DATE))),
    function("htmlDateInZone", "as", |c| c.text(in_zone(&c.args[0], &c.str(1)).format(HTML_DATE))),
    function("dateModify date_modify", "sa", |c| modify(c, parse_duration(&c.str(0)).unwrap_or(0))),
    function("mustDateModify must_date_modify", "sa", |c| match parse_duration(&c.str(0)) {
        Some(length) => modify(c, length),
        None => fail!("expected a duration such as \"-1h30m\""),
    }),
    function("toDate", "ss", |c| {
        let time = Time::parse(&c.str(0), &c.str(1));
        Ok(time_value(&time.unwrap_or(Time::unix(Time::ZERO_SECONDS, 0))))
    }),
    function("mustToDate", "ss", |c| match Time::parse(&c.str(0), &c.str(1)) {
        Some(time) => Ok(time_value(&time)),
        None => fail!("the text is no date in that layout"),
    }),
    function("unixEpoch", "a", |c| c.text(time(c, 0)?.seconds.to_string())),
    function("ago", "a", |c| {
        let length = now().since(&in_zone(&c.args[0], ""));
        let rounded = length.checked_add(length.signum() * SECOND / 2).map(|n| n - n % SECOND);
        c.text(format_duration(rounded.unwrap_or(length)))
    }),
    function("duration", "a", |c| {
        let seconds = match &c.args[0] {
            Value::Int64(seconds) => *seconds,
            other => other.as_str().and_then(|text| text.parse().ok()).unwrap_or(0),
        };
        c.text(format_duration(seconds.wrapping_mul(SECOND)))
    }),
    function("durationRound", "a", |c| c.text(largest_unit(&c.args[0]))),
];

pub fn now() -> Time {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Time::unix(elapsed.as_secs() as i64, elapsed.subsec_nanos().into())
}

/// What is no time stands for now, and an unknown zone for UTC.
fn in_zone(value: &Value, zone: &str) -> Time {
    let time = match value {
        Value::Int(seconds) | Value::Int64(seconds) => Time::unix(*seconds, 0),
        _ => time_of(value).map_or_else(now, |time| Time::unix(time.seconds, time.nanoseconds)),
    };
    let rules =
        Some(zone).filter(|zone| !zone.is_empty()).and_then(|zone| TimeZone::get(zone).ok());
    match (
        rules.filter(|rules| rules.iana_name() == Some(zone)),
        Timestamp::from_second(time.seconds),
    ) {
        (Some(rules), Ok(instant)) => {
            let info = rules.to_offset_info(instant);
            Time {
                offset: info.offset().seconds().into(),
                zone: info.abbreviation().into(),
                ..time
            }
        }
        _ => time,
    }
}

fn modify(call: &Call<'_>, length: i64) -> Result<Value> {
    Ok(time_value(&time(call, 1)?.add_nanoseconds(length)))
}

fn largest_unit(value: &Value) -> String {
    let length = match value {
        Value::Int64(length) => Some(*length),
        Value::String(_) => value.as_str().and_then(parse_duration),
        _ => time_of(value).map(|time| now().since(&time)),
    };
    let length = length.unwrap_or(0).unsigned_abs();
    let units =
        [(365 * 86_400, "y"), (30 * 86_400, "mo"), (86_400, "d"), (3600, "h"), (60, "m"), (1, "s")];
    let mut units = units.map(|(seconds, name)| (seconds * SECOND as u64, name)).into_iter();
    units
        .find(|(unit, _)| length > *unit)
        .map_or("0s".into(), |(unit, name)| format!("{}{name}", length / unit))
}
