//! Functions that templates can call.

use std::borrow::Cow;

use bulkhead_go::strings;

use crate::{Arena, List, ListKind, Machine, Map, Result, Value};

/// Groups of functions. Of two with one name, the first wins.
pub type Library = &'static [&'static [Function]];

type Body = for<'a> fn(&Call<'_, 'a>) -> Result<Value<'a>>;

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

    pub(crate) fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }
}

/// One call. Its accessors rely on the function's declared parameters.
pub struct Call<'c, 'a> {
    /// Where results live.
    pub arena: &'a Arena,
    /// The arguments. A method's first is its receiver.
    pub args: &'c [Value<'a>],
    /// The machine that calls.
    pub machine: &'c Machine<'a>,
}

impl<'a> Call<'_, 'a> {
    /// An `s` argument.
    pub fn bytes(&self, index: usize) -> &'a [u8] {
        self.args[index].as_bytes().unwrap_or_default()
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
    pub fn map(&self, index: usize) -> &'a Map<'a> {
        self.args[index].as_map().expect("the machine checks the type")
    }

    /// Returns a string.
    pub fn text(&self, text: impl AsRef<[u8]>) -> Result<Value<'a>> {
        Ok(Value::text(self.arena, text))
    }

    /// Returns a `[]any`.
    pub fn list(&self, items: impl IntoIterator<Item = Value<'a>>) -> Result<Value<'a>> {
        Ok(List::of(self.arena, ListKind::Any, items))
    }

    /// Returns a `[]string`.
    pub fn strings(&self, items: impl IntoIterator<Item = &'a [u8]>) -> Result<Value<'a>> {
        Ok(List::of(self.arena, ListKind::Strings, items.into_iter().map(Value::String)))
    }
}
