//! Prints values as Go's `fmt` does.

use std::borrow::Cow;

use bulkhead_go::fmt::{self, Operand, Shape};

use crate::Value;

impl<'a> Value<'a> {
    /// `fmt.Sprint`.
    pub fn sprint(self) -> Cow<'a, [u8]> {
        match self {
            Self::String(text) => text.into(),
            Self::Int(number) | Self::Int64(number) => {
                itoa::Buffer::new().format(number).as_bytes().to_vec().into()
            }
            _ => fmt::sprint(self).into(),
        }
    }

    /// What an action writes.
    #[inline(never)]
    pub(crate) fn print(self, output: &mut Vec<u8>) {
        match self {
            Self::Missing | Self::Nil => output.extend_from_slice(b"<no value>"),
            Self::String(text) => output.extend_from_slice(text),
            _ => output.extend_from_slice(&self.sprint()),
        }
    }
}

impl<'a> Operand<'a> for Value<'a> {
    fn type_name(self) -> &'static str {
        Value::type_name(self)
    }

    fn shape(self) -> Shape<'a, Self> {
        match self.underlying() {
            Self::Bool(truth) => Shape::Bool(truth),
            Self::Float(number) => Shape::Float(number),
            Self::String(text) => Shape::String(text),
            Self::Bytes(bytes) => Shape::Bytes(bytes),
            Self::List(list) => Shape::List(list.items().collect()),
            Self::Map(map) => Shape::Map(
                map.entries()
                    .into_iter()
                    .map(|(name, value)| (key(Self::String(name)), value))
                    .collect(),
            ),
            Self::Pairs(pairs) => {
                Shape::Map(pairs.iter().map(|(name, value)| (key(*name), *value)).collect())
            }
            Self::Record(record) => {
                Shape::Struct(record.fields().map(|(name, _, value)| (name, value)).collect())
            }
            other => other.as_integer().map_or(Shape::Nil, Shape::Int),
        }
    }

    fn string(self) -> Option<Vec<u8>> {
        let Self::Record(record) = self else { return None };
        Some(record.class.string?(record.values).into())
    }
}

fn key(key: Value<'_>) -> bulkhead_go::Value {
    match key {
        Value::Int(number) => bulkhead_go::Value::Int(number),
        _ => bulkhead_go::Value::String(key.sprint().into()),
    }
}
