//! What scalars and keys mean.

use std::collections::BTreeSet;

use crate::{Arena, Map, MapKind, Value};
use bulkhead_go::strconv;
use bulkhead_go::time::Time;

const TIME_LAYOUTS: [&str; 4] =
    ["2006-1-2T15:4:5Z07:00", "2006-1-2t15:4:5Z07:00", "2006-1-2 15:4:5", "2006-1-2"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// YAML 1.1 on its way to JSON: `yes` is true, keys become strings, and a later key wins.
    Kubernetes,
    /// `yaml.v3`: `yes` is text, dates are times, keys keep their types, and may not repeat.
    V3,
}

/// A mapping's member, or what a `<<` brings in.
pub enum Member<'a> {
    Own(Value<'a>, Value<'a>),
    Merged(Value<'a>, Value<'a>),
}

/// The booleans that YAML 1.2 dropped.
pub fn old_bool(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

impl Dialect {
    /// The value of a scalar with no quotes and no tag.
    #[inline]
    pub fn plain<'a>(self, arena: &'a Arena, text: &'a str) -> Value<'a> {
        match text.as_bytes() {
            // No word that means more than its text is this long.
            [b'A'..=0xff, _, _, _, _, _, ..] => text.into(),
            _ => self.resolve(arena, text),
        }
    }

    fn resolve<'a>(self, arena: &'a Arena, text: &'a str) -> Value<'a> {
        match text.as_bytes() {
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => {
                let time = || self.time(text).map(|time| crate::sprig::time_value(arena, &time));
                number(text).or_else(time).unwrap_or(text.into())
            }
            b"" | b"~" | b"null" | b"Null" | b"NULL" => Value::Nil,
            b"true" | b"True" | b"TRUE" => true.into(),
            b"false" | b"False" | b"FALSE" => false.into(),
            _ => {
                old_bool(text).filter(|_| self == Self::Kubernetes).map_or(text.into(), Value::Bool)
            }
        }
    }

    fn time(self, text: &str) -> Option<Time> {
        let may_be = self == Self::V3 && text.as_bytes().get(4) == Some(&b'-');
        TIME_LAYOUTS.iter().filter(|_| may_be).find_map(|layout| Time::parse(layout, text))
    }

    /// The value of a scalar with a tag of the core schema, such as `int`.
    pub fn tagged<'a>(self, arena: &'a Arena, tag: &str, text: &'a str) -> Option<Value<'a>> {
        match (tag, self.plain(arena, text)) {
            ("binary", _) => {
                Some(Value::text(arena, crate::sprig::decode_base64(text.as_bytes()).ok()?))
            }
            ("float", Value::Int(whole)) => Some(Value::Float(whole as f64)),
            ("null", value @ Value::Nil)
            | ("bool", value @ Value::Bool(_))
            | ("int", value @ (Value::Int(_) | Value::Uint64(_)))
            | ("float", value @ Value::Float(_))
            | ("timestamp", value @ Value::Record(_)) => Some(value),
            ("null" | "bool" | "int" | "float", _) => None,
            _ => Some(text.into()),
        }
    }

    pub fn mapping<'a>(
        self,
        arena: &'a Arena,
        members: &[Member<'a>],
    ) -> Result<Value<'a>, &'static str> {
        if self == Self::V3 {
            return typed_mapping(arena, members);
        }
        let mut valid = true;
        let entry = |(Member::Own(key, value) | Member::Merged(key, value)): &Member<'a>| {
            let key: &[u8] = match *key {
                Value::String(key) => key,
                Value::Bool(_) | Value::Int(_) => arena.alloc_slice_copy(&key.sprint()),
                Value::Float(number) => {
                    let narrowed = (number as f32).to_string().parse().unwrap_or(number);
                    arena.alloc_slice_copy(&Value::Float(narrowed).sprint())
                }
                _ => {
                    valid = false;
                    b""
                }
            };
            (key, *value)
        };
        let map = Map::of(arena, MapKind::Any, members.iter().map(entry));
        if valid { Ok(map) } else { Err("a key must be a string, a number or a boolean") }
    }
}

fn typed_mapping<'a>(arena: &'a Arena, members: &[Member<'a>]) -> Result<Value<'a>, &'static str> {
    let (mut pairs, mut seen) = (Vec::new(), BTreeSet::new());
    let mut add = |key: Value<'a>, value| {
        let is_new = seen.insert(key.sprint());
        pairs.extend(is_new.then_some((key, value)));
        is_new
    };
    for member in members {
        match member {
            Member::Own(Value::List(_) | Value::Map(_) | Value::Pairs(_), _) => {
                return Err("a key must be a scalar");
            }
            Member::Own(key, value) if !add(*key, *value) => {
                return Err("a mapping has a key twice");
            }
            _ => {}
        }
    }
    for member in members.iter().rev() {
        if let Member::Merged(key, value) = member {
            add(*key, *value);
        }
    }
    let named: Option<Vec<_>> =
        pairs.iter().map(|(key, value)| Some((key.as_bytes()?, *value))).collect();
    if let Some(entries) = named {
        return Ok(Map::of(arena, MapKind::Any, entries));
    }
    pairs.sort_by_cached_key(|(key, _)| (key.type_name(), key.as_integer(), key.sprint()));
    Ok(Value::Pairs(arena.alloc_slice_copy(&pairs)))
}

fn number<'a>(text: &str) -> Option<Value<'a>> {
    match text {
        ".nan" | ".NaN" | ".NAN" => return Some(Value::Float(f64::NAN)),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => {
            return Some(Value::Float(f64::INFINITY));
        }
        "-.inf" | "-.Inf" | "-.INF" => return Some(Value::Float(f64::NEG_INFINITY)),
        _ if text.starts_with('.') => return strconv::parse_float(text).map(Value::Float),
        _ => {}
    }
    let digits = text.replace('_', "");
    let whole = strconv::parse_integer(&digits).and_then(|wide| {
        let unsigned = u64::try_from(wide).ok().filter(|_| !text.starts_with('+'));
        wide.try_into().ok().map(Value::Int).or(unsigned.map(Value::Uint64))
    });
    whole.or_else(|| digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Value::Float))
}
