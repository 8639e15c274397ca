//! `regex`. `match` and `search` are the same: both look anywhere in the string.

mod pattern;

use crate::signatures::Native;
use crate::value::{Result, Str, Value, growth};

use self::pattern::{Groups, Pattern};
use crate::stdlib::Call;
use crate::stdlib::invocation::{int_or_zero, strings};

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let text = call.text(0)?;
    if call.native == Native::RegexCompile {
        return Ok(Value::Bool(Pattern::for_text(text, "").is_ok()));
    }
    let source = call.text(1)?;
    let pattern = Pattern::for_text(source, text)
        .map_err(|cause| call.invalid(1, format_args!("is not a valid pattern: {cause}")))?;
    match call.native {
        Native::RegexMatch | Native::RegexSearch => pattern.is_match(text).map(Value::Bool),
        Native::RegexFindall => find_all(call, &pattern, text),
        Native::RegexReplace => replace(call, &pattern, text),
        Native::RegexSplit => split(call, &pattern, text),
        _ => Err(call.misrouted()),
    }
}

/// How many matches to use. Only a positive number sets a limit.
fn limit(call: &Call, at: usize) -> usize {
    let limit = usize::try_from(call.get(at).map_or(0, int_or_zero));
    limit.ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX)
}

/// With two groups or more, a match is the list of its groups.
fn find_all<'a>(call: &Call<'a>, pattern: &Pattern, text: &str) -> Result<Value<'a>> {
    let mut found = Vec::new();
    pattern.each_match(text, usize::MAX, &mut |whole, groups| {
        let item = match groups {
            [_] | [_, _] => Value::Str(Str::copy(&text[whole])),
            _ => {
                let parts = groups.iter().skip(1).map(|group| Some(&text[group.clone()?]));
                let parts = parts.collect::<Option<Vec<_>>>();
                let parts = parts.ok_or_else(|| call.error("a group took no part in a match"))?;
                Value::List(strings(parts))
            }
        };
        growth::push(&mut found, item);
        Ok(())
    })?;
    Ok(Value::list(found))
}

/// `maxsplit` counts parts, and what follows them is dropped.
fn split<'a>(call: &Call<'a>, pattern: &Pattern, text: &str) -> Result<Value<'a>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let limit = limit(call, 2);
    pattern.each_match(text, limit, &mut |whole, _| {
        if whole.is_empty() {
            return Err(call.error("the pattern must not match an empty string"));
        }
        parts.push(&text[start..whole.start]);
        start = whole.end;
        Ok(())
    })?;
    parts.push(&text[start..]);
    Ok(Value::List(strings(parts.into_iter().take(limit))))
}

fn replace<'a>(call: &Call<'a>, pattern: &Pattern, text: &str) -> Result<Value<'a>> {
    let replacement = call.text(2)?;
    let mut out = String::new();
    let mut start = 0;
    pattern.each_match(text, limit(call, 3), &mut |whole, groups| {
        growth::push_str(&mut out, &text[start..whole.start])?;
        start = whole.end;
        expand(replacement, pattern, groups, text, &mut out)
    })?;
    growth::push_str(&mut out, &text[start..])?;
    Ok(Value::string(out))
}

/// Appends a replacement, with the groups for `$1`, `$name` and `${name}`.
fn expand(
    mut rest: &str,
    pattern: &Pattern,
    groups: &Groups,
    text: &str,
    out: &mut String,
) -> Result<()> {
    while let Some((before, after)) = rest.split_once('$') {
        growth::push_str(out, before)?;
        match reference(after) {
            Some((name, after)) => {
                let group = pattern.group_named(name).or(name.parse().ok());
                let found = group.and_then(|at| Some(&text[groups.get(at)?.clone()?]));
                growth::push_str(out, found.unwrap_or_default())?;
                rest = after;
            }
            None => {
                out.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
    }
    growth::push_str(out, rest)
}

/// Splits what follows a `$` into a group's name and the rest.
fn reference(text: &str) -> Option<(&str, &str)> {
    let (inner, close) = text.strip_prefix('{').map_or((text, ""), |inner| (inner, "}"));
    let rest = inner.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let name = Some(&inner[..inner.len() - rest.len()]).filter(|name| !name.is_empty())?;
    Some((name, rest.strip_prefix(close)?))
}
