//! JSON.

use crate::value::{Arena, Depth, Error, Result, Value, checked_length};
use bulkhead_scan::json::write_string;
use serde::de::DeserializeSeed;

use crate::formats::Style;
use crate::formats::decode::Decoder;

/// The value of a JSON text that is nested less than 128 deep. Strings with no escapes are borrowed.
pub fn read<'a>(arena: &'a Arena, text: &'a str) -> Result<Value<'a>> {
    let mut from = serde_json::Deserializer::from_str(text);
    let value = Decoder::new(arena).deserialize(&mut from);
    value.and_then(|value| from.end().map(|()| value)).map_err(|e| Error::new(e.to_string()))
}

/// Appends what `json.encode` gives.
pub fn write(value: Value, style: &Style, out: &mut String) -> Result<()> {
    Writer { style, out, spaced: true, margin: 0 }.value(value, Depth::default())
}

/// Appends JSON with no white space.
pub fn write_compact(value: Value, style: &Style, out: &mut String) -> Result<()> {
    Writer { style, out, spaced: false, margin: 0 }.value(value, Depth::default())
}

struct Writer<'w> {
    style: &'w Style,
    out: &'w mut String,
    spaced: bool,
    margin: usize,
}

impl Writer<'_> {
    fn value(&mut self, value: Value, depth: Depth) -> Result<()> {
        match value {
            Value::Undefined | Value::None | Value::Function(_) => self.out.push_str("null"),
            Value::Bool(value) => self.out.push_str(if value { "true" } else { "false" }),
            Value::Int(value) => self.out.push_str(itoa::Buffer::new().format(value)),
            Value::Float(value) => self.float(value),
            Value::Quantity(quantity) => self.float(quantity.amount()),
            Value::Str(text) => write_string(self.out, text),
            Value::List(items) => {
                let style = self.style;
                let depth = depth.deeper()?;
                let start = self.open('[');
                for item in items.iter().filter(|item| style.shows(**item)) {
                    self.separate(start)?;
                    self.value(*item, depth)?;
                }
                self.close(']', start)?;
            }
            Value::Dict(dict) => {
                let style = self.style;
                let depth = depth.deeper()?;
                let start = self.open('{');
                for entry in style.ordered(dict).iter().filter(|entry| style.shows_entry(entry)) {
                    self.separate(start)?;
                    write_string(self.out, entry.key);
                    self.out.push(':');
                    if self.spaced {
                        self.out.push(' ');
                    }
                    match entry.value {
                        Value::Str(text) => write_string(self.out, text),
                        other => self.value(other, depth)?,
                    }
                }
                self.close('}', start)?;
            }
        }
        Ok(())
    }

    /// Returns where the first member would begin.
    fn open(&mut self, bracket: char) -> usize {
        self.out.push(bracket);
        self.margin += 1;
        self.out.len()
    }

    #[inline(always)]
    fn separate(&mut self, start: usize) -> Result<()> {
        if checked_length(self.out.len() as u128)? > start {
            self.out.push(',');
            if self.spaced && self.style.indent == 0 {
                self.out.push(' ');
            }
        }
        self.break_line()
    }

    #[inline(always)]
    fn close(&mut self, bracket: char, start: usize) -> Result<()> {
        self.margin -= 1;
        if self.out.len() > start {
            self.break_line()?;
        }
        self.out.push(bracket);
        Ok(())
    }

    #[inline(always)]
    fn break_line(&mut self) -> Result<()> {
        if self.spaced && self.style.indent > 0 { self.indent() } else { Ok(()) }
    }

    fn indent(&mut self) -> Result<()> {
        let spaces = checked_length(self.margin as u128 * self.style.indent as u128)?;
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(' ', spaces));
        Ok(())
    }

    fn float(&mut self, value: f64) {
        if value.is_finite() {
            self.out.push_str(zmij::Buffer::new().format_finite(value))
        } else {
            self.out.push_str("null")
        }
    }
}
