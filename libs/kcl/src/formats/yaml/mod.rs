//! YAML.
//!
//! Official KCL lays a document out as libyaml does, but quotes more strings than any library lets
//! its caller ask for. So the writer is ours.

mod read;

use bulkhead_yaml::quoting::{self, Context, Emitter, is_break};

pub use self::read::{read, read_all};
use crate::formats::Style;
use crate::formats::float::reread;
use crate::value::{Depth, Result, Value, checked_length, growth};

/// Appends what `yaml.encode` gives: one document, with its last line end.
pub fn write(value: &Value, style: &Style, out: &mut String) -> Result<()> {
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
        write(document, style, out)?;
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
    fn node(&mut self, value: &Value, indent: usize, depth: Depth) -> Result<()> {
        let style = self.style;
        match value {
            Value::Undefined | Value::None | Value::Function(_) => self.out.push_str("null"),
            Value::Bool(value) => self.out.push_str(if *value { "true" } else { "false" }),
            Value::Int(value) => self.out.push_str(itoa::Buffer::new().format(*value)),
            Value::Float(value) => self.float(*value),
            Value::Quantity(quantity) => self.float(quantity.amount()),
            Value::Str(text) => self.string(text, indent)?,
            Value::List(_) if !self.has_members(value) => self.out.push_str("[]"),
            Value::Dict(_) if !self.has_members(value) => self.out.push_str("{}"),
            Value::List(items) => {
                let items = items.items();
                for (at, item) in items.iter().filter(|item| style.shows(item)).enumerate() {
                    if at > 0 {
                        self.new_line(indent)?;
                    }
                    self.out.push_str("- ");
                    self.node(item, indent + INDENT, depth.deeper()?)?;
                }
            }
            Value::Dict(dict) => {
                let dict = style.ordered(dict);
                let entries = dict.entries();
                for (at, entry) in
                    entries.iter().filter(|entry| style.shows_entry(entry)).enumerate()
                {
                    if at > 0 {
                        self.new_line(indent)?;
                    }
                    self.member(&entry.key, &entry.value, indent, depth.deeper()?)?;
                }
            }
        }
        Ok(())
    }

    fn member(&mut self, key: &str, value: &Value, indent: usize, depth: Depth) -> Result<()> {
        let mut inner = indent + INDENT;
        if key.len() > MAX_SIMPLE_KEY || key.contains(is_break) {
            self.out.push_str("? ");
            self.string(key, inner)?;
            self.new_line(indent)?;
            self.out.push_str(": ");
            return self.node(value, inner, depth);
        }
        self.string(key, inner)?;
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

    fn has_members(&self, value: &Value) -> bool {
        match value {
            Value::List(items) => items.items().iter().any(|item| self.style.shows(item)),
            Value::Dict(dict) => dict.entries().iter().any(|entry| self.style.shows_entry(entry)),
            _ => false,
        }
    }

    fn new_line(&mut self, indent: usize) -> Result<()> {
        // A block of text may have ended its line already.
        if !self.out.ends_with(is_break) {
            self.out.push('\n');
        }
        quoting::pad(indent, self.out);
        growth::reserve_text(self.out, 0)
    }

    fn string(&mut self, text: &str, indent: usize) -> Result<()> {
        use quoting::Style::{Literal, Plain, Single};

        let wanted = if Emitter::Kcl.is_ambiguous(text) { Single } else { Plain };
        let style = Emitter::Kcl.style(text, wanted, Context::Block);
        let mut length = text.len();
        if matches!(style, Single | Literal) {
            // The indents of many short lines can be far longer than the text.
            let lines = text.split(is_break).filter(|line| !line.is_empty()).count();
            length = checked_length(length as u128 + lines as u128 * indent as u128)?;
        }
        growth::reserve_text(self.out, length)?;
        Emitter::Kcl.write(text, style, indent, INDENT, self.out);
        if style == Literal {
            self.out.push('\n');
            quoting::write_block_lines(text, style, indent, self.out);
        }
        Ok(())
    }

    fn float(&mut self, value: f64) {
        if value.is_finite() {
            self.out.extend(zmij::Buffer::new().format_finite(reread(value)).split('+'))
        } else {
            self.out.push_str("null")
        }
    }
}
