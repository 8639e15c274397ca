//! Prints values as Go's `fmt` does.

use std::borrow::Cow;
use std::cell::OnceCell;

use bulkhead_go::fmt::{self, Operand, Shape};

use crate::Value;

impl Value {
    /// `fmt.Sprint`.
    pub fn sprint(&self) -> Cow<'_, [u8]> {
        match self {
            Self::String(text) => Cow::Borrowed(text),
            Self::Int(number) | Self::Int64(number) => {
                itoa::Buffer::new().format(*number).as_bytes().to_vec().into()
            }
            _ => fmt::sprint(&Printed::new(self)).into(),
        }
    }
}

/// `fmt.Sprintf`.
pub fn sprintf(format: &str, values: &[Value]) -> Vec<u8> {
    let printed: Vec<_> = values.iter().map(Printed::new).collect();
    fmt::sprintf_any(format, &Vec::from_iter(&printed)).text
}

/// A value, and a place for its members, which `fmt` borrows.
struct Printed {
    value: Value,
    members: OnceCell<Vec<Printed>>,
}

impl Printed {
    fn new(value: &Value) -> Self {
        Self { value: value.clone(), members: OnceCell::new() }
    }

    fn keep<'v>(&self, members: impl Iterator<Item = &'v Value>) -> impl Iterator<Item = &Self> {
        self.members.get_or_init(|| members.map(Self::new).collect()).iter()
    }
}

impl<'a> Operand<'a> for &'a Printed {
    fn type_name(self) -> &'static str {
        self.value.type_name()
    }

    fn shape(self) -> Shape<'a, Self> {
        let map = |pairs: &[(Value, Value)]| {
            let members = self.keep(pairs.iter().map(|(_, member)| member));
            Shape::Map(pairs.iter().map(|(name, _)| key(name)).zip(members).collect())
        };
        match self.value.underlying() {
            Value::Bool(truth) => Shape::Bool(*truth),
            Value::Float(number) => Shape::Float(*number),
            Value::String(text) => Shape::String(text),
            Value::Bytes(bytes) => Shape::Bytes(bytes),
            Value::List(list) => Shape::List(self.keep(list.items().iter()).collect()),
            value @ (Value::Map(_) | Value::Pairs(_)) => map(&value.pairs().unwrap_or_default()),
            Value::Record(record) => {
                let names = record.fields().map(|(name, ..)| name);
                Shape::Struct(names.zip(self.keep(record.values.iter())).collect())
            }
            other => other.as_integer().map_or(Shape::Nil, Shape::Int),
        }
    }

    fn string(self) -> Option<Vec<u8>> {
        let Value::Record(record) = &self.value else { return None };
        Some(record.class.string?(&record.values).into())
    }
}

fn key(key: &Value) -> bulkhead_go::Value {
    match key {
        Value::Int(number) => bulkhead_go::Value::Int(*number),
        _ => bulkhead_go::Value::String(key.sprint().into()),
    }
}
