//! Strings. Lengths and positions count bytes, as in Go.

mod case;
mod shorten;

use crate::{Call, Function, Map, MapKind, Result, Text, Value, fail, function};
use bulkhead_go::{strconv, strings};
use memchr::memmem;

pub const FUNCTIONS: &[Function] = &[
    function("toString", "a", |c| Ok(Value::String(string_of(&c.args[0])))),
    function("toStrings", "a", |c| c.strings(strings_of(&c.args[0]))),
    function("quote", "a*", |c| {
        words(c, |value| strconv::quote(&string_of(value), '"', false).into())
    }),
    function("squote", "a*", |c| words(c, |value| [b"'", &*value.sprint(), b"'"].concat())),
    function("cat", "a*", |c| words(c, |value| value.sprint().into())),
    function("indent", "is", |c| indent(c, 1)),
    function("nindent", "is", |c| indent(c, 0)),
    function("upper", "s", |c| c.text(strings::to_upper(c.bytes(0)))),
    function("lower", "s", |c| c.text(strings::to_lower(c.bytes(0)))),
    function("title", "s", |c| c.text(case::title(&c.str(0)))),
    function("untitle", "s", |c| c.text(case::untitle(&c.str(0)))),
    function("swapcase", "s", |c| c.text(case::swap(&c.str(0)))),
    function("camelcase", "s", |c| c.text(case::pascal(&c.str(0)))),
    function("snakecase", "s", |c| c.text(case::separated(&c.str(0), '_'))),
    function("kebabcase", "s", |c| c.text(case::separated(&c.str(0), '-'))),
    function("trim", "s", |c| c.part(0, trim(c.bytes(0), char::is_whitespace))),
    function("trimAll trimall", "ss", |c| {
        c.part(1, trim(c.bytes(1), |cut| c.str(0).contains(cut)))
    }),
    function("trimPrefix", "ss", |c| {
        c.part(1, c.bytes(1).strip_prefix(c.bytes(0)).unwrap_or(c.bytes(1)))
    }),
    function("trimSuffix", "ss", |c| {
        c.part(1, c.bytes(1).strip_suffix(c.bytes(0)).unwrap_or(c.bytes(1)))
    }),
    function("contains", "ss", |c| Ok(memmem::find(c.bytes(1), c.bytes(0)).is_some().into())),
    function("hasPrefix", "ss", |c| Ok(c.bytes(1).starts_with(c.bytes(0)).into())),
    function("hasSuffix", "ss", |c| Ok(c.bytes(1).ends_with(c.bytes(0)).into())),
    function("replace", "sss", |c| c.text(strings::replace_all(c.bytes(2), &c.str(0), &c.str(1)))),
    function("repeat", "is", |c| c.text(repeat(c.bytes(1), c.int(0))?)),
    function("plural", "ssi", |c| Ok(c.arg(usize::from(c.int(2) != 1)))),
    function("join", "sa", |c| c.text(strings_of(&c.args[1]).join(c.bytes(0)))),
    function("splitList", "ss", |c| c.strings(split(c.bytes(1), c.bytes(0), -1))),
    function("split", "ss", |c| Ok(numbered(split(c.bytes(1), c.bytes(0), -1)))),
    function("splitn", "sis", |c| Ok(numbered(split(c.bytes(2), c.bytes(0), c.int(1))))),
    function("trunc", "is", |c| c.part(1, shorten::truncate(c.bytes(1), c.int(0)))),
    function("substr", "iis", |c| c.part(2, shorten::part(c.bytes(2), c.int(0), c.int(1))?)),
    function("abbrev", "is", |c| c.text(shorten::abbreviate(c.bytes(1), 0, c.int(0)))),
    function("abbrevboth", "iis", |c| c.text(shorten::abbreviate(c.bytes(2), c.int(0), c.int(1)))),
    function("wrap", "is", |c| c.text(shorten::wrap(c.bytes(1), c.int(0), b"\n", false))),
    function("wrapWith", "iss", |c| c.text(shorten::wrap(c.bytes(2), c.int(0), c.bytes(1), true))),
    // These two take each byte for a character, and so garble what is not ASCII.
    function("nospace", "s", |c| match latin1(c.bytes(0)) {
        text if text.contains(char::is_whitespace) => c.text(text.replace(char::is_whitespace, "")),
        _ => Ok(c.arg(0)),
    }),
    function("initials", "s", |c| {
        c.text(
            latin1(c.bytes(0))
                .split_whitespace()
                .filter_map(|word| word.chars().next())
                .collect::<String>(),
        )
    }),
];

/// What `toString` gives.
pub fn string_of(value: &Value) -> Text {
    match value {
        Value::String(bytes) | Value::Bytes(bytes) => bytes.clone(),
        _ => value.sprint().into(),
    }
}

/// What `toStrings` gives.
pub fn strings_of(value: &Value) -> Vec<Text> {
    let strings =
        |items: &[Value]| items.iter().filter(|item| !item.is_nil()).map(string_of).collect();
    match value {
        Value::List(list) => strings(&list.items()),
        Value::Bytes(bytes) => bytes.iter().map(|byte| byte.to_string().into()).collect(),
        _ => strings(std::slice::from_ref(value)),
    }
}

fn words(call: &Call<'_>, word: impl Fn(&Value) -> Vec<u8>) -> Result<Value> {
    let words: Vec<_> = call.args.iter().filter(|value| !value.is_nil()).map(word).collect();
    call.text(words.join(&b' '))
}

fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn repeat(text: &[u8], count: i64) -> Result<Vec<u8>> {
    match count.checked_mul(text.len() as i64) {
        _ if count < 0 => fail!("the count is negative"),
        Some(length) if length <= i32::MAX.into() => Ok(text.repeat(count as usize)),
        _ => fail!("the result would not fit in memory"),
    }
}

fn indent(call: &Call<'_>, skip: usize) -> Result<Value> {
    let margin = repeat(b" ", call.int(0))?;
    let lines = memchr::memchr_iter(b'\n', call.bytes(1)).count() + 1;
    let margins = lines.saturating_mul(margin.len());
    let mut out = Vec::with_capacity(margins.saturating_add(call.bytes(1).len() + 1));
    for line in call.bytes(1).split(|byte| *byte == b'\n') {
        out.push(b'\n');
        out.extend_from_slice(&margin);
        out.extend_from_slice(line);
    }
    let out = Text::from(out);
    call.text(out.view(&out[skip..]))
}

fn trim(text: &[u8], cut: impl Fn(char) -> bool) -> &[u8] {
    let first = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let text = &text[first.len() - first.trim_start_matches(&cut).len()..];
    let last = text.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    let last = last.map_or("", |chunk| chunk.valid());
    &text[..text.len() - last.len() + last.trim_end_matches(&cut).len()]
}

/// `strings.SplitN`. An empty separator splits between characters.
fn split<'a>(mut text: &'a [u8], separator: &[u8], limit: i64) -> Vec<&'a [u8]> {
    let mut parts = Vec::new();
    if limit == 0 || text.is_empty() && separator.is_empty() {
        return parts;
    }
    while parts.len() as i64 + 1 != limit {
        let first =
            || strings::runes(&text[..text.len().min(4)]).next().map(|(_, bytes)| bytes.len());
        let found = if separator.is_empty() {
            first().filter(|at| *at < text.len())
        } else {
            memmem::find(text, separator)
        };
        let Some(at) = found else { break };
        parts.push(&text[..at]);
        text = &text[at + separator.len()..];
    }
    parts.push(text);
    parts
}

fn numbered(parts: Vec<&[u8]>) -> Value {
    let entry = |(index, part)| (format!("_{index}").into(), Value::text(part));
    Map::of(MapKind::Strings, parts.into_iter().enumerate().map(entry))
}
