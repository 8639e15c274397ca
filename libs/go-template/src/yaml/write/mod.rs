//! `yaml.Marshal` of `yaml.v3`, byte for byte: its text is often hashed, or kept in a ConfigMap.

mod order;
mod text;

use crate::{List, ListKind, Result, Value, fail};

use crate::yaml::MAX_DEPTH;

const INDENT: usize = 4;

/// A longer key is written after `? `.
const MAX_SIMPLE_KEY_BYTES: usize = 128;

/// Writes one document.
pub fn write(value: &Value) -> Result<String> {
    let mut writer = Writer { out: String::new(), depth: 0 };
    writer.node(value, Place::Root)?;
    writer.new_line(0);
    Ok(writer.out)
}

/// What a node follows, with that parent's indent.
#[derive(Clone, Copy)]
enum Place {
    Root,
    Item(usize),
    Value(usize),
    /// After the `?` or the `:` of a long key.
    Explicit(usize),
}

struct Writer {
    out: String,
    depth: usize,
}

impl Place {
    fn indent(self) -> usize {
        match self {
            Self::Root => 0,
            Self::Item(outer) => outer + 2,
            Self::Value(outer) | Self::Explicit(outer) => (outer / INDENT + 1) * INDENT,
        }
    }
}

impl Writer {
    fn new_line(&mut self, indent: usize) {
        if !self.out.is_empty() && !self.out.ends_with('\n') {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
    }

    fn node(&mut self, value: &Value, place: Place) -> Result<()> {
        if self.depth == MAX_DEPTH {
            fail!("the value holds itself, or is nested more than {MAX_DEPTH} deep");
        }
        self.depth += 1;
        match (value, self.members(value)) {
            (Value::Bytes(bytes), _) => {
                self.node(&List::of(ListKind::Any, bytes.iter().copied().map(Value::Byte)), place)?;
            }
            (Value::List(list), _) if value.is_true() => {
                for (index, item) in list.items().iter().enumerate() {
                    self.begin_member(index, place);
                    self.out.push('-');
                    self.node(item, Place::Item(place.indent()))?;
                }
            }
            (_, members) if !members.is_empty() => {
                for (index, (key, member)) in members.into_iter().enumerate() {
                    self.begin_member(index, place);
                    self.member(&key, &member, place.indent())?;
                }
            }
            _ => {
                let is_root = matches!(place, Place::Root);
                self.out.extend((!is_root).then_some(' '));
                self.scalar(value, if is_root { INDENT } else { place.indent() });
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn begin_member(&mut self, index: usize, place: Place) {
        match place {
            Place::Item(outer) | Place::Explicit(outer) if index == 0 => {
                self.out.extend(std::iter::repeat_n(' ', place.indent() - outer - 1));
            }
            _ => self.new_line(place.indent()),
        }
    }

    fn member(&mut self, key: &Value, value: &Value, indent: usize) -> Result<()> {
        if key
            .as_bytes()
            .is_some_and(|key| key.len() > MAX_SIMPLE_KEY_BYTES || key.contains(&b'\n'))
        {
            self.out.push('?');
            self.node(key, Place::Explicit(indent))?;
            self.new_line(indent);
            self.out.push(':');
            return self.node(value, Place::Explicit(indent));
        }
        self.scalar(key, indent);
        self.out.push(':');
        self.node(value, Place::Value(indent))
    }

    fn members(&self, value: &Value) -> Vec<(Value, Value)> {
        match value {
            Value::Record(record) if record.class.marshal.is_none() => {
                let field = |(name, _, value): (&str, _, &Value)| {
                    (Value::text(name.to_lowercase()), value.clone())
                };
                record.fields().map(field).collect()
            }
            _ => order::sorted(value.pairs().unwrap_or_default()),
        }
    }

    fn scalar(&mut self, value: &Value, indent: usize) {
        let plain = match value.underlying() {
            Value::String(text) => return text::write(text, indent, &mut self.out),
            Value::Record(record) => match (record.class.marshal, &record.values[..]) {
                (Some(marshal), _) if record.class.name == "time.Time" => marshal(&record.values),
                // A struct that embeds a time is written by that time's method, as a string.
                (_, [Value::Record(inner)]) => format!(
                    "\"{}\"",
                    inner.class.marshal.map(|text| text(&inner.values)).unwrap_or_default()
                ),
                _ => return text::write(&value.sprint(), indent, &mut self.out),
            },
            Value::Missing | Value::Nil => "null".into(),
            Value::List(_) => "[]".into(),
            Value::Map(_) | Value::Pairs(_) => "{}".into(),
            Value::Float(number) if number.is_nan() => ".nan".into(),
            Value::Float(number) if number.is_infinite() => {
                if *number < 0.0 { "-.inf" } else { ".inf" }.into()
            }
            other => String::from_utf8_lossy(&other.sprint()).into(),
        };
        self.out += &plain;
    }
}
