//! `time.Time` and its companions, with the methods that templates can call.

use crate::{Call, Class, Form, Result, Value, fail, function};
use bulkhead_go::time::{Civil, MONTHS, Time, WEEKDAYS, format_duration};

static TIME: Class = Class {
    name: "time.Time",
    form: Form::Opaque,
    string: Some(|parts| from_parts(parts).format(DISPLAY)),
    marshal: Some(|parts| from_parts(parts).format(Time::RFC3339_NANO)),
    methods: &[
        function("Format", "s", |c| c.text(time(c, 0)?.format(&c.str(1)))),
        function("String", "", |c| c.text(c.args[0].sprint())),
        function("Unix", "", |c| count(c, 1)),
        function("UnixMilli", "", |c| count(c, 1_000)),
        function("UnixMicro", "", |c| count(c, 1_000_000)),
        function("UnixNano", "", |c| count(c, 1_000_000_000)),
        function("Year", "", |c| Ok(Value::Int(time(c, 0)?.civil().year))),
        function("Month", "", |c| Ok(MONTH.record([Value::Int(time(c, 0)?.civil().month)]))),
        function("Day", "", |c| Ok(Value::Int(time(c, 0)?.civil().day))),
        function("Hour", "", |c| Ok(Value::Int(time(c, 0)?.civil().hour))),
        function("Minute", "", |c| Ok(Value::Int(time(c, 0)?.civil().minute))),
        function("Second", "", |c| Ok(Value::Int(time(c, 0)?.civil().second))),
        function("Nanosecond", "", |c| Ok(Value::Int(time(c, 0)?.nanoseconds))),
        function("YearDay", "", |c| Ok(Value::Int(time(c, 0)?.year_day()))),
        function("Weekday", "", |c| Ok(WEEKDAY.record([Value::Int(time(c, 0)?.weekday() as i64)]))),
        function("IsZero", "", |c| {
            Ok((time(c, 0)?.since(&Time::unix(Time::ZERO_SECONDS, 0)) == 0).into())
        }),
        function("After", "a", |c| Ok((difference(c)? > 0).into())),
        function("Before", "a", |c| Ok((difference(c)? < 0).into())),
        function("Equal", "a", |c| Ok((difference(c)? == 0).into())),
        function("Compare", "a", |c| Ok(Value::Int(difference(c)?.signum()))),
        function("Sub", "a", |c| Ok(DURATION.record([Value::Int64(difference(c)?)]))),
        function("Add", "d", |c| Ok(time_value(&time(c, 0)?.add_nanoseconds(c.int(1))))),
        function("Truncate", "d", |c| round(c, 0)),
        function("Round", "d", |c| round(c, c.int(1) / 2)),
        function("AddDate", "iii", add_date),
        function("UTC Local", "", |c| {
            time(c, 0).map(|time| time_value(&Time::unix(time.seconds, time.nanoseconds)))
        }),
    ],
};

const DISPLAY: &str = "2006-01-02 15:04:05.999999999 -0700 MST";

static MONTH: Class = Class {
    string: Some(|parts| MONTHS[number(&parts[0]) as usize - 1].into()),
    methods: &[function("String", "", |c| c.text(c.args[0].sprint()))],
    ..Class::plain("time.Month", Form::Scalar)
};

static WEEKDAY: Class = Class {
    string: Some(|parts| WEEKDAYS[number(&parts[0]) as usize].into()),
    methods: &[function("String", "", |c| c.text(c.args[0].sprint()))],
    ..Class::plain("time.Weekday", Form::Scalar)
};

static DURATION: Class = Class {
    string: Some(|parts| format_duration(number(&parts[0]))),
    methods: &[
        function("String", "", |c| c.text(c.args[0].sprint())),
        function("Hours", "", |c| fraction(c, 3_600_000_000_000)),
        function("Minutes", "", |c| fraction(c, 60_000_000_000)),
        function("Seconds", "", |c| fraction(c, 1_000_000_000)),
        function("Milliseconds", "", |c| Ok(Value::Int64(c.int(0) / 1_000_000))),
        function("Microseconds", "", |c| Ok(Value::Int64(c.int(0) / 1_000))),
        function("Nanoseconds", "", |c| Ok(Value::Int64(c.int(0)))),
    ],
    ..Class::plain("time.Duration", Form::Scalar)
};

/// A `time.Time` for templates.
pub fn time_value(time: &Time) -> Value {
    let [seconds, nanoseconds, offset] =
        [time.seconds, time.nanoseconds, time.offset].map(Value::Int64);
    TIME.record([seconds, nanoseconds, offset, Value::text(&*time.zone)])
}

/// The time, if the value is a `time.Time`.
pub fn time_of(value: &Value) -> Option<Time> {
    TIME.values(value).map(from_parts)
}

pub fn time(call: &Call<'_>, index: usize) -> Result<Time> {
    match time_of(&call.args[index]) {
        Some(time) => Ok(time),
        None => {
            fail!("expected time.Time, got {}; make one with toDate", call.args[index].type_name())
        }
    }
}

fn number(value: &Value) -> i64 {
    value.as_integer().unwrap_or(0) as i64
}

fn from_parts(parts: &[Value]) -> Time {
    let zone = parts[3].as_str().unwrap_or_default().into();
    Time {
        seconds: number(&parts[0]),
        nanoseconds: number(&parts[1]),
        offset: number(&parts[2]),
        zone,
    }
}

fn difference(call: &Call<'_>) -> Result<i64> {
    Ok(time(call, 0)?.since(&time(call, 1)?))
}

fn count(call: &Call<'_>, per_second: i64) -> Result<Value> {
    let Time { seconds, nanoseconds, .. } = time(call, 0)?;
    Ok(Value::Int64(
        seconds.wrapping_mul(per_second).wrapping_add(nanoseconds * per_second / 1_000_000_000),
    ))
}

fn fraction(call: &Call<'_>, unit: i64) -> Result<Value> {
    Ok(Value::Float((call.int(0) / unit) as f64 + (call.int(0) % unit) as f64 / unit as f64))
}

fn round(call: &Call<'_>, bias: i64) -> Result<Value> {
    let time = time(call, 0)?.add_nanoseconds(bias.max(0));
    let unit = call.int(1).max(1);
    let since_zero = i128::from(time.seconds.wrapping_sub(Time::ZERO_SECONDS)) * 1_000_000_000;
    let spare = (since_zero + i128::from(time.nanoseconds)).rem_euclid(unit.into());
    Ok(time_value(&time.add_nanoseconds(-spare as i64)))
}

fn add_date(call: &Call<'_>) -> Result<Value> {
    let time = time(call, 0)?;
    let civil = time.civil();
    let by = |index| i32::try_from(call.int(index)).map(i64::from);
    let moved = Civil {
        year: civil.year + by(1)?,
        month: civil.month + by(2)?,
        day: civil.day + by(3)?,
        ..civil
    };
    Ok(time_value(&Time { seconds: moved.seconds() - time.offset, ..time }))
}
