//! Reads JSON.

use std::borrow::Cow;
use std::{fmt, iter};

use bulkhead_scan::json::{Cursor, inside_quotes, unescape};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::{List, ListKind, Map, MapKind, Text, Value};

/// What numbers become.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    /// Always `float64`, as with `encoding/json`.
    Floats,
    /// `int64` if written as an integer that fits.
    Kubernetes,
}

/// Reads one JSON value.
pub fn read(text: &str, numbers: Numbers) -> crate::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let value = Reader { numbers, depth: 0 }.deserialize(&mut deserializer);
    // The reader takes any value, so an error has only a fault of syntax and its place.
    value
        .and_then(|value| deserializer.end().map(|()| value))
        .map_err(|error| crate::Error::new(error.to_string()))
}

/// Reads JSON that the host wrote, with [`Numbers::Kubernetes`]. That needs no checks. Strings
/// without escapes stay where they are.
pub fn read_from_host(json: String) -> Value {
    let source = Text::from(json);
    let json = bulkhead_scan::as_str(&source).expect("it was a String");
    trusted(&source, &mut Cursor::new(json))
}

fn trusted(source: &Text, cursor: &mut Cursor<'_>) -> Value {
    let string = |escaped| match unescape(escaped) {
        Cow::Borrowed(text) => source.view(text.as_bytes()),
        Cow::Owned(text) => text.into(),
    };
    match cursor.peek() {
        b'[' => {
            let item = || cursor.next_part().then(|| trusted(source, cursor));
            List::of(ListKind::Any, iter::from_fn(item))
        }
        b'{' => {
            let entry =
                || cursor.next_part().then(|| (string(cursor.key()), trusted(source, cursor)));
            Map::of(MapKind::Any, iter::from_fn(entry))
        }
        _ => match cursor.value() {
            text if let Some(escaped) = inside_quotes(text) => Value::String(string(escaped)),
            "null" => Value::Nil,
            "true" => true.into(),
            "false" => false.into(),
            number if let Ok(whole) = number.parse() => Value::Int64(whole),
            number => Value::Float(number.parse().expect("the host writes JSON")),
        },
    }
}

/// Deeper than any document that the host hands over, and well within the stack.
const MAX_DEPTH: u32 = 300;

#[derive(Clone, Copy)]
struct Reader {
    numbers: Numbers,
    depth: u32,
}

impl<'a> DeserializeSeed<'a> for Reader {
    type Value = Value;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(serde::de::Error::custom(format!("nested more than {MAX_DEPTH} deep")));
        }
        deserializer.deserialize_any(Self { depth: self.depth + 1, ..self })
    }
}

impl<'a> Visitor<'a> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nil)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(match self.numbers {
            Numbers::Floats => Value::Float(number as f64),
            Numbers::Kubernetes => Value::Int64(number),
        })
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<Value, E> {
        number.try_into().map_or(Ok(Value::Float(number as f64)), |number| self.visit_i64(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        // serde_json reads `-0` as a float.
        let is_zero = number == 0.0 && self.numbers == Numbers::Kubernetes;
        Ok(if is_zero { Value::Int64(0) } else { Value::Float(number) })
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::text(text))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(List::of(ListKind::Any, items))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = access.next_entry_seed(self, self)? {
            entries.push((key.as_text().cloned().unwrap_or(Text::EMPTY), value));
        }
        Ok(Map::of(MapKind::Any, entries))
    }
}
