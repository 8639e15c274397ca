//! Spells a scalar in its style, or in the nearest one that can hold it.

use std::fmt::Write;

use crate::yaml::{Node, Style};

/// Where a scalar stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Block,
    Key,
    Flow,
}

fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{a0}'..)
        && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn can_be_plain(text: &str, context: Context) -> bool {
    let is_indicator =
        |mark| text.strip_prefix(mark).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    !(text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || is_indicator('-')
        || is_indicator('?')
        || text.starts_with("---")
        || text.starts_with("...")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || context == Context::Flow && text.contains([',', '?', '[', ']', '{', '}', ':']))
}

pub(super) fn style(node: &Node, text: &str, context: Context) -> Style {
    let is_one_line = text.chars().all(is_printable);
    let fits_block = || {
        context == Context::Block
            && !text.is_empty()
            && !text.ends_with(' ')
            && !text.contains(" \n")
            && text.chars().all(|c| c == '\n' || c == '\t' || is_printable(c))
    };
    match node.style {
        Style::Plain | Style::Flow if is_one_line && can_be_plain(text, context) => Style::Plain,
        Style::Plain | Style::Flow | Style::Single if is_one_line => Style::Single,
        Style::Plain | Style::Flow if text.contains('\n') && fits_block() => Style::Literal,
        Style::Single if fits_block() && !text.contains('\t') && !text.contains("\n ") => {
            Style::Single
        }
        Style::Literal | Style::Folded if fits_block() => node.style,
        _ => Style::Double,
    }
}

/// Writes all of a scalar but a block's header and lines. `indent` is that of its further lines.
pub(super) fn start(text: &str, style: Style, indent: usize, out: &mut String) {
    match style {
        Style::Plain | Style::Flow => out.push_str(text),
        Style::Single => single_quoted(text, indent, out),
        Style::Double => double_quoted(text, out),
        Style::Literal => out.push('|'),
        Style::Folded => out.push('>'),
    }
}

/// Writes what follows `|` or `>`, for lines that stand `step` columns in.
pub(super) fn block_header(text: &str, step: usize, out: &mut String) {
    if text.starts_with([' ', '\t', '\n']) {
        out.push_str(&step.to_string());
    }
    if keeps_blank_lines(text) {
        out.push('+');
    } else if !text.ends_with('\n') {
        out.push('-');
    }
}

pub(super) fn keeps_blank_lines(text: &str) -> bool {
    text == "\n" || text.ends_with("\n\n")
}

pub(super) fn block_lines(text: &str, style: Style, indent: usize, out: &mut String) {
    let folds = |line: &str| style == Style::Folded && !line.starts_with([' ', '\t', '\n']);
    let mut rest = text;
    for line in text.split_inclusive('\n') {
        rest = &rest[line.len()..];
        if line != "\n" {
            pad(indent, out);
        }
        out.push_str(line);
        // A reader drops one line end between two folded lines. Go also doubles the last one.
        if folds(line) && line.ends_with('\n') {
            let next = rest.trim_start_matches('\n');
            if if next.is_empty() { !keeps_blank_lines(text) } else { folds(next) } {
                out.push('\n');
            }
        }
    }
    if !text.ends_with('\n') {
        out.push('\n');
    }
}

pub(super) fn pad(columns: usize, out: &mut String) {
    out.extend(std::iter::repeat_n(' ', columns));
}

fn single_quoted(text: &str, indent: usize, out: &mut String) {
    out.push('\'');
    for c in text.chars().map(Some).chain([None]) {
        match (c, out.ends_with('\n')) {
            (Some('\n'), false) => out.push('\n'),
            (Some('\n'), true) | (_, false) => {}
            (_, true) => pad(indent, out),
        }
        out.extend(c.filter(|c| *c == '\''));
        out.push(c.unwrap_or('\''));
    }
}

fn double_quoted(text: &str, out: &mut String) {
    const ESCAPES: [(char, char); 14] = [
        ('\0', '0'),
        ('\x07', 'a'),
        ('\x08', 'b'),
        ('\t', 't'),
        ('\n', 'n'),
        ('\x0b', 'v'),
        ('\x0c', 'f'),
        ('\r', 'r'),
        ('\x1b', 'e'),
        ('"', '"'),
        ('\\', '\\'),
        ('\u{85}', 'N'),
        ('\u{2028}', 'L'),
        ('\u{2029}', 'P'),
    ];
    out.push('"');
    for c in text.chars() {
        if is_printable(c) && c != '"' && c != '\\' {
            out.push(c);
            continue;
        }
        // Writing to a string cannot fail.
        let _ = match (ESCAPES.iter().find(|(escaped, _)| *escaped == c), u32::from(c)) {
            (Some((_, letter)), _) => write!(out, "\\{letter}"),
            (None, code @ ..=0xff) => write!(out, "\\x{code:02X}"),
            (None, code) => write!(out, "\\u{code:04X}"),
        };
    }
    out.push('"');
}
