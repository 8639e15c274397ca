//! From JSON text to the wire form, with no tree in between.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::error::Category;

use super::wire::{self, Open, Writer};
use super::{DocumentError, MAX_DEPTH, invalid_json};

/// The fields of a `Value`.
pub fn encode_value(json: &str) -> super::Result<Vec<u8>> {
    let mut writer = Writer::with_capacity(json.len() + json.len() / 2);
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.disable_recursion_limit();
    let parsed = Value { writer: &mut writer, depth: 0 }.deserialize(&mut parser);
    match parsed.and_then(|()| parser.end()) {
        Ok(()) => Ok(writer.finish()),
        // The visitors accept every type, so depth is their only complaint.
        Err(error) if error.classify() == Category::Data => Err(DocumentError::TooDeep),
        Err(error) => Err(invalid_json(error)),
    }
}

struct Value<'w> {
    writer: &'w mut Writer,
    depth: usize,
}

impl Value<'_> {
    fn open_container<E: de::Error>(&mut self, tag: u8) -> Result<Open, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(DocumentError::TooDeep));
        }
        Ok(self.writer.open(tag))
    }

    fn inner(&mut self) -> Value<'_> {
        Value { writer: self.writer, depth: self.depth + 1 }
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Value<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.writer.raw(&[wire::NULL_VALUE, 0]);
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.writer.raw(&[wire::BOOL_VALUE, value.into()]);
        Ok(())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.writer.raw(&[wire::NUMBER_VALUE]);
        self.writer.raw(&value.to_le_bytes());
        Ok(())
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.writer.field(wire::STRING_VALUE, value.as_bytes());
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let list = self.open_container(wire::LIST_VALUE)?;
        while items.next_element_seed(Item(self.inner()))?.is_some() {}
        self.writer.close(list);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        let object = self.open_container(wire::STRUCT_VALUE)?;
        while let Some(member) = members.next_key_seed(Key(self.writer))? {
            members.next_value_seed(self.inner())?;
            self.writer.close_member(member);
        }
        self.writer.close(object);
        Ok(())
    }
}

/// A value as an item of a list.
struct Item<'w>(Value<'w>);

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        let Value { writer, depth } = self.0;
        let item = writer.open(wire::ITEM);
        Value { writer, depth }.deserialize(parser)?;
        writer.close(item);
        Ok(())
    }
}

/// A key, which opens its member.
struct Key<'w>(&'w mut Writer);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = [Open; 2];

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = [Open; 2];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.open_member(key))
    }
}
