//! Values as `str` writes them.

use std::fmt::Write;

use crate::value::{Depth, Result, Value, growth};

impl Value<'_> {
    /// Appends what `str(self)` gives.
    pub fn write_text(&self, out: &mut String) -> Result<()> {
        self.write_nested(out, Depth::default())
    }

    /// What `str(self)` gives.
    pub fn to_text(&self) -> Result<String> {
        let mut out = String::new();
        self.write_text(&mut out).map(|()| out)
    }

    fn write_nested(&self, out: &mut String, depth: Depth) -> Result<()> {
        match self {
            Self::Undefined => out.push_str("Undefined"),
            Self::None => out.push_str("None"),
            Self::Bool(value) => out.push_str(if *value { "True" } else { "False" }),
            Self::Int(value) => _ = write!(out, "{value}"),
            Self::Float(value) => {
                let whole = !value.is_finite() || value.fract() == 0.0;
                _ = write!(out, "{value}{}", if whole { ".0" } else { "" });
            }
            Self::Quantity(quantity) => _ = write!(out, "{}{}", quantity.count, quantity.unit),
            Self::Str(text) => return growth::push_str(out, text),
            Self::List(items) => {
                out.push('[');
                for (at, item) in items.items().iter().enumerate() {
                    out.push_str(if at > 0 { ", " } else { "" });
                    item.write_nested(out, depth.deeper()?)?;
                }
                out.push(']');
            }
            Self::Dict(dict) => {
                out.push('{');
                for (at, entry) in dict.entries().iter().enumerate() {
                    out.push_str(if at > 0 { ", " } else { "" });
                    write_quoted(&entry.key, out)?;
                    out.push_str(": ");
                    match &entry.value {
                        Self::Str(text) => write_quoted(text, out)?,
                        other => other.write_nested(out, depth.deeper()?)?,
                    }
                }
                out.push('}');
            }
            Self::Function(_) => out.push_str("function"),
        }
        growth::reserve_text(out, 0)
    }
}

/// Only a dict quotes its strings, and not so that they could be read back.
fn write_quoted(text: &str, out: &mut String) -> Result<()> {
    growth::reserve_text(out, text.len())?;
    match (text.contains('"'), text.contains('\'')) {
        (false, _) => out.extend(["'", text, "'"]),
        (true, false) => out.extend(["\"", text, "\""]),
        (true, true) => out.extend(["\"", &text.replace('"', "\\\""), "\""]),
    }
    Ok(())
}
