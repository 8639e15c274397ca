//! Writes a string, which in Go may hold any bytes.

use base64::prelude::{BASE64_STANDARD, Engine};
use bulkhead_yaml::quoting::{self, Context, Emitter, Style};

use super::INDENT;
use crate::yaml::dialect::Dialect;

const BINARY_LINE_BYTES: usize = 70;

pub fn write(text: &[u8], indent: usize, out: &mut String) {
    let Ok(text) = str::from_utf8(text) else { return binary(text, indent, out) };
    let is_ambiguous = Emitter::GoYaml.is_ambiguous(text) || Dialect::V3.time(text).is_some();
    let wanted = if is_ambiguous { Style::Double } else { Style::Plain };
    write_in(Emitter::GoYaml.style(text, wanted, Context::Block), text, indent, out);
}

fn write_in(style: Style, text: &str, indent: usize, out: &mut String) {
    Emitter::GoYaml.write(text, style, indent, INDENT, out);
    if style == Style::Literal {
        // Go writes no line end of its own before a text that begins with one, and so loses it.
        if !text.starts_with('\n') {
            out.push('\n');
        }
        quoting::write_block_lines(text, style, indent, out);
    }
}

fn binary(bytes: &[u8], indent: usize, out: &mut String) {
    let encoded = BASE64_STANDARD.encode(bytes);
    *out += "!!binary ";
    if encoded.len() < BINARY_LINE_BYTES {
        return *out += &encoded;
    }
    let lines = encoded.as_bytes().chunks(BINARY_LINE_BYTES);
    let text: String = lines.map(|line| String::from_utf8_lossy(line) + "\n").collect();
    write_in(Style::Literal, &text, indent, out);
}
