//! One call's arguments, and the making of its result.

use std::fmt::Display;

use crate::signatures::Native;
use crate::value::{Arguments, Error, List, Result, Str, Value, growth};

/// A call of a library function. Arguments are asked for by their place in its signature.
pub(crate) struct Call<'a> {
    pub native: Native,
    pub arguments: Arguments<'a>,
}

impl<'a> Call<'a> {
    /// The same call, for a function that ignores keywords.
    pub fn without_keywords(mut self) -> Self {
        self.arguments.named.clear();
        self
    }

    pub fn get(&self, at: usize) -> Option<&Value<'a>> {
        match self.arguments.named[..] {
            [] => self.arguments.positional.get(at),
            _ => self.arguments.get(at, self.name(at)),
        }
    }

    /// An argument that is neither `None` nor `Undefined`.
    pub fn given(&self, at: usize) -> Option<&Value<'a>> {
        self.get(at).filter(|value| !value.is_nullish())
    }

    pub fn flag(&self, at: usize) -> bool {
        self.get(at).is_some_and(Value::is_truthy)
    }

    pub fn value(&self, at: usize) -> Result<&Value<'a>> {
        self.get(at).ok_or_else(|| self.invalid(at, "is missing"))
    }

    /// A string argument. Any other value counts as the empty string.
    pub fn text(&self, at: usize) -> Result<&str> {
        self.value(at).map(text_or_empty)
    }

    /// An argument that must be a string.
    pub fn str(&self, at: usize) -> Result<&str> {
        self.value(at)?.as_str().ok_or_else(|| self.wrong_type(at, "a string"))
    }

    pub fn int(&self, at: usize) -> Result<i64> {
        match *self.value(at)? {
            Value::Int(value) => Ok(value),
            _ => Err(self.wrong_type(at, "an int")),
        }
    }

    pub fn number(&self, at: usize) -> Result<f64> {
        number(self.value(at)?).ok_or_else(|| self.wrong_type(at, "a number"))
    }

    pub fn list(&self, at: usize) -> Result<&List<'a>> {
        match self.value(at)? {
            Value::List(items) => Ok(items),
            _ => Err(self.wrong_type(at, "a list")),
        }
    }

    /// What a loop over a value sees: items, keys or characters.
    pub fn items(&self, value: &Value<'a>) -> Result<List<'a>> {
        Ok(match value {
            Value::List(items) => items.clone(),
            Value::Dict(dict) => Vec::from_iter(dict.keys().into_iter().map(Value::Str)).into(),
            Value::Str(text) => strings(text.split_inclusive(|_| true)),
            _ => return Err(self.error(format_args!("cannot loop over {}", value.type_name()))),
        })
    }

    /// An error that names the function. The cause must not quote an argument, which may be secret.
    #[cold]
    pub fn error(&self, cause: impl Display) -> Error {
        Error::new(format!("{}(): {cause}", self.native))
    }

    /// An error about one argument, by its name.
    #[cold]
    pub fn invalid(&self, at: usize, cause: impl Display) -> Error {
        self.error(format_args!("'{}' {cause}", self.name(at)))
    }

    #[cold]
    pub fn wrong_type(&self, at: usize, wanted: &str) -> Error {
        let found = self.get(at).map_or("Undefined", Value::type_name);
        self.invalid(at, format_args!("must be {wanted}, not {found}"))
    }

    /// For the last arm of a `match` over one owner's functions.
    #[cold]
    pub fn misrouted(&self) -> Error {
        self.error("internal error: it was looked up in the wrong module")
    }

    fn name(&self, at: usize) -> &'static str {
        self.native.signature().parameters.get(at).map_or("", |parameter| parameter.name)
    }
}

/// A list with copies of these strings.
pub(crate) fn strings<'a, 't>(parts: impl IntoIterator<Item = &'t str>) -> List<'a> {
    let mut list = Vec::new();
    for part in parts {
        growth::push(&mut list, Value::Str(Str::copy(part)));
    }
    list.into()
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(value) => Some(value as f64),
        Value::Float(value) => Some(value),
        _ => None,
    }
}

pub(crate) fn text_or_empty<'v>(value: &'v Value) -> &'v str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn int_or_zero(value: &Value) -> i64 {
    match *value {
        Value::Int(value) => value,
        Value::Float(value) => value as i64,
        Value::Quantity(ref quantity) => quantity.amount() as i64,
        _ => 0,
    }
}
