//! `matches`. Each pattern is compiled once, however long the loop around it.

use std::collections::BTreeMap;

use bulkhead_go::regexp::{self, Regex};

use super::fault::Cause;
use crate::function::Function;
use crate::value::Value;

/// `None` stands for a pattern that is not valid.
type Compiled<'a> = BTreeMap<&'a str, Option<Regex>>;

#[derive(Default)]
pub struct Patterns<'a> {
    raw: Compiled<'a>,
    translated: Compiled<'a>,
}

impl<'a> Patterns<'a> {
    /// With a pattern in Go's syntax.
    pub fn match_raw(&mut self, text: Value, pattern: &'a str) -> Result<Value<'a>, Cause<'a>> {
        let compile = || regexp::compile(&regexp::translate(pattern).ok()?).ok();
        search(text, self.raw.entry(pattern).or_insert_with(compile).as_ref())
    }

    /// With a pattern that the checker has translated.
    pub fn match_translated(
        &mut self,
        text: Value,
        pattern: &'a str,
    ) -> Result<Value<'a>, Cause<'a>> {
        let compile = || regexp::compile(pattern).ok();
        search(text, self.translated.entry(pattern).or_insert_with(compile).as_ref())
    }
}

fn search<'a>(text: Value, regex: Option<&Regex>) -> Result<Value<'a>, Cause<'a>> {
    let Value::String(text) = text else {
        return Err(Cause::Mismatch(Function::Matches, text.type_name(), Some("string")));
    };
    let regex = regex.ok_or("the pattern is not a regular expression in RE2's syntax")?;
    Ok(Value::Bool(regex.is_match(text)))
}
