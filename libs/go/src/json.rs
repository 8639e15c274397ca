//! Go's `encoding/json`.

use std::fmt::{self, Write};

use bulkhead_scan::json::write_escaped;
use bulkhead_scan::{Block, find};

use crate::{Value, strconv, strings};

/// A value holds NaN or an infinity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NotFinite;

impl fmt::Display for NotFinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON has no NaN and no infinity")
    }
}

impl std::error::Error for NotFinite {}

/// `json.Unmarshal` into an `any`: every number is a `float64`.
pub fn unmarshal(text: &[u8]) -> Result<Value, serde_json::Error> {
    serde_json::from_str(&strings::to_valid_utf8(text)).map(Value::with_floats)
}

/// `json.Marshal`, which escapes what is unsafe in HTML.
pub fn marshal(value: &Value) -> Result<String, NotFinite> {
    Encoder { out: String::new(), escape_html: true }.encode(value)
}

/// The same with no escapes but those that JSON requires, which is how the host writes JSON.
pub fn marshal_plain(value: &Value) -> Result<String, NotFinite> {
    Encoder { out: String::new(), escape_html: false }.encode(value)
}

/// Writes the scalars of JSON, for callers with values of their own.
#[derive(Debug)]
pub struct Encoder {
    /// The text so far.
    pub out: String,
    /// Whether to escape what is unsafe in HTML.
    pub escape_html: bool,
}

impl Encoder {
    fn encode(mut self, value: &Value) -> Result<String, NotFinite> {
        self.value(value)?;
        Ok(self.out)
    }

    fn value(&mut self, value: &Value) -> Result<(), NotFinite> {
        match value {
            Value::Nil => self.out.push_str("null"),
            Value::Bool(truth) => self.out.push_str(strconv::format_bool(*truth)),
            Value::Int(number) => self.out.push_str(itoa::Buffer::new().format(*number)),
            Value::Float(number) => self.float(*number)?,
            Value::String(text) => self.string(text),
            Value::List(items) => {
                self.out.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.out.extend((index > 0).then_some(','));
                    self.value(item)?;
                }
                self.out.push(']');
            }
            Value::Map(members) => {
                self.out.push('{');
                for (index, (key, member)) in members.iter().enumerate() {
                    self.out.extend((index > 0).then_some(','));
                    self.string(key.as_bytes());
                    self.out.push(':');
                    self.value(member)?;
                }
                self.out.push('}');
            }
        }
        Ok(())
    }

    /// Writes a `float64`.
    pub fn float(&mut self, number: f64) -> Result<(), NotFinite> {
        if !number.is_finite() {
            return Err(NotFinite);
        }
        // Go writes numbers as JavaScript does, but keeps the sign of zero.
        self.out.extend((number == 0.0 && number.is_sign_negative()).then_some('-'));
        self.out.push_str(ryu_js::Buffer::new().format_finite(number));
        Ok(())
    }

    /// Writes a string.
    pub fn string(&mut self, text: &[u8]) {
        self.out.push('"');
        match bulkhead_scan::as_str(text) {
            Some(text) => self.escaped(text),
            None => {
                let replacement = if self.escape_html { "\\ufffd" } else { "\u{fffd}" };
                for chunk in text.utf8_chunks() {
                    self.escaped(chunk.valid());
                    self.out.extend(chunk.invalid().iter().map(|_| replacement));
                }
            }
        }
        self.out.push('"');
    }

    #[inline(always)]
    fn escaped(&mut self, text: &str) {
        if self.escape_html && find(text.as_bytes(), 0, may_be_unsafe_in_html).is_some() {
            self.escaped_for_html(text)
        } else {
            write_escaped(&mut self.out, text)
        }
    }

    #[inline(never)]
    fn escaped_for_html(&mut self, text: &str) {
        const UNSAFE: [char; 5] = ['<', '>', '&', '\u{2028}', '\u{2029}'];
        for piece in text.split_inclusive(UNSAFE) {
            let (safe, last) = piece.split_at(piece.trim_end_matches(UNSAFE).len());
            write_escaped(&mut self.out, safe);
            last.chars().for_each(|c| _ = write!(self.out, "\\u{:04x}", u32::from(c)));
        }
    }
}

/// The two line separators begin with the last of these bytes.
#[inline(always)]
fn may_be_unsafe_in_html(block: Block) -> u32 {
    block.equal(b'<') | block.equal(b'>') | block.equal(b'&') | block.equal(0xe2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn again(text: &str) -> String {
        marshal(&unmarshal(text.as_bytes()).unwrap()).unwrap()
    }

    #[test]
    fn keys_are_sorted_and_the_last_of_two_wins() {
        assert_eq!(again(r#"{"b": 1, "a": [true, null], "b": 2}"#), r#"{"a":[true,null],"b":2}"#);
    }

    #[test]
    fn only_very_large_and_very_small_numbers_get_an_exponent() {
        assert_eq!(again("[1e20,1e21,1e-6,1e-7,-0,2.50]"), {
            "[100000000000000000000,1e+21,0.000001,1e-7,-0,2.5]"
        });
        assert_eq!(marshal(&Value::Float(f64::NAN)), Err(NotFinite));
    }

    #[test]
    fn each_unsafe_character_is_escaped_by_itself() {
        for unsafe_in_html in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
            let escaped = format!(r#""a\u{:04x}""#, u32::from(unsafe_in_html));
            assert_eq!(again(&format!(r#""a{unsafe_in_html}""#)), escaped);
        }
        assert_eq!(again(r#""€""#), r#""€""#);
    }

    #[test]
    fn html_is_escaped_on_request() {
        let value = Value::String(b"<a&\"\n\x01\xff".to_vec());
        assert_eq!(marshal(&value).unwrap(), r#""\u003ca\u0026\"\n\u0001\ufffd""#);
        assert_eq!(marshal_plain(&value).unwrap(), "\"<a&\\\"\\n\\u0001\u{fffd}\"");
    }
}
