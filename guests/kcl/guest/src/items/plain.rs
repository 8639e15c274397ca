//! Copies what would be written of a value: no `Undefined`, no function and no private key.

use bulkhead_kcl_value::{Depth, Dict, DictBuilder, Entry, Value};
use bulkhead_sdk::{Result, bail};

use super::View;
use crate::data::{self, refused};

/// YAML's merge key. KCL writes it with no quotes, so function-kcl merges its value in.
const MERGE_KEY: &str = "<<";

pub fn value<'a>(view: View<'a>, value: Value<'a>) -> Result<Value<'a>> {
    copy(view, value, Depth::default())
}

pub fn dict<'a>(view: View<'a>, dict: &Dict<'a>) -> Result<&'a Dict<'a>> {
    copy_dict(view, dict, Depth::default())
}

fn copy<'a>(view: View<'a>, value: Value<'a>, depth: Depth) -> Result<Value<'a>> {
    Ok(match value {
        Value::Dict(dict) => Value::Dict(copy_dict(view, dict, depth)?),
        Value::List(items) => {
            let depth = depth.deeper().map_err(refused)?;
            let copies = view.arena.alloc_slice_fill_default(items.len());
            let mut length = 0;
            for item in items.iter().filter(|item| view.style.shows(**item)) {
                copies[length] = copy(view, *item, depth)?;
                length += 1;
            }
            Value::List(&copies[..length])
        }
        Value::Float(number) if !number.is_finite() => Value::None,
        _ => value,
    })
}

fn copy_dict<'a>(view: View<'a>, dict: &Dict<'a>, depth: Depth) -> Result<&'a Dict<'a>> {
    let depth = depth.deeper().map_err(refused)?;
    let mut copied = DictBuilder::new(view.arena, dict.entries().len());
    let mut has_merged = false;
    for entry in view.style.ordered(dict).iter().filter(|entry| view.style.shows_entry(entry)) {
        let value = copy(view, entry.value, depth)?;
        match entry.key {
            MERGE_KEY => {
                merge(&mut copied, value)?;
                has_merged = true;
            }
            key if has_merged => copied.insert(key, value),
            _ => copied.push(Entry { value, ..*entry }),
        }
    }
    Ok(copied.finish())
}

/// What is merged replaces earlier keys. Of several dicts, the first wins.
fn merge<'a>(into: &mut DictBuilder<'a>, value: Value<'a>) -> Result<()> {
    let dicts = if let Value::List(dicts) = value { dicts } else { &[value] };
    for dict in dicts.iter().rev() {
        let Value::Dict(dict) = dict else {
            bail!("the key {MERGE_KEY:?} merges as in YAML, so it needs a dict or a list of dicts");
        };
        data::members(dict).for_each(|(key, value)| into.insert(key, value));
    }
    Ok(())
}
