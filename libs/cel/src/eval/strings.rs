//! The extension for strings. Its indexes count characters.

use std::string::String as Text;

use bumpalo::Bump;

use super::lists::{between, list};
use super::operators::Applied;
use crate::extension::Extension as E;
use crate::value::Value::{self, *};

const NEGATIVE_OFFSET: &str = "the offset is negative";

/// `None` if it is none of these functions, or does not take these types.
pub fn apply<'a>(bump: &'a Bump, extension: E, arguments: &[Value<'a>]) -> Option<Applied<'a>> {
    let made = |text: Text| String(bump.alloc_str(&text));
    let length = |text: &str| text.chars().count() as i64;
    let result = match (extension, arguments) {
        (E::LowerAscii, &[String(text)]) => Ok(made(text.to_ascii_lowercase())),
        (E::UpperAscii, &[String(text)]) => Ok(made(text.to_ascii_uppercase())),
        (E::Trim, &[String(text)]) => Ok(String(text.trim())),
        (E::Quote, &[String(text)]) => Ok(made(quote(text))),
        (E::Format, &[String(template), List(values)]) => {
            return Some(super::format::format(bump, template, values).map(made));
        }
        (E::CharAt, &[String(text), Int(at)]) => {
            substring(text, at, length(text).min(at.saturating_add(1))).map(made)
        }
        (E::Substring, &[String(text), Int(start)]) => {
            substring(text, start, length(text)).map(made)
        }
        (E::Substring, &[String(text), Int(start), Int(end)]) => {
            substring(text, start, end).map(made)
        }
        (E::IndexOf, &[String(text), String(part)]) => index_of(text, part, 0),
        (E::IndexOf, &[String(text), String(part), Int(from)]) => index_of(text, part, from),
        (E::LastIndexOf, &[String(text), String(part)]) => {
            Ok(Int(text.rfind(part).map_or(-1, |byte| length(&text[..byte]))))
        }
        (E::LastIndexOf, &[String(text), String(part), Int(from)]) => {
            last_index_of(text, part, from)
        }
        (E::Replace, &[String(text), String(old), String(new)]) => Ok(made(text.replace(old, new))),
        (E::Replace, &[String(text), String(old), String(new), Int(count)]) => {
            Ok(made(text.replacen(old, new, limit(count))))
        }
        (E::Split, &[String(text), String(separator)]) => {
            Ok(split(bump, text, separator, usize::MAX))
        }
        (E::Split, &[String(text), String(separator), Int(count)]) => {
            Ok(split(bump, text, separator, limit(count)))
        }
        (E::Join, &[List(items)]) => Ok(made(join(items, "")?)),
        (E::Join, &[List(items), String(separator)]) => Ok(made(join(items, separator)?)),
        _ => return None,
    };
    Some(result.map_err(Into::into))
}

/// A negative count sets no limit.
fn limit(count: i64) -> usize {
    count.try_into().unwrap_or(usize::MAX)
}

fn substring(text: &str, start: i64, end: i64) -> Result<Text, &'static str> {
    between(&Vec::from_iter(text.chars()), start, end).map(Text::from_iter)
}

/// Where `part` starts in `text`, each place in turn.
fn places(text: &str, part: &str) -> impl Iterator<Item = i64> {
    let starts = (0..).zip(text.char_indices());
    starts.filter(move |(_, (byte, _))| text[*byte..].starts_with(part)).map(|(index, _)| index)
}

fn index_of<'a>(text: &str, part: &str, from: i64) -> Result<Value<'a>, &'static str> {
    match (part, from) {
        ("", _) => Ok(Int(from)),
        (_, ..0) => Err(NEGATIVE_OFFSET),
        _ => Ok(Int(places(text, part).find(|index| *index >= from).unwrap_or(-1))),
    }
}

fn last_index_of<'a>(text: &str, part: &str, from: i64) -> Result<Value<'a>, &'static str> {
    match (part, from) {
        ("", _) => Ok(Int(from)),
        (_, ..0) => Err(NEGATIVE_OFFSET),
        _ if from >= text.chars().count() as i64 => Ok(Int(-1)),
        _ => Ok(Int(places(text, part).take_while(|index| *index <= from).last().unwrap_or(-1))),
    }
}

fn split<'a>(bump: &'a Bump, text: &'a str, separator: &str, limit: usize) -> Value<'a> {
    if !separator.is_empty() {
        return list(bump, text.splitn(limit, separator).map(String));
    }
    // Into characters; the last part takes the rest.
    let starts = Vec::from_iter(text.char_indices().map(|(byte, _)| byte).take(limit));
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    list(bump, starts.iter().zip(ends).map(|(start, end)| String(&text[*start..end])))
}

fn join(items: &[Value], separator: &str) -> Option<Text> {
    let texts = items.iter().map(|item| if let String(text) = item { Some(*text) } else { None });
    Some(texts.collect::<Option<Vec<_>>>()?.join(separator))
}

fn quote(text: &str) -> Text {
    let mut quoted = Text::from('"');
    for character in text.chars() {
        match character {
            '\x07' => quoted.push_str(r"\a"),
            '\x08' => quoted.push_str(r"\b"),
            '\x0b' => quoted.push_str(r"\v"),
            '\x0c' => quoted.push_str(r"\f"),
            '\n' | '\r' | '\t' | '\\' | '"' => quoted.extend(character.escape_default()),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
