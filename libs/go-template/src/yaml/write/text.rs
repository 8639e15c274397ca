//! Chooses how to write a string, and writes it.

use crate::{Arena, Value};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::INDENT;
use crate::yaml::dialect::{Dialect, old_bool};

const BINARY_LINE_BYTES: usize = 70;

pub fn write(arena: &Arena, text: &[u8], indent: usize, out: &mut String) {
    let Ok(text) = str::from_utf8(text) else { return binary(text, indent, out) };
    let is_printable = text.chars().all(|c| c == '\t' || c == '\n' || is_printable(c));
    if text.contains('\n') && is_printable && !text.ends_with(' ') && !text.contains(" \n") {
        literal(text, indent, out);
    } else if !is_printable || text.contains(['\n', '\t']) || is_mistaken(arena, text) {
        double_quoted(text, out);
    } else if needs_quotes(text) {
        *out += &format!("'{}'", text.replace('\'', "''"));
    } else {
        *out += text;
    }
}

fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

/// Whether a reader of YAML 1.1 or 1.2 would take it for something else than a string.
fn is_mistaken(arena: &Arena, text: &str) -> bool {
    old_bool(text).is_some()
        || is_base_60(text)
        || !matches!(Dialect::V3.plain(arena, text), Value::String(_))
}

fn is_base_60(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let is_sixtieth =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    whole.split_once(':').is_some_and(|(first, rest)| {
        first.starts_with(|c: char| c.is_ascii_digit())
            && is_digits(first)
            && is_digits(fraction)
            && rest.split(':').all(is_sixtieth)
    })
}

fn needs_quotes(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || matches!(text, "-" | "?")
        || ["- ", "? ", "---", "..."].iter().any(|mark| text.starts_with(mark))
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}

fn literal(text: &str, indent: usize, out: &mut String) {
    out.push('|');
    if text.starts_with([' ', '\n']) {
        *out += &INDENT.to_string();
    }
    *out += match text.strip_suffix('\n') {
        None => "-",
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
        Some(_) => "",
    };
    // Go writes no line end of its own before a text that begins with one, and so loses it.
    out.extend((!text.starts_with('\n')).then_some('\n'));
    for line in text.split_inclusive('\n') {
        out.extend(std::iter::repeat_n(' ', if line == "\n" { 0 } else { indent }));
        *out += line;
    }
}

fn double_quoted(text: &str, out: &mut String) {
    const ESCAPED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const LETTERS: &str = "0abtnvfre\"\\NLP";
    out.push('"');
    for c in text.chars() {
        match (
            ESCAPED.chars().zip(LETTERS.chars()).find(|(escaped, _)| *escaped == c),
            u32::from(c),
        ) {
            (Some((_, letter)), _) => out.extend(['\\', letter]),
            _ if is_printable(c) => out.push(c),
            (_, code @ ..=0xff) => *out += &format!("\\x{code:02X}"),
            (_, code @ ..=0xffff) => *out += &format!("\\u{code:04X}"),
            (_, code) => *out += &format!("\\U{code:08X}"),
        }
    }
    out.push('"');
}

fn binary(bytes: &[u8], indent: usize, out: &mut String) {
    let encoded = BASE64_STANDARD.encode(bytes);
    *out += "!!binary ";
    if encoded.len() < BINARY_LINE_BYTES {
        return *out += &encoded;
    }
    let lines = encoded.as_bytes().chunks(BINARY_LINE_BYTES);
    literal(
        &lines.map(|line| String::from_utf8_lossy(line) + "\n").collect::<String>(),
        indent,
        out,
    );
}
