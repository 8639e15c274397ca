//! One call's arguments, and the making of its result.

use std::fmt::Display;

use crate::signatures::Native;
use crate::value::{Arena, Arguments, Error, Result, Value, checked_length};

/// A call of a library function. Arguments are asked for by their place in its signature.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub arena: &'a Arena,
    pub native: Native,
    pub arguments: Arguments<'a>,
}

impl<'a> Call<'a> {
    /// The same call, for a function that ignores keywords.
    pub fn without_keywords(&self) -> Self {
        Self { arguments: Arguments { named: &[], ..self.arguments }, ..*self }
    }

    pub fn get(&self, at: usize) -> Option<Value<'a>> {
        match self.arguments.named {
            [] => self.arguments.positional.get(at).copied(),
            _ => self.arguments.get(at, self.name(at)),
        }
    }

    /// An argument that is neither `None` nor `Undefined`.
    pub fn given(&self, at: usize) -> Option<Value<'a>> {
        self.get(at).filter(|value| !value.is_nullish())
    }

    pub fn flag(&self, at: usize) -> bool {
        self.get(at).is_some_and(Value::is_truthy)
    }

    pub fn value(&self, at: usize) -> Result<Value<'a>> {
        self.get(at).ok_or_else(|| self.error(format_args!("'{}' is missing", self.name(at))))
    }

    /// A string argument. Any other value counts as the empty string.
    pub fn text(&self, at: usize) -> Result<&'a str> {
        self.value(at).map(text_or_empty)
    }

    /// An argument that must be a string.
    pub fn str(&self, at: usize) -> Result<&'a str> {
        match self.value(at)? {
            Value::Str(text) => Ok(text),
            _ => Err(self.wrong_type(at, "a string")),
        }
    }

    pub fn int(&self, at: usize) -> Result<i64> {
        match self.value(at)? {
            Value::Int(value) => Ok(value),
            _ => Err(self.wrong_type(at, "an int")),
        }
    }

    pub fn number(&self, at: usize) -> Result<f64> {
        number(self.value(at)?).ok_or_else(|| self.wrong_type(at, "a number"))
    }

    pub fn list(&self, at: usize) -> Result<&'a [Value<'a>]> {
        match self.value(at)? {
            Value::List(items) => Ok(items),
            _ => Err(self.wrong_type(at, "a list")),
        }
    }

    /// What a loop over a value sees: items, keys or characters.
    pub fn items(&self, value: Value<'a>) -> Result<&'a [Value<'a>]> {
        Ok(match value {
            Value::List(items) => items,
            Value::Dict(dict) => {
                let keys = dict.entries().iter().map(|entry| Value::Str(entry.key));
                self.arena.alloc_slice_fill_iter(keys)
            }
            Value::Str(text) => self.collect(text.split_inclusive(|_| true).map(Value::Str)),
            _ => return Err(self.error(format_args!("cannot loop over {}", value.type_name()))),
        })
    }

    pub fn collect(&self, items: impl IntoIterator<Item = Value<'a>>) -> &'a [Value<'a>] {
        bumpalo::collections::Vec::from_iter_in(items, self.arena).into_bump_slice()
    }

    /// A list of these strings.
    pub fn strings(&self, parts: impl IntoIterator<Item = &'a str>) -> Value<'a> {
        Value::List(self.collect(parts.into_iter().map(Value::Str)))
    }

    /// A string with a copy of this text.
    pub fn string(&self, text: impl AsRef<str>) -> Result<Value<'a>> {
        checked_length(text.as_ref().len() as u128)?;
        Ok(Value::string(self.arena, text.as_ref()))
    }

    /// An error that names the function.
    #[cold]
    pub fn error(&self, cause: impl Display) -> Error {
        Error::new(format!("{}(): {cause}", self.native))
    }

    #[cold]
    pub fn wrong_type(&self, at: usize, wanted: &str) -> Error {
        let found = self.get(at).unwrap_or_default().type_name();
        self.error(format_args!("'{}' must be {wanted}, not {found}", self.name(at)))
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

pub(crate) fn number(value: Value) -> Option<f64> {
    match value {
        Value::Int(value) => Some(value as f64),
        Value::Float(value) => Some(value),
        _ => None,
    }
}

pub(crate) fn text_or_empty<'a>(value: Value<'a>) -> &'a str {
    if let Value::Str(text) = value { text } else { "" }
}

pub(crate) fn int_or_zero(value: Value) -> i64 {
    match value {
        Value::Int(value) => value,
        Value::Float(value) => value as i64,
        Value::Quantity(quantity) => quantity.amount() as i64,
        _ => 0,
    }
}
