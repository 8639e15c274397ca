//! The builtins that make or consume lists.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use crate::signatures::Native;
use crate::value::{Depth, Result, Value, checked_count};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::stdlib::invocation::{int_or_zero, number, text_or_empty};
use crate::stdlib::{Call, Runtime};

/// `all_true` and `any_true`. Of a dict they test the values.
pub(crate) fn truth<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let all = call.native == Native::AllTrue;
    let decides = |value: &Value| value.is_truthy() != all;
    Ok(Value::Bool(match call.value(0)? {
        Value::List(items) => items.items().iter().any(decides) != all,
        Value::Dict(dict) => dict.entries().iter().any(|entry| decides(&entry.value)) != all,
        _ => false,
    }))
}

pub(crate) fn is_unique<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let Value::List(items) = call.value(0)? else { return Ok(Value::Bool(false)) };
    let items = items.items();
    let mut seen = FxHashMap::<u64, Vec<&Value>>::default();
    for item in items.iter() {
        let alike = seen.entry(fingerprint(item, Depth::default())?).or_default();
        for earlier in &*alike {
            if earlier.equals(item)? {
                return Ok(Value::Bool(false));
            }
        }
        alike.push(item);
    }
    Ok(Value::Bool(true))
}

/// Items are the same if they are equal and share this hash. As in official KCL, it heeds the order
/// of keys and the sign of zero.
fn fingerprint(value: &Value, depth: Depth) -> Result<u64> {
    match value {
        Value::Str(text) => Ok(FxBuildHasher.hash_one(&**text)),
        Value::List(items) => items.items().iter().try_fold(1, |hash: u64, item| {
            Ok(FxBuildHasher.hash_one((hash, fingerprint(item, depth.deeper()?)?)))
        }),
        Value::Dict(dict) => dict.entries().iter().try_fold(2, |hash: u64, entry| {
            let member = fingerprint(&entry.value, depth.deeper()?)?;
            Ok(FxBuildHasher.hash_one((hash, &*entry.key, member)))
        }),
        _ => Ok(FxBuildHasher.hash_one(number(value).map(f64::to_be_bytes))),
    }
}

/// A number with no negative zero.
fn comparable(value: &Value) -> f64 {
    number(value).unwrap_or_default() + 0.0
}

/// `max` and `min`
pub(crate) fn extreme<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let better = if call.native == Native::Max { Ordering::Greater } else { Ordering::Less };
    let items = match &call.arguments.positional[..] {
        [only] => call.items(only)?,
        several => several.to_vec().into(),
    };
    let items = items.items();
    let (first, rest) = items.split_first().ok_or_else(|| call.error("there are no items"))?;
    let best = rest.iter().try_fold(first, |best, item| {
        Ok(if item.compare(best)? == Some(better) { item } else { best })
    });
    best.cloned()
}

pub(crate) fn range<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let bounds = match (call.get(0), call.get(1)) {
        (Some(stop), None) => (&Value::Int(0), stop, &Value::Int(1)),
        (Some(start), Some(stop)) => (start, stop, call.get(2).unwrap_or(&Value::Int(1))),
        (None, _) => return Ok(Value::Undefined),
    };
    let (&Value::Int(start), &Value::Int(stop), &Value::Int(step)) = bounds else {
        return Ok(Value::Undefined);
    };
    if step == 0 {
        return Err(call.error("'step' must not be 0"));
    }
    let distance = if start.cmp(&stop) == 0.cmp(&step) { start.abs_diff(stop) } else { 0 };
    let length = checked_count(distance.div_ceil(step.unsigned_abs()).into())?;
    let item = |at| Value::Int(start.wrapping_add(step.wrapping_mul(at as i64)));
    Ok(Value::list((0..length).map(item).collect()))
}

pub(crate) fn reduce<'a>(runtime: &mut dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let reducer = call.value(0)?;
    let items = call.list(1)?;
    if !matches!(reducer, Value::Function(_)) {
        return Err(call.wrong_type(0, "a function"));
    }
    let mut items = call.get(2).cloned().into_iter().chain(items.iter());
    let first = items.next().unwrap_or(Value::None);
    items.try_fold(first, |total, item| runtime.call(reducer, vec![total, item]))
}

pub(crate) fn sorted<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let source = call.value(0)?;
    if matches!(source, Value::Dict(dict) if dict.is_instance()) {
        return Err(call.wrong_type(0, "a list, a dict or a string"));
    }
    let mut items = call.items(source)?.items().to_vec();
    let order: fn(&Value, &Value) -> Ordering = match &items {
        _ if items.iter().all(|item| matches!(item, Value::Str(_))) => {
            |a, b| text_or_empty(a).cmp(text_or_empty(b))
        }
        _ if items.iter().all(|item| matches!(item, Value::Int(_))) => {
            |a, b| int_or_zero(a).cmp(&int_or_zero(b))
        }
        _ if items.len() == 1 || items.iter().all(|item| number(item).is_some()) => {
            |a, b| comparable(a).total_cmp(&comparable(b))
        }
        _ => return Err(call.error("the items must be all strings or all numbers")),
    };
    let reverse = call.flag(1);
    items.sort_by(|a, b| if reverse { order(b, a) } else { order(a, b) });
    Value::list(items).unshared()
}

pub(crate) fn sum<'a>(runtime: &mut dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let Value::List(items) = call.value(0)? else { return Ok(Value::Undefined) };
    match call.get(1).unwrap_or(&Value::Int(0)) {
        Value::Str(_) => Err(call.error("it cannot add strings; use \"\".join(...)")),
        // Adding lists one by one would copy the total each time.
        start @ Value::List(_)
            if items.items().iter().all(|item| matches!(item, Value::List(_))) =>
        {
            let items = items.items();
            let lists = std::iter::once(start).chain(items.iter()).filter_map(|item| match item {
                Value::List(list) => Some(list),
                _ => None,
            });
            let count = checked_count(lists.clone().map(|list| list.len() as u128).sum())?;
            let mut all = Vec::with_capacity(count);
            lists.for_each(|list| all.extend_from_slice(&list.items()));
            Ok(Value::list(all))
        }
        start => items.iter().try_fold(start.clone(), |total, item| runtime.add(total, item)),
    }
}

pub(crate) fn zip<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let columns = call.arguments.positional.iter().map(|column| call.items(column));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let rows = columns.iter().map(|column| column.len()).min();
    let rows = rows.ok_or_else(|| call.error("it needs at least one list"))?;
    checked_count(rows as u128 * columns.len() as u128)?;
    let row = |at| Value::list(columns.iter().filter_map(|column| column.get(at)).collect());
    Ok(Value::list((0..rows).map(row).collect()))
}
