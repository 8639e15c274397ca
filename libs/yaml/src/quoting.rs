//! Chooses how to write a string, and writes it.
//!
//! The text is often hashed, or kept in a ConfigMap, so it is each tool's own, byte for byte.

use std::fmt::Write;

use crate::scalar::{self, Dialect, Scalar};

/// What official KCL quotes in any case, since some version of YAML reads it as another type.
const KCL_WORDS: [&str; 11] =
    ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "~"];

/// Whose text is written. All three come from libyaml's emitter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Emitter {
    /// `yaml.Marshal` of go-yaml v3.
    GoYaml,
    /// kyaml, which kpt's functions write with.
    Kyaml,
    /// Official KCL.
    Kcl,
}

/// How a scalar is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `text`
    Plain,
    /// `'text'`
    Single,
    /// `"text"`
    Double,
    /// `|`
    Literal,
    /// `>`
    Folded,
}

/// Where a scalar stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// Where it may take several lines.
    Block,
    /// Before a colon.
    Key,
    /// Inside brackets.
    Flow,
}

impl Emitter {
    /// Whether it quotes the text, lest some reader take it for something other than a string.
    ///
    /// go-yaml also quotes a text that Go parses as a time, which the caller must check.
    pub fn is_ambiguous(self, text: &str) -> bool {
        let has_other_type =
            || Dialect::V3.plain(text) != Scalar::Text || scalar::old_bool(text).is_some();
        match self {
            Self::GoYaml => has_other_type() || scalar::is_base_60(text),
            Self::Kyaml => has_other_type() || text == "<<" || scalar::is_timestamp(text),
            Self::Kcl => {
                let may_be_number =
                    matches!(text.as_bytes(), [] | [b'0'..=b'9' | b'+' | b'-' | b'.', ..]);
                may_be_number && !text.contains('\n')
                    || KCL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
            }
        }
    }

    /// The wanted style, or else the nearest one that can hold the text.
    pub fn style(self, text: &str, wanted: Style, context: Context) -> Style {
        let is_printable = text.chars().all(|c| self.is_printable(c));
        let has_break = text.contains(is_break);
        let space_ends_line = has_break && follows(text, |c| c == ' ', is_break);
        let space_starts_line = has_break && follows(text, is_break, |c| c == ' ');
        let fits_block = || {
            let fits = |c| c == '\n' || c == '\t' && self != Self::Kcl || self.is_printable(c);
            context == Context::Block
                && !text.is_empty()
                && !text.ends_with(' ')
                && !space_ends_line
                && text.chars().all(fits)
        };
        match wanted {
            Style::Plain if is_printable && !has_break && !has_syntax(text, context) => wanted,
            Style::Plain | Style::Single
                if is_printable && !space_ends_line && !space_starts_line =>
            {
                Style::Single
            }
            Style::Plain if text.contains('\n') && fits_block() => Style::Literal,
            Style::Single if fits_block() && !text.contains('\t') && !space_starts_line => wanted,
            Style::Literal | Style::Folded if fits_block() => wanted,
            _ => Style::Double,
        }
    }

    /// Writes a scalar whose further lines get `indent` spaces. Of a block, this writes the header,
    /// for lines that stand `step` columns in, and leaves the lines to [`write_block_lines`].
    pub fn write(self, text: &str, style: Style, indent: usize, step: usize, out: &mut String) {
        match style {
            Style::Plain => out.push_str(text),
            Style::Single => write_single_quoted(text, indent, out),
            Style::Double => self.write_double_quoted(text, out),
            Style::Literal | Style::Folded => self.write_block_header(text, style, step, out),
        }
    }

    /// Whether it needs no escape. A line feed and a tab do, except in a block.
    fn is_printable(self, c: char) -> bool {
        match c {
            ' '..='~' => true,
            '\u{2028}' | '\u{2029}' => self == Self::Kcl,
            '\u{feff}' => false,
            '\u{a0}'..='\u{fffd}' => true,
            '\u{10000}'.. => self != Self::GoYaml,
            _ => false,
        }
    }

    fn write_double_quoted(self, text: &str, out: &mut String) {
        out.push('"');
        for c in text.chars() {
            let code = u32::from(c);
            // Writing to a string cannot fail.
            let _ = match escape_letter(c) {
                Some(letter) => write!(out, "\\{letter}"),
                None if self.is_printable(c) => out.write_char(c),
                None if code <= 0xff => write!(out, "\\x{code:02X}"),
                None if code <= 0xffff => write!(out, "\\u{code:04X}"),
                None => write!(out, "\\U{code:08X}"),
            };
        }
        out.push('"');
    }

    fn write_block_header(self, text: &str, style: Style, step: usize, out: &mut String) {
        out.push(if style == Style::Folded { '>' } else { '|' });
        let hides_indent = |c| c == ' ' || is_break(c) || c == '\t' && self == Self::Kyaml;
        if text.starts_with(hides_indent) {
            out.push_str(&step.to_string());
        }
        if ends_in_blank_line(text) {
            out.push('+');
        } else if !text.ends_with(is_break) {
            out.push('-');
        }
    }
}

/// Writes what follows the line of a block's header. It ends in a line end only if the text does.
pub fn write_block_lines(text: &str, style: Style, indent: usize, out: &mut String) {
    let folds = |line: &str| style == Style::Folded && !line.starts_with([' ', '\t', '\n']);
    let mut rest = text;
    for line in text.split_inclusive(is_break) {
        rest = &rest[line.len()..];
        if !line.starts_with(is_break) {
            pad(indent, out);
        }
        out.push_str(line);
        // A reader drops one line end between two folded lines. Go also doubles the last one.
        if folds(line) && line.ends_with('\n') {
            let next = rest.trim_start_matches('\n');
            let is_doubled = if next.is_empty() { !ends_in_blank_line(text) } else { folds(next) };
            if is_doubled {
                out.push('\n');
            }
        }
    }
}

/// Writes so many spaces.
#[inline]
pub fn pad(columns: usize, out: &mut String) {
    out.extend(std::iter::repeat_n(' ', columns));
}

/// Whether it ends a line, in YAML 1.1.
#[inline]
pub fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn write_single_quoted(text: &str, indent: usize, out: &mut String) {
    out.push('\'');
    let mut starts_line = false;
    for c in text.chars() {
        if starts_line && !is_break(c) {
            pad(indent, out);
        }
        // A reader takes a lone quote for the end, and a lone line feed for a space.
        if c == '\'' || c == '\n' && !starts_line {
            out.push(c);
        }
        out.push(c);
        starts_line = is_break(c);
    }
    if starts_line {
        pad(indent, out);
    }
    out.push('\'');
}

/// Whether a reader would take some of the text, with no quotes, for YAML's own marks.
fn has_syntax(text: &str, context: Context) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || matches!(text, "-" | "?")
        || ["- ", "? ", "---", "..."].iter().any(|mark| text.starts_with(mark))
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || context == Context::Flow && text.contains([',', '?', '[', ']', '{', '}', ':'])
}

fn escape_letter(c: char) -> Option<char> {
    Some(match c {
        '"' | '\\' => c,
        '\0' => '0',
        '\x07' => 'a',
        '\x08' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\x0b' => 'v',
        '\x0c' => 'f',
        '\r' => 'r',
        '\x1b' => 'e',
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        _ => return None,
    })
}

fn ends_in_blank_line(text: &str) -> bool {
    text.strip_suffix(is_break).is_some_and(|rest| rest.is_empty() || rest.ends_with(is_break))
}

fn follows(text: &str, first: impl Fn(char) -> bool, second: impl Fn(char) -> bool) -> bool {
    text.chars().zip(text.chars().skip(1)).any(|(a, b)| first(a) && second(b))
}
