//! Makes the values of templates from scalars and mappings.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use bulkhead_go::time::Time;
use bulkhead_yaml::scalar::{self, Scalar};

use crate::{Map, MapKind, Pairs, Text, Value};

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
pub enum Member {
    Own(Value, Value),
    Merged(Value, Value),
}

impl Dialect {
    /// The value of a scalar with no quotes and no tag. A string is a view of `source`.
    #[inline]
    pub fn plain(self, text: &str, source: &Text) -> Value {
        match text.as_bytes() {
            // No word that means more than its text is this long.
            [b'A'..=0xff, _, _, _, _, _, ..] => Value::String(source.view(text.as_bytes())),
            _ => self.resolve(text, source),
        }
    }

    fn resolve(self, text: &str, source: &Text) -> Value {
        match self.scalars().plain(text) {
            Scalar::Text if let Some(time) = self.time(text) => crate::sprig::time_value(&time),
            scalar => value(scalar, text, source),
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
    pub fn tagged(self, tag: &str, text: &str) -> Option<Value> {
        match tag {
            "binary" => Some(Value::text(crate::sprig::decode_base64(text.as_bytes()).ok()?)),
            "timestamp" if let Some(time) = self.time(text) => {
                Some(crate::sprig::time_value(&time))
            }
            _ => self
                .scalars()
                .tagged(tag, text)
                .ok()
                .map(|scalar| value(scalar, text, &Text::EMPTY)),
        }
    }

    /// Refuses a document that is two objects with no `---` between them. Were the last of each key
    /// to win, the first object would be lost, and Crossplane would delete its resource.
    pub fn check_document(self, members: &[Member]) -> Result<(), &'static str> {
        let own = || {
            members.iter().filter_map(|member| match member {
                Member::Own(key, value) => Some((key.as_bytes()?, value)),
                Member::Merged(..) => None,
            })
        };
        if self != Self::Kubernetes || own().filter(|(key, _)| *key == b"kind").count() < 2 {
            return Ok(());
        }
        let mut seen = BTreeMap::new();
        if own().all(|(key, value)| seen.entry(key).or_insert(value).deep_equals(value)) {
            return Ok(());
        }
        Err("this document has `kind` twice; put a line with --- between two objects")
    }

    pub fn mapping(self, members: impl Iterator<Item = Member>) -> Result<Value, &'static str> {
        if self == Self::V3 {
            return typed_mapping(members);
        }
        let mut valid = true;
        let entry = |(Member::Own(key, value) | Member::Merged(key, value)): Member| {
            let key = match key {
                Value::String(key) => key,
                Value::Bool(_) | Value::Int(_) => key.sprint().into(),
                Value::Float(number) => {
                    let narrowed = (number as f32).to_string().parse().unwrap_or(number);
                    Value::Float(narrowed).sprint().into()
                }
                _ => {
                    valid = false;
                    Text::EMPTY
                }
            };
            (key, value)
        };
        let map = Map::of(MapKind::Any, members.map(entry));
        if valid { Ok(map) } else { Err("a key must be a string, a number or a boolean") }
    }
}

fn typed_mapping(members: impl Iterator<Item = Member>) -> Result<Value, &'static str> {
    let mut pairs = Vec::new();
    let mut merged = Vec::new();
    let mut seen = BTreeSet::new();
    let mut is_new = |key: &Value| seen.insert(key.sprint().into_owned());
    for member in members {
        match member {
            Member::Own(Value::List(_) | Value::Map(_) | Value::Pairs(_), _) => {
                return Err("a key must be a scalar");
            }
            Member::Own(key, value) if is_new(&key) => pairs.push((key, value)),
            Member::Own(..) => return Err("a mapping has a key twice"),
            Member::Merged(key, value) => merged.push((key, value)),
        }
    }
    pairs.extend(merged.into_iter().rev().filter(|(key, _)| is_new(key)));
    let named: Option<Vec<_>> =
        pairs.iter().map(|(key, value)| Some((key.as_text()?.clone(), value.clone()))).collect();
    if let Some(entries) = named {
        return Ok(Map::of(MapKind::Any, entries));
    }
    pairs.sort_by_cached_key(|(key, _)| (key.type_name(), key.as_integer(), key.sprint().to_vec()));
    Ok(Value::Pairs(Rc::new(Pairs(pairs))))
}

fn value(scalar: Scalar, text: &str, source: &Text) -> Value {
    match scalar {
        Scalar::Null => Value::Nil,
        Scalar::Bool(truth) => Value::Bool(truth),
        Scalar::Int(whole) => whole.try_into().map_or(Value::Uint64(whole as u64), Value::Int),
        Scalar::Float(number) => Value::Float(number),
        Scalar::Text => Value::String(source.view(text.as_bytes())),
    }
}
