//! Builds values from whatever a deserializer finds.

use std::fmt;

use crate::value::{Dict, Str, Value, growth};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::formats::float::reread;

pub(super) fn unsigned<'a>(value: u64) -> Value<'a> {
    i64::try_from(value).map_or(Value::Float(value as f64), Value::Int)
}

pub(super) fn float<'a>(value: f64) -> Value<'a> {
    if value.is_finite() { Value::Float(reread(value)) } else { Value::None }
}

/// Makes a string of a part of the text.
pub(super) type Keep<'de, 'a> = fn(&'de str) -> Str<'a>;

/// Members wait on a stack until their number is known, so each dict is allocated once.
pub(super) struct Decoder<'de, 'a> {
    keep: Keep<'de, 'a>,
    pending: Vec<(Str<'a>, Value<'a>)>,
}

impl<'de, 'a> Decoder<'de, 'a> {
    pub(super) fn new(keep: Keep<'de, 'a>) -> Self {
        Self { keep, pending: Vec::new() }
    }
}

impl<'de, 'a> DeserializeSeed<'de> for &mut Decoder<'de, 'a> {
    type Value = Value<'a>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value<'a>, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de, 'a> Visitor<'de> for &mut Decoder<'de, 'a> {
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

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Value<'a>, E> {
        Ok(Value::Str((self.keep)(text)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value<'a>, E> {
        Ok(Value::Str(Str::copy(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value<'a>, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(&mut *self)? {
            growth::push(&mut list, item);
        }
        Ok(Value::list(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value<'a>, A::Error> {
        let start = self.pending.len();
        while let Some(key) = members.next_key_seed(Key(self.keep))? {
            let value = members.next_value_seed(&mut *self)?;
            growth::push(&mut self.pending, (key, value));
        }
        let dict = Dict::with_capacity(self.pending.len() - start);
        for (key, value) in self.pending.drain(start..) {
            dict.insert(key, value);
        }
        Ok(Value::Dict(dict))
    }
}

/// Reads a key as it is spelt, even if it looks like a number.
struct Key<'de, 'a>(Keep<'de, 'a>);

impl<'de, 'a> DeserializeSeed<'de> for Key<'de, 'a> {
    type Value = Str<'a>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Str<'a>, D::Error> {
        from.deserialize_str(self)
    }
}

impl<'de, 'a> Visitor<'de> for Key<'de, 'a> {
    type Value = Str<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string key")
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Str<'a>, E> {
        Ok(self.0(text))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Str<'a>, E> {
        Ok(Str::copy(text))
    }
}
