//! JSON.

use crate::value::{Depth, Error, Result, Str, Value, checked_length, growth};
use bulkhead_scan::json::write_string;
use serde::de::DeserializeSeed;

use crate::formats::Style;
use crate::formats::decode::{Decoder, Keep};

/// The value of a JSON text that is nested less than 128 deep. Strings with no escapes are borrowed.
pub fn read(text: &str) -> Result<Value<'_>> {
    decode(text, Str::Borrowed)
}

/// The same, with strings of its own.
pub(crate) fn read_copy<'a>(text: &str) -> Result<Value<'a>> {
    decode(text, Str::copy)
}

fn decode<'de, 'a>(text: &'de str, keep: Keep<'de, 'a>) -> Result<Value<'a>> {
    let mut from = serde_json::Deserializer::from_str(text);
    let value = Decoder::new(keep).deserialize(&mut from);
    value.and_then(|value| from.end().map(|()| value)).map_err(|e| Error::new(e.to_string()))
}

/// Appends what `json.encode` gives.
pub fn write(value: &Value, style: &Style, out: &mut String) -> Result<()> {
    Writer { style, out, spaced: true, margin: 0 }.value(value, Depth::default())
}

/// Appends JSON with no white space.
pub fn write_compact(value: &Value, style: &Style, out: &mut String) -> Result<()> {
    Writer { style, out, spaced: false, margin: 0 }.value(value, Depth::default())
}

struct Writer<'w> {
    style: &'w Style,
    out: &'w mut String,
    spaced: bool,
    margin: usize,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: Depth) -> Result<()> {
        match value {
            Value::Undefined | Value::None | Value::Function(_) => self.out.push_str("null"),
            Value::Bool(value) => self.out.push_str(if *value { "true" } else { "false" }),
            Value::Int(value) => self.out.push_str(itoa::Buffer::new().format(*value)),
            Value::Float(value) => self.float(*value),
            Value::Quantity(quantity) => self.float(quantity.amount()),
            Value::Str(text) => self.string(text)?,
            Value::List(items) => {
                let style = self.style;
                let depth = depth.deeper()?;
                let start = self.open('[');
                for item in items.items().iter().filter(|item| style.shows(item)) {
                    self.separate(start)?;
                    self.value(item, depth)?;
                }
                self.close(']', start)?;
            }
            Value::Dict(dict) => {
                let style = self.style;
                let depth = depth.deeper()?;
                let start = self.open('{');
                let dict = style.ordered(dict);
                for entry in dict.entries().iter().filter(|entry| style.shows_entry(entry)) {
                    self.separate(start)?;
                    write_string(self.out, &entry.key);
                    self.out.push(':');
                    if self.spaced {
                        self.out.push(' ');
                    }
                    match &entry.value {
                        Value::Str(text) => self.string(text)?,
                        other => self.value(other, depth)?,
                    }
                }
                self.close('}', start)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self, text: &str) -> Result<()> {
        growth::reserve_text(self.out, text.len())?;
        write_string(self.out, text);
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
        growth::reserve_text(self.out, 0)?;
        if self.out.len() > start {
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
        growth::reserve_text(self.out, spaces)?;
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
