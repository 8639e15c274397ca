//! The line end that function-kcl loses from a text at the very end of an item.
//!
//! Such a text is written as a YAML block, and the document's last line end is its own. KCL trims
//! that from the whole output, and function-kcl from each item that another follows.

use bulkhead_kcl_lang::formats::yaml;
use bulkhead_kcl_lang::value::{Depth, Dict, Entry, Value};
use bulkhead_sdk::{Result, pointer};
use serde::{Deserialize, Serialize};

use super::View;
use crate::data::{self, refused};

/// Whether the output keeps its last line end.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Whole,
    Cut,
}

/// The item, and the field that was shortened, if one was.
type Cut<'a> = (&'a Dict<'a>, Option<&'a str>);

pub fn cut_by_kcl<'a>(view: View<'a>, item: &'a Dict<'a>) -> Result<Cut<'a>> {
    cut(view, item, is_block)
}

/// Go's writer keeps a block, unless it takes a character for unprintable.
pub fn cut_by_go<'a>(view: View<'a>, item: &'a Dict<'a>) -> Result<Cut<'a>> {
    cut(view, item, |text| is_block(text) && text.chars().all(|c| c.len_utf8() < 4))
}

pub fn last_entry<'a>(view: View<'a>, dict: &Dict<'a>) -> Option<&'a Entry<'a>> {
    let mut shown = dict.entries().iter().filter(|entry| view.style.shows_entry(entry));
    if view.style.sort_keys { shown.max_by_key(|entry| entry.key) } else { shown.next_back() }
}

fn is_block(text: &str) -> bool {
    let mut written = String::new();
    yaml::write(Value::Str(text), &Default::default(), &mut written).is_ok()
        && written.starts_with('|')
}

fn cut<'a>(view: View<'a>, item: &'a Dict<'a>, loses: fn(&str) -> bool) -> Result<Cut<'a>> {
    let mut keys = Vec::new();
    match shorten(view, Value::Dict(item), loses, &mut keys, Depth::default())? {
        Some(Value::Dict(shorter)) => {
            let path = pointer::to_field_path("", &pointer::from_keys(keys.iter().rev()));
            Ok((shorter, Some(view.arena.alloc_str(&path))))
        }
        _ => Ok((item, None)),
    }
}

/// A copy whose last text is shorter, if it loses its line end. `keys` gets the way back out.
fn shorten<'a>(
    view: View<'a>,
    value: Value<'a>,
    loses: fn(&str) -> bool,
    keys: &mut Vec<String>,
    depth: Depth,
) -> Result<Option<Value<'a>>> {
    let depth = depth.deeper().map_err(refused)?;
    Ok(match value {
        Value::Str(text) => text.strip_suffix('\n').filter(|_| loses(text)).map(Value::Str),
        Value::List(items) => {
            let Some(at) = items.iter().rposition(|item| view.style.shows(*item)) else {
                return Ok(None);
            };
            shorten(view, items[at], loses, keys, depth)?.map(|shorter| {
                keys.push(view.shown(&items[..at]).len().to_string());
                let items = view.arena.alloc_slice_copy(items);
                items[at] = shorter;
                Value::List(items)
            })
        }
        Value::Dict(dict) => {
            let Some(last) = last_entry(view, dict) else { return Ok(None) };
            shorten(view, last.value, loses, keys, depth)?.map(|shorter| {
                keys.push(last.key.to_owned());
                Value::Dict(data::with(view.arena, dict, last.key, Some(shorter)))
            })
        }
        _ => None,
    })
}
