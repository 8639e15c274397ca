//! The methods of strings. Positions count bytes, as `len` does.

mod case;
mod format;
mod spec;

use crate::signatures::Native;
use crate::value::{Result, Str, Value, checked_length, growth};

use crate::stdlib::Call;
use crate::stdlib::invocation::{int_or_zero, strings, text_or_empty};

/// What `split` takes for white space. `strip` knows all of Unicode's.
const GAPS: [char; 6] = [' ', '\t', '\n', '\r', '\x0b', '\x0c'];

pub(crate) fn run<'a>(text: &Str<'a>, call: Call<'a>) -> Result<Value<'a>> {
    match call.native {
        Native::StrFormat => format::run(text, &call),
        Native::StrSplit | Native::StrRsplit => split(text, &call),
        Native::StrSplitlines => Ok(lines(text, &call)),
        _ => run_positional(text, &call.without_keywords()),
    }
}

fn run_positional<'a>(text: &Str<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let only = |test: fn(char) -> bool| Ok(Value::Bool(!text.is_empty() && text.chars().all(test)));
    match call.native {
        Native::StrCapitalize => Ok(Value::string(case::capitalize(text))),
        Native::StrLower => Ok(Value::string(text.to_lowercase())),
        Native::StrTitle => Ok(Value::string(case::title(text))),
        Native::StrUpper => Ok(Value::string(text.to_uppercase())),
        Native::StrIsalnum => only(char::is_alphanumeric),
        Native::StrIsalpha => only(char::is_alphabetic),
        Native::StrIsdigit => only(|c| c.is_ascii_digit() || "⁰¹²³⁴⁵⁶⁷⁸⁹".contains(c)),
        Native::StrIsspace => only(|c| c.is_whitespace() || matches!(c, '\x1c'..='\x1f')),
        Native::StrIslower => Ok(Value::Bool(case::is_all(text, char::is_lowercase))),
        Native::StrIsupper => Ok(Value::Bool(case::is_all(text, char::is_uppercase))),
        Native::StrIstitle => Ok(Value::Bool(case::is_title(text))),
        Native::StrChars => call.items(&Value::Str(text.clone())).map(Value::List),
        Native::StrJoin => join(text, call),
        Native::StrStrip | Native::StrLstrip | Native::StrRstrip => strip(text, call),
        Native::StrRemoveprefix => Ok(part(text, text.strip_prefix(call.text(0)?).unwrap_or(text))),
        Native::StrRemovesuffix => Ok(part(text, text.strip_suffix(call.text(0)?).unwrap_or(text))),
        Native::StrReplace => replace(text, call),
        _ => search(text, call),
    }
}

/// A part of a string. It is a copy, so that it does not keep the whole in memory.
fn part<'a>(whole: &Str<'a>, part: &str) -> Value<'a> {
    Value::Str(if part.len() == whole.len() { whole.clone() } else { Str::copy(part) })
}

/// The methods that take `sub`, `start` and `end`.
fn search<'a>(text: &str, call: &Call<'a>) -> Result<Value<'a>> {
    let sub = call.str(0)?;
    let length = text.len() as i64;
    let bound = |at, default| match call.given(at).map(int_or_zero) {
        Some(from_end @ ..0) => (from_end + length).max(0),
        Some(from_start) => from_start,
        None => default,
    };
    let start = bound(1, 0);
    let end = bound(2, length).min(length);
    let part = (start <= end).then(|| text.get(start as usize..end as usize));
    let split_character = || call.error("'start' and 'end' count bytes, and one is in a character");
    let part = part.map(|part| part.ok_or_else(split_character)).transpose()?;
    let found = match call.native {
        Native::StrStartswith => return Ok(Value::Bool(part.is_some_and(|p| p.starts_with(sub)))),
        Native::StrEndswith => return Ok(Value::Bool(part.is_some_and(|p| p.ends_with(sub)))),
        Native::StrCount => {
            return Ok(Value::Int(part.map_or(0, |p| p.matches(sub).count()) as i64));
        }
        Native::StrFind | Native::StrIndex => part.and_then(|part| part.find(sub)),
        Native::StrRfind | Native::StrRindex => part.and_then(|part| part.rfind(sub)),
        _ => return Err(call.misrouted()),
    };
    match (found, call.native) {
        (Some(at), _) => Ok(Value::Int(start + at as i64)),
        (None, Native::StrFind | Native::StrRfind) => Ok(Value::Int(-1)),
        (None, _) => Err(call.error("the substring is not there; find() gives -1 instead")),
    }
}

fn join<'a>(separator: &str, call: &Call<'a>) -> Result<Value<'a>> {
    let items = call.items(call.value(0)?)?;
    let items = items.items();
    let lengths = items.iter().map(|item| (text_or_empty(item).len() + separator.len()) as u128);
    let length = checked_length(lengths.sum())?;
    let mut joined = String::new();
    growth::reserve_text(&mut joined, length)?;
    joined.reserve(length);
    for (at, item) in items.iter().enumerate() {
        growth::push_str(&mut joined, if at > 0 { separator } else { "" })?;
        item.write_text(&mut joined)?;
    }
    Ok(Value::string(joined))
}

fn strip<'a>(text: &Str<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let set = call.given(0).map(text_or_empty);
    let unwanted = |c: char| set.map_or(c.is_whitespace(), |set| set.contains(c));
    Ok(part(
        text,
        match call.native {
            Native::StrLstrip => text.trim_start_matches(unwanted),
            Native::StrRstrip => text.trim_end_matches(unwanted),
            _ => text.trim_matches(unwanted),
        },
    ))
}

/// How many times to do something. A negative number sets no limit.
fn limit(call: &Call, at: usize) -> usize {
    usize::try_from(call.given(at).map_or(-1, int_or_zero)).unwrap_or(usize::MAX)
}

fn replace<'a>(text: &Str<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let old = call.text(0)?;
    let new = call.text(1)?;
    match text.matches(old).take(limit(call, 2)).count() {
        0 => Ok(Value::Str(text.clone())),
        count => {
            let kept = text.len() - count * old.len();
            let length = checked_length(kept as u128 + count as u128 * new.len() as u128)?;
            let mut replaced = String::with_capacity(length);
            for (at, between) in text.splitn(count + 1, old).enumerate() {
                replaced.push_str(if at > 0 { new } else { "" });
                replaced.push_str(between);
            }
            Ok(Value::string(replaced))
        }
    }
}

fn split<'a>(text: &str, call: &Call<'a>) -> Result<Value<'a>> {
    let separator = call.given(0).map(text_or_empty);
    let splits = limit(call, 1);
    let backwards = call.native == Native::StrRsplit;
    let mut parts: Vec<_> = match separator {
        Some(separator) if backwards => text.rsplitn(splits.saturating_add(1), separator).collect(),
        Some(separator) => text.splitn(splits.saturating_add(1), separator).collect(),
        None => words(text, splits, backwards),
    };
    if backwards {
        parts.reverse();
    }
    Ok(Value::List(strings(parts)))
}

fn words(mut rest: &str, splits: usize, backwards: bool) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        rest = if backwards { rest.trim_end_matches(GAPS) } else { rest.trim_start_matches(GAPS) };
        let split = if backwards {
            rest.rsplit_once(GAPS).map(|(rest, word)| (word, rest))
        } else {
            rest.split_once(GAPS)
        };
        let Some((word, after)) = split.filter(|_| words.len() < splits) else {
            words.extend((!rest.is_empty()).then_some(rest));
            return words;
        };
        words.push(word);
        rest = after;
    }
}

fn lines<'a>(mut rest: &str, call: &Call<'a>) -> Value<'a> {
    let keep_ends = call.flag(0);
    let lines = std::iter::from_fn(|| {
        let end = rest.find(['\n', '\r']).or((!rest.is_empty()).then_some(rest.len()))?;
        let next = (end + 1 + usize::from(rest[end..].starts_with("\r\n"))).min(rest.len());
        let line = &rest[..if keep_ends { next } else { end }];
        rest = &rest[next..];
        Some(line)
    });
    Value::List(strings(lines))
}
