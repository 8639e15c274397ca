//! What `fmt` needs to know of a value.

use crate::Value;

/// A handle to a value that can be printed.
pub trait Operand<'a>: Copy {
    /// What `%T` prints.
    fn type_name(self) -> &'static str;

    /// Its outermost layer.
    fn shape(self) -> Shape<'a, Self>;

    /// Whether it is a `nil` with no type.
    fn is_nil(self) -> bool {
        self.type_name() == "<nil>"
    }

    /// What its `String` method gives, if it has one.
    fn string(self) -> Option<Vec<u8>> {
        None
    }

    /// What is printed in its place under a verb. Go itself converts nothing.
    fn converted(self, _verb: char) -> Option<Value> {
        None
    }
}

/// The kinds of value that print differently.
#[derive(Debug)]
pub enum Shape<'a, T> {
    /// `nil`.
    Nil,
    /// A boolean.
    Bool(bool),
    /// An integer of any type.
    Int(i128),
    /// A `float64`.
    Float(f64),
    /// A string.
    String(&'a [u8]),
    /// A `[]byte`.
    Bytes(&'a [u8]),
    /// Any other slice.
    List(Vec<T>),
    /// A map, in the order of its keys.
    Map(Vec<(Value, T)>),
    /// A struct's fields.
    Struct(Vec<(&'static str, T)>),
}

impl<'a> Operand<'a> for &'a Value {
    fn type_name(self) -> &'static str {
        Value::type_name(self)
    }

    fn shape(self) -> Shape<'a, Self> {
        match self {
            Value::Nil => Shape::Nil,
            Value::Bool(truth) => Shape::Bool(*truth),
            Value::Int(number) => Shape::Int((*number).into()),
            Value::Float(number) => Shape::Float(*number),
            Value::String(text) => Shape::String(text),
            Value::List(items) => Shape::List(items.iter().collect()),
            Value::Map(members) => Shape::Map(
                members.iter().map(|(key, value)| (key.as_str().into(), value)).collect(),
            ),
        }
    }
}
