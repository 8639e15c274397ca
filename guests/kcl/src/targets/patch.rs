//! Patches an object as function-kcl does: it sets each leaf of the patch, one at a time. A leaf is
//! a scalar, or a list or dict that is empty.

use std::fmt::Write;

use bulkhead_field_path::MAX_SET_INDEX;
use bulkhead_kcl_lang::value::{Dict, Str, Value};
use bulkhead_sdk::{Error, Result, bail};

use self::Segment::{Index, Key};
use crate::data::{self, Json, Object};

/// A path of more keys could not be handed back to the host.
const MAX_SEGMENTS: usize = 256;

enum Segment<'a> {
    Key(Str<'a>),
    Index(usize),
}

pub fn composite(patch: Dict, to: &mut Json) -> Result<()> {
    walk(Value::Dict(patch), &mut Vec::new(), to, |_| false)
}

pub fn composed(patch: Dict, to: &mut Json) -> Result<()> {
    // The annotations are a leaf when they held only the name of the resource to patch.
    let is_identity = |path: &[Segment]| match path {
        [Key(key)] => matches!(&**key, "apiVersion" | "kind"),
        [Key(first), Key(key)] => *first == "metadata" && matches!(&**key, "name" | "annotations"),
        _ => false,
    };
    walk(Value::Dict(patch), &mut Vec::new(), to, is_identity)
}

fn walk<'a>(
    value: Value<'a>,
    path: &mut Vec<Segment<'a>>,
    to: &mut Json,
    is_skipped: fn(&[Segment]) -> bool,
) -> Result<()> {
    let mut descend = |segment, member| {
        path.push(segment);
        let walked = walk(member, path, to, is_skipped);
        path.pop();
        walked
    };
    match value {
        Value::Dict(dict) if !dict.is_empty() => {
            data::members(&dict).try_for_each(|(key, member)| descend(Key(key), member))
        }
        Value::List(items) if !items.is_empty() => {
            items.iter().enumerate().try_for_each(|(index, item)| descend(Index(index), item))
        }
        _ if is_skipped(path) => Ok(()),
        leaf => set(to, path, serde_json::from_str(&data::to_json(&leaf)?)?).map_err(|error| {
            Error::new(format!("cannot set {}: {}", describe(path), error.message()))
        }),
    }
}

/// Sets a field as Crossplane does: it makes missing parents, but replaces none, not even null.
fn set(mut place: &mut Json, path: &[Segment], value: Json) -> Result<()> {
    if path.len() > MAX_SEGMENTS {
        bail!("it is nested more than {MAX_SEGMENTS} deep");
    }
    let mut is_new = false;
    for segment in path {
        if is_new {
            let is_list = matches!(segment, Index(_));
            *place = if is_list { Json::Array(Vec::new()) } else { Object::new().into() };
        }
        place = match (segment, place) {
            (&Index(index), _) if index > MAX_SET_INDEX as usize => {
                bail!("a patch reaches no index above {MAX_SET_INDEX}; use the target Default")
            }
            (&Index(index), Json::Array(items)) => {
                items.resize(items.len().max(index + 1), Json::Null);
                is_new = items[index].is_null();
                &mut items[index]
            }
            (Index(_), _) => bail!("the resource has no list there"),
            (Key(key), Json::Object(members)) => {
                is_new = !members.contains_key(&**key);
                members.entry(&**key).or_insert(Json::Null)
            }
            (Key(_), _) => bail!("the resource has no object there"),
        };
    }
    // Dicts merge, so an empty one takes nothing from a dict that is there.
    if !(value.is_object() && place.is_object()) {
        *place = value;
    }
    Ok(())
}

/// A field path, such as `spec.tags[example.org/team]`.
fn describe(path: &[Segment]) -> String {
    let mut text = String::new();
    for segment in path {
        // Writing to a string cannot fail.
        let _ = match segment {
            Index(index) => write!(text, "[{index}]"),
            Key(key) if key.contains('.') => write!(text, "[{key}]"),
            Key(key) if text.is_empty() => write!(text, "{key}"),
            Key(key) => write!(text, ".{key}"),
        };
    }
    text
}
