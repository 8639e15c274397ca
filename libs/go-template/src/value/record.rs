//! Values of named Go types, such as `time.Time`.

use std::rc::Rc;

use super::sprintf;
use crate::{Function, Value};

/// What a named type is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// One string or number.
    Scalar,
    /// Exported fields: each one's name in Go, and in JSON with any `,omitempty`.
    Struct(&'static [(&'static str, &'static str)]),
    /// Values that only its methods read.
    Opaque,
}

type Format = fn(&[Value]) -> String;

/// A named type.
#[derive(Debug)]
pub struct Class {
    /// What `%T` prints.
    pub name: &'static str,
    /// What it is made of.
    pub form: Form,
    /// Its `String` method.
    pub string: Option<Format>,
    /// The string that stands for it in JSON and YAML, if any does. Empty is `null`.
    pub marshal: Option<Format>,
    /// Its methods.
    pub methods: &'static [Function],
}

/// A value of a named type.
pub struct Record {
    /// Its type.
    pub class: &'static Class,
    /// Its parts, which are scalars or records.
    pub values: Vec<Value>,
}

impl Class {
    /// A type with no methods.
    pub const fn plain(name: &'static str, form: Form) -> Self {
        Self { name, form, string: None, marshal: None, methods: &[] }
    }

    /// A value of this type.
    pub fn record(&'static self, values: impl Into<Vec<Value>>) -> Value {
        Value::Record(Rc::new(Record { class: self, values: values.into() }))
    }

    /// The parts of a value of this type.
    pub fn values<'a>(&self, value: &'a Value) -> Option<&'a [Value]> {
        match value {
            Value::Record(record) if record.class.name == self.name => Some(&record.values),
            _ => None,
        }
    }
}

impl Record {
    /// Its exported fields: the name in Go, the name in JSON, and the value.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, &'static str, &Value)> {
        let names = if let Form::Struct(names) = self.class.form { names } else { &[] };
        names.iter().zip(&self.values).map(|((name, json), value)| (*name, *json, value))
    }

    pub(crate) fn field(&self, name: &str) -> Option<Value> {
        self.fields().find(|field| field.0 == name).map(|field| field.2.clone())
    }

    /// A method with its receiver. A struct of one field embeds it, and so has its methods.
    pub(crate) fn method(self: &Rc<Self>, name: &str) -> Option<(&'static Function, Value)> {
        match (self.class.methods.iter().find(|method| method.is_named(name)), &self.values[..]) {
            (Some(method), _) => Some((method, Value::Record(self.clone()))),
            (None, [Value::Record(embedded)]) => embedded.method(name),
            (None, _) => None,
        }
    }
}

pub static COMPLEX: Class = Class {
    string: Some(|parts| String::from_utf8_lossy(&sprintf("(%g%+gi)", parts)).into()),
    ..Class::plain("complex128", Form::Opaque)
};
