//! Splits text into tokens.
//!
//! There are no tokens for indentation. It matters in some brackets and not in others, so each
//! token carries its line's indent, and the parser decides.

use crate::source::Span;

use crate::syntax::ast::{BinaryOp, CompareOp};
use crate::syntax::token::{Indent, Kind, Token};
use crate::syntax::{Result, error};

/// The tokens of `text`, whose first byte has the offset `base`. The last one is [`Kind::End`].
pub fn tokenize(text: &str, base: u32) -> Result<Vec<Token>> {
    let mut lexer = Lexer { text, base, at: 0, indent: Indent::default() };
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 16);
    loop {
        lexer.skip_blanks()?;
        let start = lexer.at;
        let kind = lexer.token()?;
        let token = Token { kind, span: lexer.span_from(start), indent: lexer.indent };
        match tokens.last_mut() {
            Some(last) if (last.kind, kind) == (Kind::Newline, Kind::Newline) => {
                last.indent = token.indent;
            }
            _ => tokens.push(token),
        }
        if kind == Kind::End {
            return Ok(tokens);
        }
    }
}

struct Lexer<'a> {
    text: &'a str,
    base: u32,
    at: usize,
    indent: Indent,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn span_from(&self, start: usize) -> Span {
        Span { start: self.base + start as u32, end: self.base + self.at as u32 }
    }

    fn fail<T>(&self, start: usize, message: impl Into<String>) -> Result<T> {
        error(self.span_from(start), message)
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn skip_blanks(&mut self) -> Result<()> {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r' | b'\x0c', ..] | [b'\\'] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', ..] => {
                    return self.fail(self.at, "a '\\' must be the last thing on its line");
                }
                rest @ [b'#', ..] => self.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                _ => return Ok(()),
            }
        }
    }

    fn token(&mut self) -> Result<Kind> {
        use BinaryOp::*;
        let (kind, length) = match self.rest() {
            [] => (Kind::End, 0),
            [b'\n', ..] => return Ok(self.newline()),
            [b'"' | b'\'', ..] | [b'r' | b'R', b'"' | b'\'', ..] => return self.string(),
            [b'0'..=b'9', ..] => return Ok(self.number()),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., ..] => return self.word(),
            [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
            [b'-', b'>', ..] => (Kind::Arrow, 2),
            [b'*', b'*', ..] => (Kind::Operator(Power), 2),
            [b'/', b'/', ..] => (Kind::Operator(FloorDivide), 2),
            [b'<', b'<', ..] => (Kind::Operator(ShiftLeft), 2),
            [b'>', b'>', ..] => (Kind::Operator(ShiftRight), 2),
            [b'=', b'=', ..] => (Kind::Compare(CompareOp::Equal), 2),
            [b'!', b'=', ..] => (Kind::Compare(CompareOp::NotEqual), 2),
            [b'<', b'=', ..] => (Kind::Compare(CompareOp::LessOrEqual), 2),
            [b'>', b'=', ..] => (Kind::Compare(CompareOp::GreaterOrEqual), 2),
            [b'<', ..] => (Kind::Compare(CompareOp::Less), 1),
            [b'>', ..] => (Kind::Compare(CompareOp::Greater), 1),
            [b'+', ..] => (Kind::Operator(Add), 1),
            [b'-', ..] => (Kind::Operator(Subtract), 1),
            [b'*', ..] => (Kind::Operator(Multiply), 1),
            [b'/', ..] => (Kind::Operator(Divide), 1),
            [b'%', ..] => (Kind::Operator(Remainder), 1),
            [b'&', ..] => (Kind::Operator(BitAnd), 1),
            [b'^', ..] => (Kind::Operator(BitXor), 1),
            [b'|', ..] => (Kind::Operator(BitOr), 1),
            [mark, ..] if b"()[]{},:.?@~=".contains(mark) => (Kind::Mark(*mark), 1),
            [b';', ..] => return self.fail(self.at, "KCL has no ';': start a new line"),
            [b'!', ..] => return self.fail(self.at, "KCL has no '!': write 'not'"),
            _ => return self.stray(),
        };
        self.at += length;
        if let (Kind::Operator(op), [b'=', ..]) = (kind, self.rest()) {
            self.at += 1;
            return Ok(Kind::Update(op));
        }
        Ok(kind)
    }

    fn stray<T>(&self) -> Result<T> {
        let stray = self.text[self.at..].chars().next().unwrap_or_default();
        self.fail(self.at, format!("the character {stray:?} can be only in a string or a comment"))
    }

    fn newline(&mut self) -> Kind {
        self.at += 1;
        self.indent = Indent::default();
        loop {
            let count = match self.rest() {
                [b' ', ..] => &mut self.indent.spaces,
                [b'\t', ..] => &mut self.indent.tabs,
                _ => return Kind::Newline,
            };
            *count = count.saturating_add(1);
            self.at += 1;
        }
    }

    fn word(&mut self) -> Result<Kind> {
        let start = self.at;
        self.at += usize::from(self.rest()[0] == b'$');
        let name_start = self.at;
        loop {
            self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            match self.text[self.at..].chars().next() {
                Some(letter) if letter.is_alphanumeric() => self.at += letter.len_utf8(),
                _ if self.at > name_start => return Ok(Kind::Word),
                _ => {
                    self.at = start;
                    return self.stray();
                }
            }
        }
    }

    fn number(&mut self) -> Kind {
        let digit = |byte: u8| byte.is_ascii_digit() || byte == b'_';
        if !matches!(self.rest(), [b'0', b'x' | b'o' | b'b', ..]) {
            self.skip_while(digit);
            // `1.a` is a member of 1, and `1.` is a float.
            if let [b'.', next @ ..] = self.rest()
                && !matches!(next, [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.', ..])
            {
                self.at += 1;
                self.skip_while(digit);
            }
            if matches!(self.rest(), [b'e' | b'E', b'+' | b'-', ..]) {
                self.at += 2;
            }
        }
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        Kind::Number
    }

    fn string(&mut self) -> Result<Kind> {
        let start = self.at;
        self.at += usize::from(self.rest()[0].is_ascii_alphabetic());
        let quote = self.rest()[0];
        let is_long = self.rest().starts_with(&[quote; 3]);
        let closer = &[quote; 3][..if is_long { 3 } else { 1 }];
        let line_end = if is_long { quote } else { b'\n' };
        self.at += closer.len();
        while let Some(found) = memchr::memchr3(quote, b'\\', line_end, self.rest()) {
            self.at += found;
            match self.rest() {
                rest if rest.starts_with(closer) => {
                    self.at += closer.len();
                    return Ok(Kind::Str);
                }
                [b'\n', ..] => break,
                [b'\\', next, ..] if is_long || *next != b'\n' => self.at += 2,
                _ => self.at += 1,
            }
        }
        let advice = if is_long { "" } else { " on its line; for several lines, use three quotes" };
        self.fail(start, format!("this string is not closed{advice}"))
    }
}
