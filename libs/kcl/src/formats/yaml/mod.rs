//! YAML.
//!
//! Official KCL lays a document out as libyaml does, but quotes more strings than any library lets
//! its caller ask for. So the writer is ours.

mod string;

use crate::value::{Arena, Depth, Error, Result, Value};
use serde::de::DeserializeSeed;
use serde_yaml_ng::Deserializer;

use crate::formats::Style;
use crate::formats::decode::Decoder;
use crate::formats::float::reread;

/// The value of a text with one document, nested at most 128 deep.
pub fn read<'a>(arena: &'a Arena, text: &'a str) -> Result<Value<'a>> {
    decode(arena, Deserializer::from_str(text))
}

/// The value of each document. A text with none counts as one `None`.
pub fn read_all<'a>(arena: &'a Arena, text: &'a str) -> Result<&'a [Value<'a>]> {
    let documents = Deserializer::from_str(text).map(|document| decode(arena, document));
    Ok(arena.alloc_slice_copy(&documents.collect::<Result<Vec<_>>>()?))
}

fn decode<'a>(arena: &'a Arena, document: Deserializer<'a>) -> Result<Value<'a>> {
    Decoder::new(arena).deserialize(document).map_err(|error| Error::new(error.to_string()))
}

/// Appends what `yaml.encode` gives: one document, with its last line end.
pub fn write(value: Value, style: &Style, out: &mut String) -> Result<()> {
    let indent = if matches!(value, Value::Str(_)) { INDENT } else { 0 };
    let mut writer = Writer { style, out };
    writer.node(value, indent, Depth::default())?;
    writer.new_line(0)
}

/// Appends what a program prints: documents with a line of `separator` between them. Each loses its
/// last line end, unless that ends a key's block of text.
pub fn write_stream(
    documents: &[Value],
    style: &Style,
    separator: &str,
    out: &mut String,
) -> Result<()> {
    for (at, document) in documents.iter().enumerate() {
        if at > 0 {
            out.extend(["\n", separator, "\n"]);
        }
        let start = out.len();
        write(*document, style, out)?;
        if out.ends_with('\n') && (style.trim_blocks || !ends_in_block(&out[start..])) {
            out.pop();
        }
    }
    Ok(())
}

/// Official KCL tells this from the indents alone, and so misses a block whose last line is deeper.
fn ends_in_block(document: &str) -> bool {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = document.lines().rev().filter(|line| !line.is_empty());
    let last = lines.next().map_or(0, indent);
    let header = lines.find(|line| indent(line) < last);
    let marker = header.and_then(|line| line.rsplit_once(": "));
    matches!(marker, Some((_, "|" | "|-" | "|+" | ">" | ">-" | ">+")))
}

const INDENT: usize = 2;

/// A longer key is written after `? `.
const MAX_SIMPLE_KEY: usize = 128;

struct Writer<'w> {
    style: &'w Style,
    out: &'w mut String,
}

impl Writer<'_> {
    /// Begins where the text ends; further lines get `indent` spaces.
    fn node(&mut self, value: Value, indent: usize, depth: Depth) -> Result<()> {
        let style = self.style;
        match value {
            Value::Undefined | Value::None | Value::Function(_) => self.out.push_str("null"),
            Value::Bool(value) => self.out.push_str(if value { "true" } else { "false" }),
            Value::Int(value) => self.out.push_str(itoa::Buffer::new().format(value)),
            Value::Float(value) => self.float(value),
            Value::Quantity(quantity) => self.float(quantity.amount()),
            Value::Str(text) => string::write(text, indent, self.out)?,
            Value::List(_) if !self.has_members(value) => self.out.push_str("[]"),
            Value::Dict(_) if !self.has_members(value) => self.out.push_str("{}"),
            Value::List(items) => {
                for (at, item) in items.iter().filter(|item| style.shows(**item)).enumerate() {
                    if at > 0 {
                        self.new_line(indent)?;
                    }
                    self.out.push_str("- ");
                    self.node(*item, indent + INDENT, depth.deeper()?)?;
                }
            }
            Value::Dict(dict) => {
                let entries = style.ordered(dict);
                for (at, entry) in entries.iter().filter(|it| style.shows_entry(it)).enumerate() {
                    if at > 0 {
                        self.new_line(indent)?;
                    }
                    self.member(entry.key, entry.value, indent, depth.deeper()?)?;
                }
            }
        }
        Ok(())
    }

    fn member(&mut self, key: &str, value: Value, indent: usize, depth: Depth) -> Result<()> {
        let mut inner = indent + INDENT;
        if key.len() > MAX_SIMPLE_KEY || key.contains(string::is_break) {
            self.out.push_str("? ");
            string::write(key, inner, self.out)?;
            self.new_line(indent)?;
            self.out.push_str(": ");
            return self.node(value, inner, depth);
        }
        string::write(key, inner, self.out)?;
        self.out.push(':');
        if self.has_members(value) {
            if matches!(value, Value::List(_)) {
                inner = indent;
            }
            self.new_line(inner)?;
        } else {
            self.out.push(' ');
        }
        self.node(value, inner, depth)
    }

    fn has_members(&self, value: Value) -> bool {
        match value {
            Value::List(items) => items.iter().any(|item| self.style.shows(*item)),
            Value::Dict(dict) => dict.entries().iter().any(|entry| self.style.shows_entry(entry)),
            _ => false,
        }
    }

    fn new_line(&mut self, indent: usize) -> Result<()> {
        // A block of text may have ended its line already.
        if !self.out.ends_with(string::is_break) {
            self.out.push('\n');
        }
        string::pad(indent, self.out)
    }

    fn float(&mut self, value: f64) {
        match value.is_finite() {
            true => self.out.extend(zmij::Buffer::new().format_finite(reread(value)).split('+')),
            false => self.out.push_str("null"),
        }
    }
}
