//! From the host's JSON to values.

use std::fmt;

use bumpalo::Bump;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Map, Value};

/// Every number is a double, as in protobuf's `Struct`, and the host has sorted the keys.
pub fn parse<'a>(bump: &'a Bump, json: &str) -> Value<'a> {
    build(Builder { bump, is_manifest: false }, json)
}

/// Whole numbers are integers, as in YAML, and keys come in any order.
pub fn parse_manifest<'a>(bump: &'a Bump, json: &str) -> Value<'a> {
    build(Builder { bump, is_manifest: true }, json)
}

fn build<'a>(builder: Builder<'a>, json: &str) -> Value<'a> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.disable_recursion_limit();
    builder.deserialize(&mut deserializer).expect("the host writes valid JSON")
}

#[derive(Clone, Copy)]
struct Builder<'a> {
    bump: &'a Bump,
    is_manifest: bool,
}

impl<'de, 'a> DeserializeSeed<'de> for Builder<'a> {
    type Value = Value<'a>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value<'a>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, 'a> Visitor<'de> for Builder<'a> {
    type Value = Value<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value<'a>, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value<'a>, E> {
        Ok(Value::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value<'a>, E> {
        Ok(if self.is_manifest { Value::Int(number) } else { Value::Double(number as f64) })
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value<'a>, E> {
        let whole = i64::try_from(number).ok().filter(|_| self.is_manifest);
        Ok(whole.map_or(Value::Double(number as f64), Value::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value<'a>, E> {
        Ok(Value::Double(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value<'a>, E> {
        Ok(Value::String(self.bump.alloc_str(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Value::List(self.bump.alloc_slice_copy(&items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value<'a>, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = access.next_entry_seed(self, self)? {
            entries.push(entry);
        }
        if self.is_manifest {
            return Ok(Value::Map(Map::new(self.bump, entries)));
        }
        Ok(Value::Map(Map::Entries(self.bump.alloc_slice_copy(&entries))))
    }
}
