//! The four ways to write a string.

use std::fmt::Write;

use crate::value::{Result, checked_length};

/// What some version of YAML reads as another type, in any case.
const WORDS: [&str; 11] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "~"];

/// Appends a string whose further lines, if any, get `indent` spaces.
pub(super) fn write(text: &str, indent: usize, out: &mut String) -> Result<()> {
    let unprintable = !text.chars().all(is_printable);
    let space_before_break = follows(text, |c| c == ' ', is_break);
    if text.contains('\n') {
        if unprintable || space_before_break || text.ends_with(' ') {
            double_quoted(text, out);
        } else {
            block(text, indent, out)?;
        }
    } else if unprintable || space_before_break || follows(text, is_break, |c| c == ' ') {
        double_quoted(text, out);
    } else if could_be_another_type(text) || has_syntax(text) {
        out.push('\'');
        lines(&text.replace('\'', "''"), false, indent, out)?;
        if text.ends_with(is_break) {
            pad(indent, out)?;
        }
        out.push('\'');
    } else {
        out.push_str(text);
    }
    Ok(())
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn pad(indent: usize, out: &mut String) -> Result<()> {
    out.extend(std::iter::repeat_n(' ', indent));
    checked_length(out.len() as u128).map(drop)
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}' | '\u{10000}'..) && c != '\u{feff}'
}

fn follows(text: &str, first: impl Fn(char) -> bool, second: impl Fn(char) -> bool) -> bool {
    text.chars().zip(text.chars().skip(1)).any(|(a, b)| first(a) && second(b))
}

fn could_be_another_type(text: &str) -> bool {
    matches!(text.as_bytes().first(), None | Some(b'0'..=b'9' | b'+' | b'-' | b'.'))
        || WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn has_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || text == "?"
        || text.starts_with("? ")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(is_break)
}

fn block(text: &str, indent: usize, out: &mut String) -> Result<()> {
    out.push('|');
    if text.starts_with(|c| c == ' ' || is_break(c)) {
        out.push('2');
    }
    match text.strip_suffix(is_break) {
        None => out.push('-'),
        Some(rest) if rest.is_empty() || rest.ends_with(is_break) => out.push('+'),
        Some(_) => {}
    }
    out.push('\n');
    lines(text, true, indent, out)
}

/// Indents each line that is not empty, the first only if `indent_first`.
fn lines(text: &str, indent_first: bool, indent: usize, out: &mut String) -> Result<()> {
    for (at, line) in text.split_inclusive(is_break).enumerate() {
        if (at > 0 || indent_first) && !line.starts_with(is_break) {
            pad(indent, out)?;
        }
        out.push_str(line);
    }
    Ok(())
}

fn double_quoted(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\0' => out.push_str("\\0"),
            '\x07'..='\r' => out.extend(['\\', char::from(b"abtnvfr"[c as usize - 7])]),
            '\x1b' => out.push_str("\\e"),
            '\u{85}' => out.push_str("\\N"),
            '\u{2028}' => out.push_str("\\L"),
            '\u{2029}' => out.push_str("\\P"),
            _ if is_printable(c) => out.push(c),
            ..='\u{ff}' => _ = write!(out, "\\x{:02X}", u32::from(c)),
            _ => _ = write!(out, "\\u{:04X}", u32::from(c)),
        }
    }
    out.push('"');
}
