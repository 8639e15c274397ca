//! Prints one operand by one verb.

use std::iter;

use super::{Operand, Shape};
use crate::strconv::{self, FloatFormat};
use crate::{Value, strings};

/// What stands between the `%` and the verb.
#[derive(Debug, Clone, Copy, Default)]
pub struct Flags {
    pub sharp: bool,
    pub zero: bool,
    pub plus: bool,
    pub minus: bool,
    pub space: bool,
    /// `%#v`.
    pub go_syntax: bool,
    /// `%+v`.
    pub field_names: bool,
    pub width: Option<usize>,
    pub precision: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Printer {
    pub out: Vec<u8>,
    pub flags: Flags,
    pub complains: bool,
}

impl Printer {
    pub fn write(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    pub fn complain(&mut self, verb: Option<char>, about: &str) {
        self.complains = true;
        self.write(&format!("%!{}({about})", String::from_iter(verb)));
    }

    /// `type=value`, as complaints show an operand.
    pub fn typed<'a>(&mut self, value: impl Operand<'a>) {
        self.write(value.type_name());
        if !value.is_nil() {
            self.write("=");
            self.value(value, 'v');
        }
    }

    pub fn operand<'a>(&mut self, value: impl Operand<'a>, verb: char) {
        match (value.is_nil(), verb) {
            (true, 'v' | 'T') => self.pad(b"<nil>"),
            (_, 'T') => self.string(value.type_name().as_bytes(), 's'),
            (true, _) | (_, 'p' | 'w') => self.wrong_verb(value, verb),
            _ => self.value(value, verb),
        }
    }

    fn wrong_verb<'a>(&mut self, value: impl Operand<'a>, verb: char) {
        self.complains = true;
        self.write(&format!("%!{verb}("));
        self.typed(value);
        self.write(")");
    }

    fn value<'a>(&mut self, value: impl Operand<'a>, verb: char) {
        if let Some(converted) = value.converted(verb) {
            return self.value(&converted, verb);
        }
        let Flags { go_syntax, field_names, .. } = self.flags;
        let takes_text = matches!(verb, 'v' | 's' | 'q' | 'x' | 'X');
        if let Some(text) = value.string().filter(|_| takes_text && !go_syntax) {
            return self.string(&text, verb);
        }
        let name = value.type_name();
        match (value.shape(), verb) {
            (Shape::String(text), _) if takes_text => self.string(text, verb),
            (Shape::Bytes(text), 's' | 'q' | 'x' | 'X') => self.string(text, verb),
            (Shape::Nil, _) => self.write(if go_syntax { "interface {}(nil)" } else { "<nil>" }),
            (Shape::Bool(truth), 'v' | 't') => self.pad(strconv::format_bool(truth).as_bytes()),
            (Shape::Int(number), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X') => {
                self.integer(number, verb);
            }
            (Shape::Int(number), 'c' | 'q' | 'U') => self.character(number as i64, verb),
            (Shape::Float(number), 'v' | 'b' | 'e'..='g' | 'E'..='G' | 'x' | 'X') => {
                self.float(number, verb);
            }
            (Shape::Bytes(bytes), _) => self.group(name, ["[", "]"], bytes, |printer, byte| {
                printer.value(&Value::Int((*byte).into()), verb);
            }),
            (Shape::List(items), _) => {
                self.group(name, ["[", "]"], items, |printer, item| printer.value(item, verb));
            }
            (Shape::Map(members), _) => {
                self.group(name, ["map[", "]"], members, |printer, (key, member)| {
                    printer.value(&key, verb);
                    printer.write(":");
                    printer.value(member, verb);
                });
            }
            (Shape::Struct(fields), _) => {
                self.group(name, ["{", "}"], fields, |printer, (name, field)| {
                    if go_syntax || field_names {
                        printer.write(name);
                        printer.write(":");
                    }
                    printer.value(field, verb);
                });
            }
            _ => self.wrong_verb(value, verb),
        }
    }

    fn group<T>(
        &mut self,
        type_name: &str,
        [open, close]: [&str; 2],
        parts: impl IntoIterator<Item = T>,
        print: impl Fn(&mut Self, T),
    ) {
        let [name, open, separator, close] =
            if self.flags.go_syntax { [type_name, "{", ", ", "}"] } else { ["", open, " ", close] };
        self.write(name);
        self.write(open);
        for (index, part) in parts.into_iter().enumerate() {
            self.write(if index > 0 { separator } else { "" });
            print(self, part);
        }
        self.write(close);
    }

    fn pad(&mut self, text: &[u8]) {
        self.pad_with(if self.pads_with_zeros() { b'0' } else { b' ' }, text);
    }

    fn pads_with_zeros(&self) -> bool {
        self.flags.zero && !self.flags.minus
    }

    fn pad_with(&mut self, filler: u8, text: &[u8]) {
        let Some(width) = self.flags.width else { return self.out.extend_from_slice(text) };
        let missing = width.saturating_sub(strings::runes(text).count());
        let (before, after) = if self.flags.minus { (0, missing) } else { (missing, 0) };
        self.out.extend(iter::repeat_n(filler, before));
        self.out.extend_from_slice(text);
        self.out.extend(iter::repeat_n(filler, after));
    }

    fn sign(&self, negative: bool) -> &'static str {
        match self.flags {
            _ if negative => "-",
            Flags { plus: true, .. } => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    fn string(&mut self, text: &[u8], verb: char) {
        if matches!(verb, 'x' | 'X') {
            return self.hex_string(text, verb);
        }
        let text = self.flags.precision.map_or(text, |precision| {
            &text[..strings::runes(text).take(precision).map(|(_, bytes)| bytes.len()).sum()]
        });
        if verb == 's' || verb == 'v' && !self.flags.go_syntax {
            self.pad(text);
        } else if self.flags.sharp && strconv::can_backquote(text) {
            self.pad(&[b"`", text, b"`"].concat());
        } else {
            self.pad(strconv::quote(text, '"', self.flags.plus).as_bytes());
        }
    }

    fn hex_string(&mut self, text: &[u8], verb: char) {
        let Flags { sharp, space, precision, .. } = self.flags;
        let mut hex = String::new();
        for (index, byte) in text.iter().take(precision.unwrap_or(usize::MAX)).enumerate() {
            hex.extend((space && index > 0).then_some(" "));
            hex.extend((sharp && (space || index == 0)).then_some("0x"));
            hex += &format!("{byte:02x}");
        }
        self.pad(in_case_of(verb, hex).as_bytes());
    }

    fn integer(&mut self, number: i128, verb: char) {
        let Flags { sharp, width, precision, .. } = self.flags;
        if precision == Some(0) && number == 0 {
            return self.pad_with(b' ', b"");
        }
        let sign = self.sign(number < 0);
        let magnitude = number.unsigned_abs();
        let digits = match verb {
            'b' => format!("{magnitude:b}"),
            'o' | 'O' => format!("{magnitude:o}"),
            'x' | 'X' => format!("{magnitude:x}"),
            _ => magnitude.to_string(),
        };
        let filled = width.filter(|_| self.pads_with_zeros());
        let least = precision.unwrap_or(filled.unwrap_or(0).saturating_sub(sign.len()));
        let digits = zero_filled(&digits, least);
        let prefix = match verb {
            'b' if sharp => "0b",
            'x' | 'X' if sharp => "0x",
            'o' | 'O' if sharp && !digits.starts_with('0') => "0",
            _ => "",
        };
        let text = in_case_of(verb, [prefix, &digits].concat());
        self.pad_with(b' ', [sign, if verb == 'O' { "0o" } else { "" }, &text].concat().as_bytes());
    }

    fn character(&mut self, number: i64, verb: char) {
        let valid = u32::try_from(number).ok().and_then(char::from_u32);
        let text = valid.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        match verb {
            'c' => self.pad(text.as_bytes()),
            'q' => self.pad(strconv::quote(text.as_bytes(), '\'', self.flags.plus).as_bytes()),
            _ => {
                let least = self.flags.precision.unwrap_or(0).max(4);
                let mut code = format!("U+{}", zero_filled(&format!("{number:X}"), least));
                if self.flags.sharp && valid.is_some_and(strings::is_print) {
                    code += &format!(" '{text}'");
                }
                self.pad_with(b' ', code.as_bytes());
            }
        }
    }

    fn float(&mut self, number: f64, verb: char) {
        let Flags { sharp, space, plus, width, precision, .. } = self.flags;
        let (format, precision) = match verb {
            'b' => (FloatFormat::Binary, precision),
            'e' | 'E' => (FloatFormat::Exponent, precision.or(Some(6))),
            'f' | 'F' => (FloatFormat::Fixed, precision.or(Some(6))),
            'x' | 'X' => (FloatFormat::Hex, precision),
            _ => (FloatFormat::General, precision),
        };
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        if number.is_nan() {
            return self.pad_with(b' ', [sign, "NaN"].concat().as_bytes());
        }
        if number.is_infinite() {
            let sign = if number > 0.0 && (plus || !space) { "+" } else { sign };
            return self.pad_with(b' ', [sign, "Inf"].concat().as_bytes());
        }
        let mut digits = strconv::format_float(number.abs(), format, precision);
        if sharp && verb != 'b' {
            let significant = matches!(verb, 'v' | 'g' | 'G' | 'x').then(|| precision.unwrap_or(6));
            digits = with_point(&digits, significant.unwrap_or(0), format);
        }
        let filled = width.filter(|_| self.pads_with_zeros()).unwrap_or(0);
        let digits = zero_filled(&in_case_of(verb, digits), filled.saturating_sub(sign.len()));
        self.pad([sign, &digits].concat().as_bytes());
    }
}

fn in_case_of(verb: char, mut text: String) -> String {
    if verb.is_ascii_uppercase() {
        text.make_ascii_uppercase();
    }
    text
}

fn zero_filled(digits: &str, least: usize) -> String {
    "0".repeat(least.saturating_sub(digits.len())) + digits
}

/// What `#` does to a float: it forces a point, and keeps zeros up to so many digits.
fn with_point(text: &str, significant: usize, format: FloatFormat) -> String {
    let mark = if format == FloatFormat::Hex { 'p' } else { 'e' };
    let (digits, exponent) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let present = match digits {
        "0" => 1,
        _ => digits.trim_start_matches(['0', '.']).bytes().filter(|byte| *byte != b'.').count(),
    };
    let point = if digits.contains('.') { "" } else { "." };
    [digits, point, &"0".repeat(significant.saturating_sub(present)), exponent].concat()
}
