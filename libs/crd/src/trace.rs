//! Learns a type's schema by decoding one sample of it, and noting what it asks for.
//!
//! A derived schema, as schemars makes, would need an attribute on every type of every guest, and
//! would have to be told of each hand-written decoder. This one follows the decoder itself. It cannot
//! follow a type that holds itself, or a field with an alias.

use serde::Deserialize;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde_json::{Value, json};

/// The name by which serde_json's `RawValue` makes itself known to a deserializer.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

/// The structural OpenAPI schema of what `T` decodes. Every field is optional, as in Go.
pub fn schema_of<T: Deserialize<'static>>() -> Value {
    let mut schema = Value::Null;
    if let Err(error) = T::deserialize(Tracer(&mut schema)) {
        panic!("{} refuses the sample that shows its schema: {error}", std::any::type_name::<T>());
    }
    schema
}

struct Tracer<'a>(&'a mut Value);

impl<'de> IntoDeserializer<'de> for Tracer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! scalars {
    ($($($method:ident)+ => $type:literal, $visit:ident($sample:expr);)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            *self.0 = json!({ "type": $type });
            visitor.$visit($sample)
        }
    )+)*};
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    scalars! {
        deserialize_bool => "boolean", visit_bool(false);
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => "integer", visit_i64(1);
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => "integer", visit_u64(1);
        deserialize_f32 deserialize_f64 => "number", visit_f64(1.0);
        deserialize_str deserialize_string => "string", visit_borrowed_str("");
    }

    serde::forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = anything();
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name != RAW_VALUE {
            return visitor.visit_newtype_struct(self);
        }
        *self.0 = anything();
        visitor.visit_map(MapDeserializer::new([(RAW_VALUE, "null")].into_iter()))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.0["type"] = "array".into();
        visitor.visit_seq(SeqDeserializer::new([Tracer(&mut self.0["items"])].into_iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.0["type"] = "object".into();
        let entry = ("key", Tracer(&mut self.0["additionalProperties"]));
        visitor.visit_map(MapDeserializer::new([entry].into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mut schemas = vec![Value::Null; fields.len()];
        let entries = fields.iter().copied().zip(schemas.iter_mut().map(Tracer));
        let sample = visitor.visit_map(MapDeserializer::new(entries))?;
        let properties: Value = fields.iter().copied().zip(schemas).collect();
        *self.0 = json!({ "type": "object", "properties": properties });
        Ok(sample)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = json!({ "type": "string", "enum": variants });
        visitor.visit_enum(variants[0].into_deserializer())
    }
}

fn anything() -> Value {
    json!({ "x-kubernetes-preserve-unknown-fields": true })
}
