//! Lists. Each `must` function fails just where its plain twin does.

use std::collections::BTreeSet;

use crate::{Call, Function, List, ListKind, Result, Value, fail, function};

use crate::sprig::math::to_int;
use crate::sprig::text::{string_of, strings_of};

pub const FUNCTIONS: &[Function] = &[
    function("list tuple", "a*", |c| c.list(c.args.to_vec())),
    function("append push mustAppend mustPush", "aa", |c| Ok(list(c, 0)?.append(c.arg(1)))),
    function("prepend mustPrepend", "aa", |c| {
        c.list([&c.args[1..], &list(c, 0)?.items()].concat())
    }),
    function("first mustFirst", "a", |c| {
        Ok(list(c, 0)?.items().first().cloned().unwrap_or(Value::Nil))
    }),
    function("last mustLast", "a", |c| {
        Ok(list(c, 0)?.items().last().cloned().unwrap_or(Value::Nil))
    }),
    function("rest mustRest", "a", |c| part(c, list(c, 0)?.items().split_first())),
    function("initial mustInitial", "a", |c| part(c, list(c, 0)?.items().split_last())),
    function("reverse mustReverse", "a", |c| c.list(list(c, 0)?.items().iter().rev().cloned())),
    function("compact mustCompact", "a", |c| filter(c, Value::is_true)),
    function("uniq mustUniq", "a", uniq),
    function("without mustWithout", "aa*", |c| {
        filter(c, |item| !c.args[1..].iter().any(|out| out.deep_equals(item)))
    }),
    function("has mustHas", "aa", |c| {
        let is_wanted = |item: &Value| item.deep_equals(&c.args[0]);
        Ok((!c.args[1].is_nil() && list(c, 1)?.items().iter().any(is_wanted)).into())
    }),
    function("slice mustSlice", "aa*", slice),
    function("concat", "a*", |c| {
        let lists = (0..c.args.len()).map(|at| list(c, at)).collect::<Result<Vec<_>>>()?;
        let mut items = Vec::with_capacity(lists.iter().map(List::count).sum());
        lists.iter().for_each(|list| items.extend_from_slice(&list.items()));
        if items.is_empty() { Ok(List::nil(ListKind::Any)) } else { c.list(items) }
    }),
    function("chunk mustChunk", "ia", |c| {
        let size = c.int(0).clamp(0, i32::MAX.into()) as usize;
        if size == 0 {
            fail!("the size must be at least 1");
        }
        let chunk = |items: &[Value]| List::of(ListKind::Any, items.to_vec());
        Ok(List::of(ListKind::Lists, list(c, 1)?.items().chunks(size).map(chunk)))
    }),
    function("sortAlpha", "a", sort_alpha),
];

fn list(call: &Call<'_>, index: usize) -> Result<List> {
    let value = match &call.args[index] {
        Value::Bytes(bytes) => call.list(bytes.iter().copied().map(Value::Byte))?,
        other => other.clone(),
    };
    match value {
        Value::List(list) => Ok(list),
        Value::Nil => fail!("expected a list, got nil; give it `default (list)`"),
        _ => fail!("expected a list, got {}", value.type_name()),
    }
}

fn part(call: &Call<'_>, split: Option<(&Value, &[Value])>) -> Result<Value> {
    match split {
        Some((_, items)) => call.list(items.to_vec()),
        None => Ok(List::nil(ListKind::Any)),
    }
}

fn filter(call: &Call<'_>, mut keeps: impl FnMut(&Value) -> bool) -> Result<Value> {
    call.list(list(call, 0)?.items().iter().filter(|item| keeps(item)).cloned())
}

fn uniq(call: &Call<'_>) -> Result<Value> {
    let mut scalars = BTreeSet::new();
    let mut others = Vec::<Value>::new();
    filter(call, |item| match item {
        Value::String(_) | Value::Int(_) | Value::Int64(_) => {
            scalars.insert((item.type_name(), string_of(item)))
        }
        _ if others.iter().any(|seen| seen.deep_equals(item)) => false,
        _ => {
            others.push(item.clone());
            true
        }
    })
}

fn slice(call: &Call<'_>) -> Result<Value> {
    let list = list(call, 0)?;
    let length = list.count();
    let bound = |index, default| call.args.get(index).map_or(default, to_int);
    let start = bound(1, 0);
    let end = bound(2, length as i64);
    let range = usize::try_from(start).ok().zip(usize::try_from(end).ok());
    match range.and_then(|(start, end)| list.slice(start..end)) {
        _ if length == 0 => Ok(Value::Nil),
        Some(part) => Ok(part),
        None => fail!("the start or the end is out of range; compare them with len first"),
    }
}

fn sort_alpha(call: &Call<'_>) -> Result<Value> {
    let value = &call.args[0];
    let Value::List(list) = value else { return call.strings([string_of(value)]) };
    let mut sorted = strings_of(value);
    sorted.sort_unstable();
    if list.kind() != ListKind::Strings {
        return call.strings(sorted);
    }
    // Go sorts a `[]string` where it lies, so every variable that holds it sees the new order.
    list.overwrite(sorted.into_iter().map(Value::String));
    Ok(value.clone())
}
