//! Builds values from whatever a deserializer finds.

use std::fmt;

use crate::value::{Arena, DictBuilder, Value};
use bumpalo::collections::Vec;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::formats::float::reread;

pub(super) fn unsigned<'a>(value: u64) -> Value<'a> {
    i64::try_from(value).map_or(Value::Float(value as f64), Value::Int)
}

pub(super) fn float<'a>(value: f64) -> Value<'a> {
    if value.is_finite() { Value::Float(reread(value)) } else { Value::None }
}

/// Members wait on a stack until their number is known, so each collection is allocated once.
pub(crate) struct Decoder<'a> {
    arena: &'a Arena,
    pending: Vec<'a, (&'a str, Value<'a>)>,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(arena: &'a Arena) -> Self {
        Self { arena, pending: Vec::new_in(arena) }
    }
}

impl<'a> DeserializeSeed<'a> for &mut Decoder<'a> {
    type Value = Value<'a>;

    fn deserialize<D: Deserializer<'a>>(self, from: D) -> Result<Value<'a>, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Decoder<'a> {
    type Value = Value<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E: Error>(self) -> Result<Value<'a>, E> {
        Ok(Value::None)
    }

    fn visit_none<E: Error>(self) -> Result<Value<'a>, E> {
        Ok(Value::None)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Value<'a>, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Value<'a>, E> {
        Ok(Value::Int(value))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Value<'a>, E> {
        Ok(unsigned(value))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Value<'a>, E> {
        Ok(float(value))
    }

    fn visit_borrowed_str<E: Error>(self, text: &'a str) -> Result<Value<'a>, E> {
        Ok(Value::Str(text))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value<'a>, E> {
        Ok(Value::string(self.arena, text))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Value<'a>, A::Error> {
        let start = self.pending.len();
        while let Some(item) = items.next_element_seed(&mut *self)? {
            self.pending.push(("", item));
        }
        let list =
            self.arena.alloc_slice_fill_iter(self.pending[start..].iter().map(|pending| pending.1));
        self.pending.truncate(start);
        Ok(Value::List(list))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Value<'a>, A::Error> {
        let start = self.pending.len();
        while let Some(key) = members.next_key_seed(Key(self.arena))? {
            let value = members.next_value_seed(&mut *self)?;
            self.pending.push((key, value));
        }
        let mut dict = DictBuilder::new(self.arena, self.pending.len() - start);
        for &(key, value) in &self.pending[start..] {
            dict.insert(key, value);
        }
        self.pending.truncate(start);
        Ok(Value::Dict(dict.finish()))
    }
}

/// Reads a key as it is spelt, even if it looks like a number.
struct Key<'a>(&'a Arena);

impl<'a> DeserializeSeed<'a> for Key<'a> {
    type Value = &'a str;

    fn deserialize<D: Deserializer<'a>>(self, from: D) -> Result<&'a str, D::Error> {
        from.deserialize_str(self)
    }
}

impl<'a> Visitor<'a> for Key<'a> {
    type Value = &'a str;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string key")
    }

    fn visit_borrowed_str<E: Error>(self, text: &'a str) -> Result<&'a str, E> {
        Ok(text)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<&'a str, E> {
        Ok(self.0.alloc_str(text))
    }
}
