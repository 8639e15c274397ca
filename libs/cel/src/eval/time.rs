//! Timestamps and durations.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use jiff::tz::TimeZone;

use crate::function::Function as F;
use crate::value::Time;

pub const BAD_ZONE: &str = "unknown time zone; write one such as \"Europe/Paris\" or \"+02:00\"";

const SECOND: i64 = 1_000_000_000;

/// The years 1 to 9999, in seconds since 1970.
const RANGE: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;

/// The calendar repeats after 400 years, which have this many seconds.
const CYCLE: i64 = 146_097 * 86_400;

/// `None` if it is out of range.
pub fn new(seconds: i64, nanoseconds: u32, offset: i32) -> Option<Time> {
    RANGE.contains(&seconds).then_some(Time { seconds, nanoseconds, offset })
}

/// RFC 3339, without what Go takes beyond it: a one-digit hour, a comma, and offsets out of range.
pub fn parse(text: &str) -> Option<Time> {
    let (seconds, nanoseconds) = bulkhead_go::time::Timestamp::parse(text)?.unix();
    let offset = if text.ends_with('Z') { "+00:00" } else { &text[text.len() - 6..] };
    let is_strict = &text[13..14] == ":" && !text.contains(',');
    if !is_strict || &offset[1..3] > "23" || &offset[4..] > "59" {
        return None;
    }
    new(seconds, nanoseconds, fixed_offset(offset)?.try_into().ok()?)
}

pub fn format(instant: Time) -> String {
    let (year, local) = civil(instant, instant.offset.into());
    let month = local.month();
    let day = local.day();
    let hour = local.hour();
    let minute = local.minute();
    let second = local.second();
    let fraction = format!(".{:09}", instant.nanoseconds);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    let minutes = instant.offset.abs() / 60;
    let zone = match instant.offset {
        0 => "Z".to_owned(),
        ..0 => format!("-{:02}:{:02}", minutes / 60, minutes % 60),
        _ => format!("+{:02}:{:02}", minutes / 60, minutes % 60),
    };
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}{zone}")
}

pub fn shift(instant: Time, by: i64) -> Option<Time> {
    let nanoseconds = i64::from(instant.nanoseconds) + by % SECOND;
    let seconds = instant.seconds + by / SECOND + nanoseconds.div_euclid(SECOND);
    new(seconds, nanoseconds.rem_euclid(SECOND) as u32, instant.offset)
}

pub fn since(later: Time, earlier: Time) -> Option<i64> {
    let rest = i64::from(later.nanoseconds) - i64::from(earlier.nanoseconds);
    (later.seconds - earlier.seconds).checked_mul(SECOND)?.checked_add(rest)
}

/// A zone's offset at an instant, in seconds east of UTC.
pub fn offset(zone: &str, instant: Time) -> Option<i64> {
    if zone.contains(':') {
        return fixed_offset(zone);
    } else if matches!(zone, "" | "Local") {
        return Some(0);
    }
    // The database ignores case, and Go does not.
    let rules = TimeZone::get(zone).ok().filter(|rules| rules.iana_name() == Some(zone))?;
    let at = jiff::Timestamp::from_second(instant.seconds).unwrap_or(jiff::Timestamp::MAX);
    Some(rules.to_offset(at).seconds().into())
}

fn fixed_offset(text: &str) -> Option<i64> {
    let (hours, minutes) = text.split_once(':')?;
    let [hours, minutes] = [hours, minutes].map(|digits| digits.parse::<i32>().ok().map(i64::from));
    let sign = if text.starts_with('-') { -1 } else { 1 };
    Some((hours? * 60 + sign * minutes?) * 60)
}

/// What a getter reads of a timestamp; `None` if the function is not one.
pub fn part(getter: F, instant: Time, offset: i64) -> Option<i64> {
    let (year, local) = civil(instant, offset);
    Some(match getter {
        F::FullYear => year,
        F::Month => i64::from(local.month()) - 1,
        F::DayOfYear => i64::from(local.day_of_year()) - 1,
        F::DayOfMonth => i64::from(local.day()) - 1,
        F::Date => local.day().into(),
        F::DayOfWeek => local.weekday().to_sunday_zero_offset().into(),
        F::Hours => local.hour().into(),
        F::Minutes => local.minute().into(),
        F::Seconds => local.second().into(),
        F::Milliseconds => (instant.nanoseconds / 1_000_000).into(),
        _ => return None,
    })
}

/// The year, and the rest of the local time. An offset can reach years that jiff cannot hold, so
/// the rest is that of the same place in the cycle that starts in 1970.
fn civil(instant: Time, offset: i64) -> (i64, DateTime) {
    let seconds = instant.seconds + offset;
    let local =
        date(1970, 1, 1).at(0, 0, 0, 0) + SignedDuration::from_secs(seconds.rem_euclid(CYCLE));
    (i64::from(local.year()) + 400 * seconds.div_euclid(CYCLE), local)
}

/// What a getter reads of a duration: all of it, in whole units. `None` if the function is not one.
pub fn count(getter: F, length: i64) -> Option<i64> {
    Some(match getter {
        F::Hours => in_units(length, 3600 * SECOND) as i64,
        F::Minutes => in_units(length, 60 * SECOND) as i64,
        F::Seconds => seconds(length) as i64,
        F::Milliseconds => length / 1_000_000,
        _ => return None,
    })
}

pub fn seconds(length: i64) -> f64 {
    in_units(length, SECOND)
}

/// In two parts, so that it rounds as Go does.
fn in_units(length: i64, unit: i64) -> f64 {
    (length / unit) as f64 + (length % unit) as f64 / unit as f64
}
