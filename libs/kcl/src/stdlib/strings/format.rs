//! `format`: finds each `{field:spec}` and its value.

use crate::value::{Result, Value, growth};
use bulkhead_scan::find;

use super::spec;
use crate::stdlib::Call;

pub(super) fn run<'a>(mut rest: &str, call: &Call<'a>) -> Result<Value<'a>> {
    let mut out = String::with_capacity(rest.len() + 128);
    let mut fields = Fields { call, next: 0, count: 0 };
    while let Some(at) = find(rest.as_bytes(), 0, |block| block.equal(b'{') | block.equal(b'}')) {
        let (brace, after) = rest[at..].split_at(1);
        growth::push_str(&mut out, &rest[..at])?;
        if let Some(after) = after.strip_prefix(brace) {
            out.push_str(brace);
            rest = after;
            continue;
        }
        let Some((name, spec, after)) = split_field(after).filter(|_| brace == "{") else {
            return Err(
                call.error(format_args!("a '{brace}' has no partner; double it to keep it"))
            );
        };
        spec::write(call, &fields.find(name)?, spec, &mut out)?;
        rest = after;
    }
    growth::push_str(&mut out, rest)?;
    Ok(Value::string(out))
}

/// A field's name and spec, and what follows its `}`.
fn split_field(text: &str) -> Option<(&str, &str, &str)> {
    if let Some(after) = text.strip_prefix('}') {
        return Some(("", "", after));
    }
    let (field, after) = text.split_once('}')?;
    let (name, spec) = field.split_once(':').unwrap_or((field, ""));
    // A conversion such as `!r` is read, and changes nothing.
    Some((name.split_once('!').map_or(name, |(name, _)| name), spec, after))
}

struct Fields<'c, 'a> {
    call: &'c Call<'a>,
    /// The argument for the next `{}`.
    next: usize,
    /// How many fields have been looked up.
    count: usize,
}

impl<'a> Fields<'_, 'a> {
    /// The value of `name`, `name.key` or `name[key]`.
    fn find(&mut self, field: &str) -> Result<Value<'a>> {
        let call = self.call;
        self.count += 1;
        let nth = self.count;
        let missing = || call.error(format_args!("there is no value for field number {nth}"));
        let split = |path: &str| path.find(['.', '[']).unwrap_or(path.len());
        let (name, mut path) = field.split_at(split(field));
        let mut value = self.argument(name)?.ok_or_else(missing)?;
        while !path.is_empty() {
            let (key, index);
            if let Some(rest) = path.strip_prefix('.') {
                ((key, path), index) = (rest.split_at(split(rest)), None);
            } else {
                let bracketed = path.strip_prefix('[').and_then(|rest| rest.split_once(']'));
                (key, path) = bracketed.ok_or_else(missing)?;
                index = key.parse::<usize>().ok();
            }
            let member = match (&value, index) {
                (Value::List(items), Some(index)) => items.get(index),
                (Value::Dict(dict), None) => dict.get(key),
                _ => None,
            };
            value = member.ok_or_else(missing)?;
        }
        Ok(value)
    }

    fn argument(&mut self, name: &str) -> Result<Option<Value<'a>>> {
        let arguments = &self.call.arguments;
        let at = if name.is_empty() {
            self.next += 1;
            self.next - 1
        } else if let Ok(at) = name.parse() {
            if self.next > 0 {
                return Err(self.call.error("a {0} cannot follow a {}; number all fields or none"));
            }
            at
        } else {
            return Ok(arguments.get(usize::MAX, name).cloned());
        };
        Ok(arguments.positional.get(at).cloned())
    }
}
