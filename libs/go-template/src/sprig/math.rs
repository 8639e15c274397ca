//! Conversions to numbers, arithmetic and ranges.

use crate::{Call, Function, List, ListKind, Result, Value, fail, function};
use bulkhead_go::strconv;

use crate::sprig::decimal::Decimal;

/// The most that one block of a 32-bit memory holds.
const MAX_RANGE: i128 = i32::MAX as i128 / size_of::<Value>() as i128;

pub const FUNCTIONS: &[Function] = &[
    function("int", "a", |c| Ok(Value::Int(to_int(&c.args[0])))),
    function("int64", "a", |c| Ok(Value::Int64(to_int(&c.args[0])))),
    function("float64", "a", |c| Ok(Value::Float(to_float(&c.args[0])))),
    function("atoi", "s", |c| {
        let wide = c.str(0).parse::<i128>().unwrap_or(0);
        Ok(Value::Int(wide.clamp(i64::MIN.into(), i64::MAX.into()) as i64))
    }),
    function("toDecimal", "a", |c| {
        Ok(Value::Int64(
            i64::from_str_radix(&String::from_utf8_lossy(&c.args[0].sprint()), 8).unwrap_or(0),
        ))
    }),
    function("add1", "a", |c| Ok(Value::Int64(to_int(&c.args[0]).wrapping_add(1)))),
    function("add", "a*", |c| integers(c, i64::wrapping_add)),
    function("sub", "aa", |c| integers(c, i64::wrapping_sub)),
    function("mul", "aa*", |c| integers(c, i64::wrapping_mul)),
    function("div", "aa", |c| divide(c, i64::wrapping_div)),
    function("mod", "aa", |c| divide(c, i64::wrapping_rem)),
    function("max biggest", "aa*", |c| integers(c, i64::max)),
    function("min", "aa*", |c| integers(c, i64::min)),
    function("maxf", "aa*", |c| floats(c, f64::max)),
    function("minf", "aa*", |c| floats(c, f64::min)),
    function("add1f", "a", |c| decimals(&[c.arg(0), Value::Int(1)], Decimal::add)),
    function("addf", "a*", |c| decimals(c.args, Decimal::add)),
    function("subf", "aa*", |c| decimals(c.args, Decimal::subtract)),
    function("mulf", "aa*", |c| decimals(c.args, Decimal::multiply)),
    function("divf", "aa*", |c| {
        if c.args[1..].iter().any(|by| to_float(by) == 0.0) {
            fail!("division by zero")
        } else {
            decimals(c.args, Decimal::divide)
        }
    }),
    function("ceil", "a", |c| Ok(Value::Float(to_float(&c.args[0]).ceil()))),
    function("floor", "a", |c| Ok(Value::Float(to_float(&c.args[0]).floor()))),
    function("round", "aif*", |c| {
        let scale = 10_f64.powi(c.int(1).clamp(-400, 400) as i32);
        let scaled = to_float(&c.args[0]) * scale;
        let rounds_up = scaled.fract() >= c.args.get(2).map_or(0.5, to_float);
        Ok(Value::Float(if rounds_up { scaled.ceil() } else { scaled.floor() } / scale))
    }),
    function("until", "i", |c| ints(0, c.int(0), c.int(0).signum())),
    function("untilStep", "iii", |c| ints(c.int(0), c.int(1), c.int(2))),
    function("seq", "i*", seq),
];

/// What is not a number is 0.
pub fn to_int(value: &Value) -> i64 {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Float(number) => strconv::truncate(*number),
        Value::String(_) => {
            let text = value.as_str().unwrap_or_default();
            let whole =
                text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0'));
            strconv::parse_integer(whole.unwrap_or(text))
                .and_then(|wide| wide.try_into().ok())
                .unwrap_or(0)
        }
        Value::Record(record) if !matches!(record.class.name, "time.Month" | "time.Weekday") => 0,
        _ => value.as_integer().unwrap_or(0) as i64,
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Uint64(number) => *number as f64,
        Value::String(_) => value.as_str().and_then(strconv::parse_float).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

fn integers(call: &Call<'_>, combine: fn(i64, i64) -> i64) -> Result<Value> {
    Ok(Value::Int64(call.args.iter().map(to_int).reduce(combine).unwrap_or(0)))
}

fn divide(call: &Call<'_>, combine: fn(i64, i64) -> i64) -> Result<Value> {
    if to_int(&call.args[1]) == 0 { fail!("division by zero") } else { integers(call, combine) }
}

fn floats(call: &Call<'_>, pick: fn(f64, f64) -> f64) -> Result<Value> {
    let pick = |a: f64, b: f64| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) };
    Ok(Value::Float(call.args.iter().map(to_float).reduce(pick).unwrap_or(0.0)))
}

fn decimals(values: &[Value], combine: fn(Decimal, Decimal) -> Decimal) -> Result<Value> {
    let Some(numbers) =
        values.iter().map(|value| Decimal::of(to_float(value))).collect::<Option<Vec<_>>>()
    else {
        fail!("NaN and infinity have no decimal form");
    };
    Ok(Value::Float(numbers.into_iter().reduce(combine).map_or(0.0, Decimal::into_float)))
}

fn range(start: i64, stop: i64, step: i64) -> Result<impl Iterator<Item = i64>> {
    let span = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
    let stride = i128::from(step).abs();
    let count = if span > 0 { (span + stride - 1) / stride } else { 0 };
    if count > MAX_RANGE {
        fail!("the result would not fit in memory");
    }
    Ok((0..count as i32).map(move |index| start.wrapping_add(step.wrapping_mul(index.into()))))
}

fn ints(start: i64, stop: i64, step: i64) -> Result<Value> {
    Ok(List::of(ListKind::Ints, range(start, stop, step)?.map(Value::Int)))
}

fn seq(call: &Call<'_>) -> Result<Value> {
    let (start, step, end) = match call.args.len() {
        1 => (1, None, call.int(0)),
        2 => (call.int(0), None, call.int(1)),
        3 => (call.int(0), Some(call.int(1)), call.int(2)),
        _ => return call.text(""),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = range(start, end.wrapping_add(direction), step.unwrap_or(direction))?;
    let mut text = String::new();
    for number in numbers {
        text += itoa::Buffer::new().format(number);
        text.push(' ');
    }
    text.pop();
    call.text(text)
}
