//! Functions that templates can call.

use std::borrow::Cow;

use bulkhead_go::strings;

use crate::{List, ListKind, Machine, Map, Result, Text, Value};

/// Groups of functions. Of two with one name, the first wins.
pub type Library = &'static [&'static [Function]];

type Body = fn(&Call<'_>) -> Result<Value>;

/// A function or a method.
#[derive(Debug)]
pub struct Function {
    pub(crate) names: &'static str,
    pub(crate) parameters: &'static [u8],
    pub(crate) body: Body,
}

/// Declares a function under one or more names, with spaces between them.
///
/// Each letter of `parameters` is a Go type, which the machine checks before the call: `s` string,
/// `i` int, `u` uint32, `f` float64, `b` bool, `m` map[string]any, `l` []any, `d` time.Duration,
/// `a` anything. A `*` at the end repeats the last, zero or more times.
pub const fn function(names: &'static str, parameters: &'static str, body: Body) -> Function {
    Function { names, parameters: parameters.as_bytes(), body }
}

impl Function {
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.names.split(' ').any(|own| own == name)
    }

    /// Its parameters, as [`function`] takes them.
    pub fn parameters(&self) -> &'static [u8] {
        self.parameters
    }

    /// The first of its names.
    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }
}

/// One call. Its accessors rely on the function's declared parameters.
pub struct Call<'a> {
    /// The arguments. A method's first is its receiver.
    pub args: &'a [Value],
    /// The machine that calls.
    pub machine: &'a Machine<'a>,
}

impl<'a> Call<'a> {
    /// An argument, to keep or to return.
    pub fn arg(&self, index: usize) -> Value {
        self.args[index].clone()
    }

    /// An `s` argument.
    pub fn string(&self, index: usize) -> &'a Text {
        self.args[index].as_text().expect("the machine checks the type")
    }

    /// An `s` argument's bytes.
    pub fn bytes(&self, index: usize) -> &'a [u8] {
        self.string(index)
    }

    /// An `s` argument, with U+FFFD for each invalid byte.
    pub fn str(&self, index: usize) -> Cow<'a, str> {
        strings::to_valid_utf8(self.bytes(index))
    }

    /// An `i`, `u` or `d` argument.
    pub fn int(&self, index: usize) -> i64 {
        self.args[index].as_integer().unwrap_or_default() as i64
    }

    /// An `m` argument.
    pub fn map(&self, index: usize) -> &'a Map {
        self.args[index].as_map().expect("the machine checks the type")
    }

    /// Returns a string.
    pub fn text(&self, text: impl Into<Text>) -> Result<Value> {
        Ok(Value::text(text))
    }

    /// Returns a slice of an `s` argument.
    pub fn part(&self, index: usize, slice: &[u8]) -> Result<Value> {
        self.text(self.string(index).part(slice))
    }

    /// Returns a `[]any`.
    pub fn list(&self, items: impl IntoIterator<Item = Value>) -> Result<Value> {
        Ok(List::of(ListKind::Any, items))
    }

    /// Returns a `[]string`.
    pub fn strings(&self, items: impl IntoIterator<Item = impl Into<Text>>) -> Result<Value> {
        Ok(List::of(ListKind::Strings, items.into_iter().map(Value::text)))
    }
}
