//! Lists. Each `must` function fails just where its plain twin does.

use std::cell::Cell;
use std::collections::BTreeSet;

use crate::{Call, Function, List, ListKind, Result, Value, fail, function};

use crate::sprig::math::to_int;
use crate::sprig::text::{string_of, strings_of};

pub const FUNCTIONS: &[Function] = &[
    function("list tuple", "a*", |c| c.list(c.args.iter().copied())),
    function("append push mustAppend mustPush", "aa", |c| {
        Ok(list(c, 0)?.append(c.arena, c.args[1]))
    }),
    function("prepend mustPrepend", "aa", |c| {
        c.list([c.args[1]].into_iter().chain(list(c, 0)?.items()))
    }),
    function("first mustFirst", "a", |c| Ok(list(c, 0)?.items().next().unwrap_or(Value::Nil))),
    function("last mustLast", "a", |c| Ok(list(c, 0)?.items().next_back().unwrap_or(Value::Nil))),
    function("rest mustRest", "a", |c| part(c, list(c, 0)?.slots().split_first())),
    function("initial mustInitial", "a", |c| part(c, list(c, 0)?.slots().split_last())),
    function("reverse mustReverse", "a", |c| c.list(list(c, 0)?.items().rev())),
    function("compact mustCompact", "a", |c| {
        c.list(list(c, 0)?.items().filter(|item| item.is_true()))
    }),
    function("uniq mustUniq", "a", uniq),
    function("without mustWithout", "aa*", |c| {
        c.list(
            list(c, 0)?
                .items()
                .filter(|item| !c.args[1..].iter().any(|out| out.deep_equals(*item))),
        )
    }),
    function("has mustHas", "aa", |c| {
        Ok((!c.args[1].is_nil() && list(c, 1)?.items().any(|item| item.deep_equals(c.args[0])))
            .into())
    }),
    function("slice mustSlice", "aa*", slice),
    function("concat", "a*", |c| {
        let lists = (0..c.args.len()).map(|at| list(c, at)).collect::<Result<Vec<_>>>()?;
        if lists.iter().all(|list| list.slots().is_empty()) {
            Ok(List::nil(c.arena, ListKind::Any))
        } else {
            c.list(lists.into_iter().flat_map(List::items))
        }
    }),
    function("chunk mustChunk", "ia", |c| {
        let size = c.int(0).clamp(0, i32::MAX.into()) as usize;
        if size == 0 {
            fail!("the size must be at least 1");
        }
        let chunks = list(c, 1)?.slots().chunks(size);
        let chunks =
            chunks.map(|chunk| List::of(c.arena, ListKind::Any, chunk.iter().map(Cell::get)));
        Ok(List::of(c.arena, ListKind::Lists, chunks))
    }),
    function("sortAlpha", "a", sort_alpha),
];

fn list<'a>(call: &Call<'_, 'a>, index: usize) -> Result<&'a List<'a>> {
    let value = match call.args[index] {
        Value::Bytes(bytes) => call.list(bytes.iter().copied().map(Value::Byte))?,
        other => other,
    };
    match value {
        Value::List(list) => Ok(list),
        Value::Nil => fail!("expected a list, got nil; give it `default (list)`"),
        _ => fail!("expected a list, got {}", value.type_name()),
    }
}

fn part<'a, T>(call: &Call<'_, 'a>, split: Option<(T, &[Cell<Value<'a>>])>) -> Result<Value<'a>> {
    match split {
        Some((_, items)) => call.list(items.iter().map(Cell::get)),
        None => Ok(List::nil(call.arena, ListKind::Any)),
    }
}

fn uniq<'a>(call: &Call<'_, 'a>) -> Result<Value<'a>> {
    let mut scalars = BTreeSet::new();
    let mut others = Vec::<Value<'a>>::new();
    call.list(list(call, 0)?.items().filter(|item| match item {
        Value::String(_) | Value::Int(_) | Value::Int64(_) => {
            scalars.insert((item.type_name(), item.sprint()))
        }
        _ if others.iter().any(|seen| seen.deep_equals(*item)) => false,
        _ => {
            others.push(*item);
            true
        }
    }))
}

fn slice<'a>(call: &Call<'_, 'a>) -> Result<Value<'a>> {
    let list = list(call, 0)?;
    let length = list.slots().len();
    let bound = |index, default| call.args.get(index).map_or(default, |bound| to_int(*bound));
    let start = bound(1, 0);
    let end = bound(2, length as i64);
    let range = usize::try_from(start).ok().zip(usize::try_from(end).ok());
    match range.and_then(|(start, end)| list.slice(call.arena, start..end)) {
        _ if length == 0 => Ok(Value::Nil),
        Some(part) => Ok(part),
        None => fail!("{start} to {end} is out of range for length {length}"),
    }
}

fn sort_alpha<'a>(call: &Call<'_, 'a>) -> Result<Value<'a>> {
    let value = call.args[0];
    let Value::List(list) = value else { return call.strings([string_of(call, value)]) };
    let mut sorted = strings_of(call, value);
    sorted.sort_unstable();
    if list.kind() != ListKind::Strings {
        return call.strings(sorted);
    }
    // Go sorts a `[]string` where it lies, so every variable that holds it sees the new order.
    list.slots().iter().zip(sorted).for_each(|(slot, text)| slot.set(Value::String(text)));
    Ok(value)
}
