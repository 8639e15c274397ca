//! Writes values as `json.Marshal` does.

use base64::prelude::{BASE64_STANDARD, Engine};
use bulkhead_go::json::Encoder;

use crate::{Form, Record, Result, Value, fail};

/// Deeper than this, a map is taken to hold itself.
const MAX_DEPTH: usize = 300;

/// How to write JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// With no escapes but those that JSON requires.
    Plain,
    /// With escapes for what is unsafe in HTML.
    Escaped,
    /// The same, with a line for each member.
    Indented,
}

/// Writes a value.
pub fn write(value: &Value, style: Style) -> Result<String> {
    let encoder = Encoder { out: String::with_capacity(1024), escape_html: style != Style::Plain };
    let mut writer =
        Writer { encoder, indents: style == Style::Indented, depth: 0, is_empty: true };
    writer.value(value)?;
    Ok(writer.encoder.out)
}

struct Writer {
    encoder: Encoder,
    indents: bool,
    depth: usize,
    /// Whether the open list or object has no part yet.
    is_empty: bool,
}

impl Writer {
    fn put(&mut self, text: &str) {
        self.encoder.out.push_str(text);
    }

    fn value(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::String(text) => self.encoder.string(text),
            Value::Map(map) if !map.is_nil() => self.group(['{', '}'], |writer| {
                map.try_for_each(|key, value| writer.member(key, value))
            })?,
            Value::List(list) if !list.is_nil() => self.group(['[', ']'], |writer| {
                list.items().iter().try_for_each(|item| {
                    writer.begin_part();
                    writer.value(item)
                })
            })?,
            Value::Missing | Value::Nil | Value::Map(_) | Value::List(_) => self.put("null"),
            Value::Bool(truth) => self.put(if *truth { "true" } else { "false" }),
            Value::Int(number) | Value::Int64(number) => {
                self.put(itoa::Buffer::new().format(*number))
            }
            Value::Uint64(number) => self.put(itoa::Buffer::new().format(*number)),
            Value::Byte(number) => self.put(itoa::Buffer::new().format(*number)),
            Value::Float(number) => self.encoder.float(*number)?,
            Value::Bytes(bytes) => self.encoder.string(BASE64_STANDARD.encode(&**bytes).as_bytes()),
            Value::Pairs(_) => fail!("JSON has no maps with keys that are not strings"),
            Value::Record(record) => match (record.class.marshal, record.class.form) {
                (Some(marshal), _) => match marshal(&record.values).as_str() {
                    "" => self.put("null"),
                    text => self.encoder.string(text.as_bytes()),
                },
                (None, Form::Scalar) => self.value(value.underlying())?,
                (None, Form::Opaque) => fail!("JSON has no {}", record.class.name),
                (None, Form::Struct(_)) => {
                    self.group(['{', '}'], |writer| writer.fields(record))?
                }
            },
        }
        Ok(())
    }

    fn fields(&mut self, record: &Record) -> Result<()> {
        record.fields().try_for_each(|(_, name, value)| match name.strip_suffix(",omitempty") {
            Some(_) if !value.is_true() => Ok(()),
            bare => self.member(bare.unwrap_or(name).as_bytes(), value),
        })
    }

    #[inline]
    fn member(&mut self, key: &[u8], value: &Value) -> Result<()> {
        self.begin_part();
        self.encoder.string(key);
        self.encoder.out.push(':');
        self.encoder.out.extend(self.indents.then_some(' '));
        self.value(value)
    }

    #[inline(always)]
    fn begin_part(&mut self) {
        if !std::mem::take(&mut self.is_empty) {
            self.encoder.out.push(',');
        }
        self.new_line();
    }

    fn group(
        &mut self,
        [open, close]: [char; 2],
        write_parts: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.depth == MAX_DEPTH {
            fail!("the value holds itself, or is nested more than {MAX_DEPTH} deep");
        }
        self.encoder.out.push(open);
        self.depth += 1;
        self.is_empty = true;
        write_parts(self)?;
        self.depth -= 1;
        if !std::mem::take(&mut self.is_empty) {
            self.new_line();
        }
        self.encoder.out.push(close);
        Ok(())
    }

    #[inline(always)]
    fn new_line(&mut self) {
        if self.indents {
            self.indent();
        }
    }

    fn indent(&mut self) {
        self.put("\n");
        self.put(&"  ".repeat(self.depth));
    }
}
