//! `format`, as version 2 of cel-go's library for strings has it.

use std::string::String as Text;

use bumpalo::Bump;

use super::conversions::convert;
use super::fault::Cause;
use crate::function::Function;
use crate::value::Value::{self, *};

const DEFAULT_PRECISION: u8 = 6;

type Formatted<'a> = Result<Text, Cause<'a>>;

pub fn format<'a>(bump: &'a Bump, template: &str, values: &[Value<'a>]) -> Formatted<'a> {
    let mut text = Text::new();
    let mut values = values.iter();
    let mut rest = template;
    while let Some((before, clause)) = rest.split_once('%') {
        text += before;
        if let Some(after) = clause.strip_prefix('%') {
            text.push('%');
            rest = after;
            continue;
        }
        let (precision, clause) = split_precision(clause)?;
        let mut characters = clause.chars();
        let verb =
            characters.next().ok_or("the format ends in %; for the sign itself, write %%")?;
        let value = values.next().ok_or("the format has more clauses than the list has values")?;
        text += &apply(bump, verb, precision, *value)?;
        rest = characters.as_str();
    }
    Ok(text + rest)
}

fn split_precision(clause: &str) -> Result<(u8, &str), &'static str> {
    let Some(clause) = clause.strip_prefix('.') else { return Ok((DEFAULT_PRECISION, clause)) };
    let rest = clause.trim_start_matches(|character: char| character.is_ascii_digit());
    let precision = clause[..clause.len() - rest.len()].parse();
    Ok((precision.or(Err("a precision is a number up to 255"))?, rest))
}

fn apply<'a>(bump: &'a Bump, verb: char, precision: u8, value: Value<'a>) -> Formatted<'a> {
    let whole = value.to_whole().filter(|_| matches!(value, Int(_) | Uint(_)));
    let sign = if whole.is_some_and(i128::is_negative) { "-" } else { "" };
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(match (verb, value, whole.map(i128::unsigned_abs)) {
        ('s', ..) => plain(bump, value)?,
        ('f', Double(number), _) if number.is_finite() => with_commas(number, precision.into()),
        ('d', _, Some(size)) => format!("{sign}{size}"),
        ('b', _, Some(size)) => format!("{sign}{size:b}"),
        ('b', Bool(truth), _) => u8::from(truth).to_string(),
        ('o', _, Some(size)) => format!("{sign}{size:o}"),
        ('x', _, Some(size)) => format!("{sign}{size:x}"),
        ('x', String(text), _) => hex(text.as_bytes()),
        ('x', Bytes(bytes), _) => hex(bytes),
        ('X', ..) => apply(bump, 'x', precision, value)?.to_ascii_uppercase(),
        ('f' | 'd' | 'b' | 'o' | 'x', ..) => {
            return Err("a clause of the format does not take a value of this type; use %s".into());
        }
        _ => return Err("the clauses of a format are %s, %d, %f, %b, %o, %x and %X".into()),
    })
}

/// As in American English, such as `1,234.50`.
fn with_commas(number: f64, precision: usize) -> Text {
    let mut text = format!("{number:.precision$}");
    let first_digit = usize::from(text.starts_with('-'));
    let mut end = text.find('.').unwrap_or(text.len());
    while end > first_digit + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

fn plain<'a>(bump: &'a Bump, value: Value<'a>) -> Formatted<'a> {
    Ok(match value {
        Null => "null".into(),
        Type(name) => name.into(),
        List(items) => {
            let items = items.iter().map(|item| literal(bump, *item));
            format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(", "))
        }
        Map(map) => {
            let entry = |at| Ok((literal(bump, map.key(at))?, literal(bump, map.value(at))?));
            let mut entries = (0..map.len()).map(entry).collect::<Result<Vec<_>, Cause>>()?;
            entries.sort();
            let entries =
                Vec::from_iter(entries.iter().map(|(key, value)| format!("{key}:{value}")));
            format!("{{{}}}", entries.join(", "))
        }
        _ => match convert(bump, Function::String, value)? {
            String(text) => text.into(),
            _ => unreachable!("`string` gives a string"),
        },
    })
}

/// A value inside a list or a map, written as an expression would have it.
fn literal<'a>(bump: &'a Bump, value: Value<'a>) -> Formatted<'a> {
    let text = plain(bump, value)?;
    let quoted = || bulkhead_go::strconv::quote(text.as_bytes(), '"', false);
    Ok(match value {
        Double(number) if number.is_finite() => format!("{number:.6}"),
        String(_) | Double(_) => quoted(),
        Bytes(_) => format!("b{}", quoted()),
        Timestamp(_) | Duration(_) => {
            let function = if matches!(value, Duration(_)) { "duration" } else { "timestamp" };
            format!("{function}({})", quoted())
        }
        _ => text,
    })
}
