//! What would be written of a value: no `Undefined`, no function and no private key.
//!
//! Only the lists and dicts that differ from that are copied.

use bulkhead_kcl_lang::value::{Depth, Dict, List, Value};
use bulkhead_sdk::{Result, bail};

use super::View;
use crate::data::{self, refused};

/// YAML's merge key. KCL writes it with no quotes, so function-kcl merges its value in.
const MERGE_KEY: &str = "<<";

pub fn value<'a>(view: View, value: Value<'a>) -> Result<Value<'a>> {
    Ok(changed(view, &value, Depth::default())?.unwrap_or(value))
}

pub fn dict<'a>(view: View, dict: &Dict<'a>) -> Result<Dict<'a>> {
    Ok(changed_dict(view, dict, Depth::default())?.unwrap_or_else(|| dict.clone()))
}

/// `None` if the value is plain as it is.
#[inline(always)]
fn changed<'a>(view: View, value: &Value<'a>, depth: Depth) -> Result<Option<Value<'a>>> {
    Ok(match value {
        Value::Dict(dict) => changed_dict(view, dict, depth)?.map(Value::Dict),
        Value::List(items) => changed_list(view, &items.items(), depth)?.map(Value::List),
        Value::Float(number) if !number.is_finite() => Some(Value::None),
        _ => None,
    })
}

fn changed_list<'a>(view: View, items: &[Value<'a>], depth: Depth) -> Result<Option<List<'a>>> {
    let depth = depth.deeper().map_err(refused)?;
    let mut copy: Option<Vec<_>> = None;
    for (at, item) in items.iter().enumerate() {
        let is_shown = view.style.shows(item);
        let plain = changed(view, item, depth)?;
        if copy.is_some() || !is_shown || plain.is_some() {
            let copy = copy.get_or_insert_with(|| items[..at].to_vec());
            copy.extend(is_shown.then(|| plain.unwrap_or_else(|| item.clone())));
        }
    }
    Ok(copy.map(List::from))
}

fn changed_dict<'a>(view: View, dict: &Dict<'a>, depth: Depth) -> Result<Option<Dict<'a>>> {
    let depth = depth.deeper().map_err(refused)?;
    let ordered = view.style.ordered(dict);
    let entries = ordered.entries();
    let copy_of_first = |count: usize| {
        let copy = Dict::with_capacity(entries.len());
        entries[..count].iter().for_each(|entry| copy.push(entry.clone()));
        copy
    };
    let mut copy = (view.style.sort_keys || dict.is_instance()).then(|| copy_of_first(0));
    let mut has_merged = false;
    for (at, entry) in entries.iter().enumerate() {
        let is_shown = view.style.shows_entry(entry);
        let plain = if is_shown { changed(view, &entry.value, depth)? } else { None };
        if copy.is_none() && is_shown && plain.is_none() && entry.key != MERGE_KEY {
            continue;
        }
        let copy = copy.get_or_insert_with(|| copy_of_first(at));
        let value = plain.unwrap_or_else(|| entry.value.clone());
        match &*entry.key {
            _ if !is_shown => {}
            MERGE_KEY => {
                merge(copy, value)?;
                has_merged = true;
            }
            _ if has_merged => copy.insert(entry.key.clone(), value),
            _ => copy.push(entry.with_value(value)),
        }
    }
    Ok(copy)
}

/// What is merged replaces earlier keys. Of several dicts, the first wins.
fn merge<'a>(into: &Dict<'a>, value: Value<'a>) -> Result<()> {
    let dicts = if let Value::List(dicts) = value { dicts } else { vec![value].into() };
    for dict in dicts.items().iter().rev() {
        let Value::Dict(dict) = dict else {
            bail!("the key {MERGE_KEY:?} merges as in YAML, so it needs a dict or a list of dicts");
        };
        data::members(dict).for_each(|(key, value)| into.insert(key, value));
    }
    Ok(())
}
