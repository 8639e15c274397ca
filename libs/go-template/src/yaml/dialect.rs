//! Makes the values of templates from scalars and mappings.

use std::collections::BTreeSet;

use bulkhead_go::time::Time;
use bulkhead_yaml::scalar::{self, Scalar};

use crate::{Arena, Map, MapKind, Value};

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
        match self.scalars().plain(text) {
            Scalar::Text if let Some(time) = self.time(text) => {
                crate::sprig::time_value(arena, &time)
            }
            scalar => value(scalar, text),
        }
    }

    fn scalars(self) -> scalar::Dialect {
        match self {
            Self::Kubernetes => scalar::Dialect::V2,
            Self::V3 => scalar::Dialect::V3,
        }
    }

    /// The time that a scalar with no quotes stands for.
    #[inline]
    pub fn time(self, text: &str) -> Option<Time> {
        if self != Self::V3 || !matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', ..]) {
            return None;
        }
        TIME_LAYOUTS.iter().find_map(|layout| Time::parse(layout, text))
    }

    /// The value of a scalar with a tag of the core schema, such as `int`.
    pub fn tagged<'a>(self, arena: &'a Arena, tag: &str, text: &'a str) -> Option<Value<'a>> {
        match tag {
            "binary" => {
                Some(Value::text(arena, crate::sprig::decode_base64(text.as_bytes()).ok()?))
            }
            "timestamp" if let Some(time) = self.time(text) => {
                Some(crate::sprig::time_value(arena, &time))
            }
            _ => self.scalars().tagged(tag, text).ok().map(|scalar| value(scalar, text)),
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
    let mut pairs = Vec::new();
    let mut seen = BTreeSet::new();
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

fn value(scalar: Scalar, text: &str) -> Value<'_> {
    match scalar {
        Scalar::Null => Value::Nil,
        Scalar::Bool(truth) => Value::Bool(truth),
        Scalar::Int(whole) => whole.try_into().map_or(Value::Uint64(whole as u64), Value::Int),
        Scalar::Float(number) => Value::Float(number),
        Scalar::Text => text.into(),
    }
}
