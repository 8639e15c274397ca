//! `json`, `yaml` and `manifests`.

use crate::formats::{Style, json, yaml};
use crate::signatures::Native;
use crate::value::{Depth, Dict, Entry, List, Merge, Result, Str, Value};
use rustc_hash::FxHashMap;

use crate::stdlib::invocation::int_or_zero;
use crate::stdlib::{Call, Runtime, Stream};

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let mut out = String::new();
    let decoded = |value: Result<_>| value.map_err(|error| call.error(&error.0.message));
    match call.native {
        Native::JsonDecode => return decoded(json::read_copy(call.text(0)?)),
        Native::YamlDecode => return decoded(yaml::read(call.text(0)?)),
        Native::YamlDecodeAll => {
            return decoded(yaml::read_all(call.text(0)?).map(Value::list));
        }
        Native::JsonValidate => return Ok(Value::Bool(json::read(call.text(0)?).is_ok())),
        Native::YamlValidate => {
            return Ok(Value::Bool(yaml::read_all(call.text(0)?).is_ok()));
        }
        Native::JsonMerge => {
            return merge(call.value(0)?, call.value(1)?, Depth::default())?.unshared();
        }
        // A dump is for someone outside the program, and nothing is outside the sandbox to get it.
        Native::JsonDumpToFile | Native::YamlDumpToFile | Native::YamlDumpAllToFile => {
            return call.value(0).and(call.str(1)).map(|_| Value::Undefined);
        }
        Native::JsonEncode => {
            let indent = call.get(2).map_or(0, int_or_zero).clamp(0, i32::MAX.into()) as usize;
            json::write(call.value(0)?, &Style { indent, ..style(call, 3) }, &mut out)?;
        }
        Native::YamlEncode if call.flag(4) => {
            let value = unescape(call.value(0)?, Depth::default())?;
            yaml::write(&value, &Style { sort_keys: true, ..style(call, 2) }, &mut out)?;
        }
        Native::YamlEncode => yaml::write(call.value(0)?, &style(call, 2), &mut out)?,
        Native::YamlEncodeAll => {
            for (at, document) in call.list(0)?.items().iter().enumerate() {
                out.push_str(if at > 0 { "\n---\n" } else { "" });
                yaml::write(document, &style(call, 2), &mut out)?;
            }
        }
        _ => return Err(call.misrouted()),
    }
    Ok(Value::string(out))
}

/// `ignore_private` is at this place, and `ignore_none` follows it.
fn style(call: &Call, ignore_private: usize) -> Style {
    Style {
        sort_keys: call.flag(1),
        skip_private: call.flag(ignore_private),
        skip_none: call.flag(ignore_private + 1),
        ..Style::default()
    }
}

pub(super) fn yaml_stream<'a>(runtime: &mut dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let option = |name| match call.get(1) {
        Some(Value::Dict(options)) => options.get(name),
        _ => None,
    };
    let flag = |name| option(name).is_some_and(|value| value.is_truthy());
    let style = Style {
        sort_keys: flag("sort_keys"),
        skip_private: flag("ignore_private"),
        skip_none: flag("ignore_none"),
        trim_blocks: true,
        ..Style::default()
    };
    let separator = match option("sep") {
        Some(Value::Str(separator)) => separator,
        Some(_) => Str::default(),
        None => "---".into(),
    };
    // The stream shows the documents as they are now, whatever the program changes later.
    let documents = call.list(0)?.iter().map(Value::unshared).collect::<Result<Vec<_>>>()?;
    runtime.set_stream(Stream { documents: List::from(documents), style, separator });
    Ok(Value::None)
}

/// A merge patch, as in RFC 7396.
fn merge<'a>(source: &Value<'a>, patch: &Value<'a>, depth: Depth) -> Result<Value<'a>> {
    let Value::Dict(patch) = patch else { return Ok(patch.clone()) };
    let source = if let Value::Dict(source) = source { source.clone() } else { Dict::default() };
    let mut merged = source.entries().to_vec();
    let mut places: FxHashMap<_, _> = source.keys().into_iter().zip(0..).collect();
    for entry in patch.iter() {
        if entry.value.is_nullish() {
            // The last key takes the place of one that is removed.
            if let Some(at) = places.remove(&entry.key) {
                merged.swap_remove(at);
                places.extend(merged.get(at).map(|moved| (moved.key.clone(), at)));
            }
            continue;
        }
        let at = *places.entry(entry.key.clone()).or_insert_with(|| {
            merged.push(Entry::new(entry.key, Merge::Union, Value::None));
            merged.len() - 1
        });
        merged[at].value = merge(&merged[at].value, &entry.value, depth.deeper()?)?;
    }
    Ok(Value::Dict(Dict::new(merged).of_schema(source.instance())))
}

/// For `multiline_string`: reads the escapes that are spelt out in each string.
fn unescape<'a>(value: &Value<'a>, depth: Depth) -> Result<Value<'a>> {
    Ok(match value {
        Value::Str(text) if text.contains('\\') => Value::string(unescape_text(text)),
        Value::List(items) => {
            let items = items.iter().map(|item| unescape(&item, depth.deeper()?));
            Value::list(items.collect::<Result<_>>()?)
        }
        Value::Dict(dict) => {
            let copy = Dict::with_capacity(dict.len());
            for entry in dict.entries().iter() {
                copy.push(entry.with_value(unescape(&entry.value, depth.deeper()?)?));
            }
            Value::Dict(copy)
        }
        _ => value.clone(),
    })
}

fn unescape_text(text: &str) -> String {
    let mut out = String::new();
    let mut rest = text.chars();
    while let Some(c) = rest.next() {
        out.extend(match c {
            '\\' => rest.next().and_then(|code| match code {
                'b' => Some('\x08'),
                'f' => Some('\x0c'),
                'n' => Some('\n'),
                'r' => Some('\r'),
                't' => Some('\t'),
                'u' => {
                    let digits: String = rest.by_ref().take(4).collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
                }
                other => Some(other),
            }),
            _ => Some(c),
        });
    }
    out
}
