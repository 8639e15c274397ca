//! Go's `fmt`: this file reads the format, and `verbs` prints each operand.
//!
//! `%p` is a wrong verb for every value, as no address could match Go's.

mod operand;
mod verbs;

pub use self::operand::{Operand, Shape};
use self::verbs::{Flags, Printer};
use crate::Value;

/// Go takes a larger width or precision for a mistake.
const MAX_WIDTH: usize = 1_000_000;

/// What [`sprintf`] made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Formatted {
    /// The text, which need not be UTF-8.
    pub text: Vec<u8>,
    /// Whether the text holds a complaint, such as `%!d(string=a)`.
    pub complains: bool,
}

/// `fmt.Sprint` of one value, which is `%v`.
pub fn sprint<'a>(value: impl Operand<'a>) -> Vec<u8> {
    let mut printer = Printer::default();
    printer.operand(value, 'v');
    printer.out
}

/// `fmt.Sprintf`.
pub fn sprintf(format: &str, operands: &[Value]) -> Formatted {
    sprintf_any(format, &operands.iter().collect::<Vec<_>>())
}

/// `fmt.Sprintf` of any kind of operand.
pub fn sprintf_any<'a>(format: &str, operands: &[impl Operand<'a>]) -> Formatted {
    let printer = Printer { out: Vec::with_capacity(format.len() + 64), ..Printer::default() };
    let mut reader =
        Reader { rest: format, operands, next: 0, indexed: false, bad_index: false, printer };
    while let Some((text, directive)) = reader.rest.split_once('%') {
        reader.printer.write(text);
        reader.rest = directive;
        reader.directive();
    }
    reader.finish()
}

struct Reader<'a, T> {
    rest: &'a str,
    operands: &'a [T],
    next: usize,
    /// Whether a directive has named an operand, as `%[2]d` does.
    indexed: bool,
    bad_index: bool,
    printer: Printer,
}

impl<'a, T: Operand<'a>> Reader<'_, T> {
    fn directive(&mut self) {
        self.bad_index = false;
        self.flags();
        let after_index = self.width();
        if !self.precision(after_index) {
            self.index();
        }
        let mut chars = self.rest.chars();
        let Some(verb) = chars.next() else { return self.printer.complain(None, "NOVERB") };
        self.rest = chars.as_str();
        match self.operands.get(self.next) {
            _ if verb == '%' => self.printer.write("%"),
            _ if self.bad_index => self.printer.complain(Some(verb), "BADINDEX"),
            None => self.printer.complain(Some(verb), "MISSING"),
            Some(&operand) => {
                if matches!(verb, 'v' | 'w') {
                    let flags = &mut self.printer.flags;
                    (flags.go_syntax, flags.field_names) = (flags.sharp, flags.plus);
                    (flags.sharp, flags.plus) = (false, false);
                }
                self.printer.operand(operand, verb);
                self.next += 1;
            }
        }
    }

    fn flags(&mut self) {
        let mut flags = Flags::default();
        loop {
            match self.rest.as_bytes().first() {
                Some(b'#') => flags.sharp = true,
                Some(b'0') => flags.zero = true,
                Some(b'+') => flags.plus = true,
                Some(b'-') => flags.minus = true,
                Some(b' ') => flags.space = true,
                _ => break,
            }
            self.rest = &self.rest[1..];
        }
        self.printer.flags = flags;
    }

    /// Returns whether an index is the last thing read.
    fn width(&mut self) -> bool {
        let after_index = self.index();
        if !self.take('*') {
            self.printer.flags.width = self.number();
            self.bad_index |= after_index && self.printer.flags.width.is_some();
            return after_index;
        }
        match self.number_operand() {
            Some(width) => {
                self.printer.flags.width = Some(width.unsigned_abs() as usize);
                self.printer.flags.minus |= width < 0;
            }
            None => self.printer.complain(None, "BADWIDTH"),
        }
        false
    }

    /// Returns whether an index is the last thing read.
    fn precision(&mut self, after_index: bool) -> bool {
        if self.rest.len() < 2 || !self.take('.') {
            return after_index;
        }
        self.bad_index |= after_index;
        let after_index = self.index();
        if !self.take('*') {
            self.printer.flags.precision = self.number().or(Some(0));
            return after_index;
        }
        self.printer.flags.precision = self.number_operand().and_then(|n| n.try_into().ok());
        if self.printer.flags.precision.is_none() {
            self.printer.complain(None, "BADPREC");
        }
        false
    }

    /// Reads `[n]`, and returns whether it was there and well formed.
    fn index(&mut self) -> bool {
        if !self.take('[') {
            return false;
        }
        self.indexed = true;
        let Some((inside, rest)) = self.rest.split_once(']').filter(|_| self.rest.len() > 1) else {
            self.bad_index = true;
            return false;
        };
        self.rest = rest;
        let number = leading_number(inside).filter(|(_, rest)| rest.is_empty());
        match number {
            Some((number, _)) if (1..=self.operands.len()).contains(&number) => {
                self.next = number - 1;
            }
            _ => self.bad_index = true,
        }
        number.is_some()
    }

    fn number(&mut self) -> Option<usize> {
        if !self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        // A number that is too large swallows the rest of the format.
        let (number, rest) = leading_number(self.rest).unzip();
        self.rest = rest.unwrap_or_default();
        number
    }

    fn number_operand(&mut self) -> Option<i64> {
        let operand = self.operands.get(self.next)?;
        self.next += 1;
        match operand.shape() {
            Shape::Int(number) if number.unsigned_abs() <= MAX_WIDTH as u128 => Some(number as i64),
            _ => None,
        }
    }

    fn take(&mut self, wanted: char) -> bool {
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn finish(mut self) -> Formatted {
        self.printer.write(self.rest);
        if !self.indexed && self.next < self.operands.len() {
            self.printer.flags = Flags::default();
            self.printer.complains = true;
            for (index, operand) in self.operands[self.next..].iter().enumerate() {
                self.printer.write(if index == 0 { "%!(EXTRA " } else { ", " });
                self.printer.typed(*operand);
            }
            self.printer.write(")");
        }
        Formatted { text: self.printer.out, complains: self.printer.complains }
    }
}

fn leading_number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    // Go checks the size before it adds the last digit.
    digits.parse().ok().filter(|number| number / 10 <= MAX_WIDTH).map(|number| (number, rest))
}

#[cfg(test)]
mod tests;
