//! A parameter's value: written in the input as `NAME`, or in the XR's field that `NAMEField` names.

use bulkhead_input::Path;
use bulkhead_sdk::{Composite, Document, Error, Result, Step, Value, bail};

use crate::input::{MultiPrefix, non_empty};

/// What the fields are read from. A check has neither part.
#[derive(Default)]
pub struct Request<'a> {
    pub step: Option<&'a Step>,
    pub composite: Option<Document>,
}

impl<'a> Request<'a> {
    pub fn of(step: &'a Step) -> Self {
        Self { step: Some(step), composite: step.observed(Composite).body() }
    }
}

pub struct Argument<'a, T> {
    name: &'static str,
    literal: Option<&'a T>,
    field: Option<&'a str>,
}

impl<'a, T: Parameter> Argument<'a, T> {
    pub fn new(
        name: &'static str,
        literal: &'a Option<T>,
        field: &'a Option<String>,
    ) -> Result<Self> {
        let argument = Self { name, literal: literal.as_ref(), field: non_empty(field) };
        if let Some(field) = argument.field {
            if argument.literal.is_some_and(T::is_given) {
                return Err(argument.blame()(Error::new(format!("{name} is set too; keep one"))));
            }
            Path::parse(field).map_err(argument.blame())?;
        }
        Ok(argument)
    }

    /// Refuses an input that has neither of its two forms.
    pub fn required(self) -> Result<Self> {
        if self.field.is_none() && self.literal.is_none() {
            bail!("this cidrFunc needs {0} or {0}Field; set one", self.name);
        }
        Ok(self)
    }

    pub fn is_given(&self) -> bool {
        self.is_field() || self.literal.is_some_and(T::is_given)
    }

    pub fn is_field(&self) -> bool {
        self.field.is_some()
    }

    /// Its value, which is 0 or empty if the input has neither form.
    pub fn get(&self, request: &Request) -> Result<T> {
        match self.field {
            Some(field) => read(request.composite.as_ref(), "the composite resource", field)
                .map_err(self.blame()),
            None => Ok(self.literal.cloned().unwrap_or_default()),
        }
    }

    /// Points an error at the form that counts.
    pub fn blame(&self) -> impl Fn(Error) -> Error {
        |error| error.at(&format!("/{}{}", self.name, if self.is_field() { "Field" } else { "" }))
    }
}

/// Reads a field that must be there. An error calls the object `owner`.
pub fn read<T: Parameter>(object: Option<&Document>, owner: &str, field: &str) -> Result<T> {
    let path = Path::parse(field)?;
    let Some(value) = object.map_or(Ok(None), |object| path.find(object))? else {
        bail!("{owner} has no {field}; set it, or name another field");
    };
    T::from_value(&value)
        .ok_or_else(|| Error::new(format!("{field} of {owner} must be {}", T::SHAPE)))
}

/// A type that a parameter can have.
pub trait Parameter: Clone + Default {
    /// What a field must hold.
    const SHAPE: &str;

    fn from_value(value: &Value) -> Option<Self>;

    /// Whether a literal stands against a field. As in the original, the field overrides any other.
    fn is_given(&self) -> bool;
}

impl Parameter for String {
    const SHAPE: &str = "a string";

    fn from_value(value: &Value) -> Option<Self> {
        value.as_str().map(str::to_owned)
    }

    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

impl Parameter for i64 {
    const SHAPE: &str = "a whole number";

    fn from_value(value: &Value) -> Option<Self> {
        value.as_i64()
    }

    fn is_given(&self) -> bool {
        *self > 0
    }
}

impl Parameter for Vec<i64> {
    const SHAPE: &str = "a list of whole numbers";

    fn from_value(value: &Value) -> Option<Self> {
        list(value, Value::as_i64)
    }

    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

impl Parameter for Vec<Option<String>> {
    const SHAPE: &str = "a list of strings";

    fn from_value(value: &Value) -> Option<Self> {
        list(value, nullable)
    }

    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

impl Parameter for Vec<MultiPrefix> {
    const SHAPE: &str = "a list of objects, each with a string as prefix, whole numbers as newBits, \
                         and a whole number as offset if it has one";

    /// An XR's entries may have further members, which the input's may not.
    fn from_value(value: &Value) -> Option<Self> {
        list(value, |entry| {
            Some(MultiPrefix {
                prefix: nullable(&entry["prefix"])?,
                new_bits: nullable(&entry["newBits"])?,
                offset: nullable(&entry["offset"])?,
            })
        })
    }

    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

/// As in Go, null is an empty list.
fn list<T>(value: &Value, item: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    if value.is_null() {
        return Some(Vec::new());
    }
    value.as_array()?.iter().map(item).collect()
}

/// `None` if the value is neither null nor a `T`.
fn nullable<T: Parameter>(value: &Value) -> Option<Option<T>> {
    if value.is_null() { Some(None) } else { T::from_value(value).map(Some) }
}
