//! Reads JSON into the arena. Strings without escapes stay where they are.

use std::borrow::Cow;
use std::{fmt, iter};

use bulkhead_scan::json::{Cursor, inside_quotes, unescape};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::{Arena, List, ListKind, Map, MapKind, Value};

/// What numbers become.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    /// Always `float64`, as with `encoding/json`.
    Floats,
    /// `int64` if written as an integer that fits.
    Kubernetes,
}

/// Reads one JSON value.
pub fn read<'a>(
    arena: &'a Arena,
    text: &'a str,
    numbers: Numbers,
) -> serde_json::Result<Value<'a>> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let value = Reader { arena, numbers, depth: 0 }.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// Reads JSON that the host wrote, with [`Numbers::Kubernetes`]. That needs no checks.
pub fn read_from_host<'a>(arena: &'a Arena, text: &'a str) -> Value<'a> {
    trusted(arena, &mut Cursor::new(text))
}

fn trusted<'a>(arena: &'a Arena, cursor: &mut Cursor<'a>) -> Value<'a> {
    let string = |escaped| match unescape(escaped) {
        Cow::Borrowed(text) => text.as_bytes(),
        Cow::Owned(text) => &*arena.alloc_slice_copy(text.as_bytes()),
    };
    match cursor.peek() {
        b'[' => {
            let item = || cursor.next_part().then(|| trusted(arena, cursor));
            List::of(arena, ListKind::Any, Vec::from_iter(iter::from_fn(item)))
        }
        b'{' => {
            let entry =
                || cursor.next_part().then(|| (string(cursor.key()), trusted(arena, cursor)));
            Map::of(arena, MapKind::Any, Vec::from_iter(iter::from_fn(entry)))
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
struct Reader<'a> {
    arena: &'a Arena,
    numbers: Numbers,
    depth: u32,
}

impl<'a> DeserializeSeed<'a> for Reader<'a> {
    type Value = Value<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Value<'a>, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(serde::de::Error::custom(format!("nested more than {MAX_DEPTH} deep")));
        }
        deserializer.deserialize_any(Self { depth: self.depth + 1, ..self })
    }
}

impl<'a> Visitor<'a> for Reader<'a> {
    type Value = Value<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value<'a>, E> {
        Ok(Value::Nil)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value<'a>, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value<'a>, E> {
        Ok(match self.numbers {
            Numbers::Floats => Value::Float(number as f64),
            Numbers::Kubernetes => Value::Int64(number),
        })
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<Value<'a>, E> {
        number.try_into().map_or(Ok(Value::Float(number as f64)), |number| self.visit_i64(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value<'a>, E> {
        // serde_json reads `-0` as a float.
        let is_zero = number == 0.0 && self.numbers == Numbers::Kubernetes;
        Ok(if is_zero { Value::Int64(0) } else { Value::Float(number) })
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Value<'a>, E> {
        Ok(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value<'a>, E> {
        Ok(Value::text(self.arena, text))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut access: A) -> Result<Value<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(List::of(self.arena, ListKind::Any, items))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut access: A) -> Result<Value<'a>, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = access.next_entry_seed(self, self)? {
            entries.push((key.as_bytes().unwrap_or_default(), value));
        }
        Ok(Map::of(self.arena, MapKind::Any, entries))
    }
}
