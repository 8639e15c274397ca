//! Splits a template into tokens.

use super::Delimiters;
use crate::{Error, Result};

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Open,
    Close,
    Space,
    /// A function or a keyword.
    Word,
    Field,
    Variable,
    Dot,
    Number,
    Character,
    String,
    /// `|`, `(`, `:=` and the like.
    Mark,
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: u32,
}

struct Lexer<'a> {
    source: &'a str,
    rest: &'a str,
    right: &'a str,
    tokens: Vec<Token<'a>>,
}

pub fn tokens<'a>(source: &'a str, delimiters: Delimiters<'a>) -> Result<Vec<Token<'a>>> {
    let or = |given: &'a str, default| if given.is_empty() { default } else { given };
    let left = or(delimiters.left, "{{");
    let mut lexer =
        Lexer { source, rest: source, right: or(delimiters.right, "}}"), tokens: Vec::new() };
    while let Some((text, inside)) = lexer.rest.split_once(left) {
        let trims = inside.strip_prefix('-').is_some_and(|rest| rest.starts_with(SPACE));
        lexer.text(if trims { text.trim_end_matches(SPACE) } else { text });
        let start = (source.len() - inside.len() - left.len()) as u32;
        lexer.rest = &inside[if trims { 2 } else { 0 }..];
        if lexer.rest.starts_with("/*") { lexer.comment(start)? } else { lexer.action(start)? }
    }
    lexer.text(lexer.rest);
    lexer.emit(Kind::End, 0);
    Ok(lexer.tokens)
}

fn is_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

impl<'a> Lexer<'a> {
    fn offset(&self) -> u32 {
        (self.source.len() - self.rest.len()) as u32
    }

    fn emit(&mut self, kind: Kind, length: usize) {
        let (text, rest) = self.rest.split_at(length);
        self.tokens.push(Token { kind, text, offset: self.offset() });
        self.rest = rest;
    }

    fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.emit(Kind::Text, text.len());
        }
    }

    /// What follows the right delimiter, if that comes next.
    fn after_close(&self) -> Option<&'a str> {
        let trimming =
            || self.rest.strip_prefix(SPACE)?.strip_prefix('-')?.strip_prefix(self.right);
        trimming()
            .map(|rest| rest.trim_start_matches(SPACE))
            .or_else(|| self.rest.strip_prefix(self.right))
    }

    fn comment(&mut self, start: u32) -> Result<()> {
        let refuse = |message| Error::new(message).at(start);
        self.rest = self.rest[2..].split_once("*/").ok_or_else(|| refuse("unclosed comment"))?.1;
        self.rest = self
            .after_close()
            .ok_or_else(|| refuse("the delimiter must follow the comment's */ at once"))?;
        Ok(())
    }

    fn action(&mut self, start: u32) -> Result<()> {
        self.tokens.push(Token { kind: Kind::Open, text: "", offset: start });
        loop {
            if let Some(rest) = self.after_close() {
                self.emit(Kind::Close, 0);
                self.rest = rest;
                return Ok(());
            }
            let Some(first) = self.rest.chars().next() else {
                return Err(Error::new(format!("unclosed action; add {}", self.right)).at(start));
            };
            let (kind, length) =
                self.token(first).map_err(|cause| Error::new(cause).at(self.offset()))?;
            self.emit(kind, length);
        }
    }

    fn token(&self, first: char) -> std::result::Result<(Kind, usize), String> {
        let after = &self.rest[first.len_utf8()..];
        Ok(match first {
            _ if SPACE.contains(&first) => (Kind::Space, 1),
            ':' if after.starts_with('=') => (Kind::Mark, 2),
            '"' => (Kind::String, self.quoted(b'"').ok_or("unterminated quoted string")?),
            '\'' => (Kind::Character, self.quoted(b'\'').ok_or("unterminated character")?),
            '`' => (Kind::String, after.find('`').ok_or("unterminated raw string")? + 2),
            '$' => (Kind::Variable, self.word(1)?),
            '.' if !after.starts_with(|c: char| c.is_ascii_digit()) => match self.word(1)? {
                1 => (Kind::Dot, 1),
                length => (Kind::Field, length),
            },
            '.' | '+' | '-' | '0'..='9' => (Kind::Number, self.number()?),
            _ if is_word(first) => (Kind::Word, self.word(0)?),
            _ => (Kind::Mark, first.len_utf8()),
        })
    }

    fn word(&self, skip: usize) -> std::result::Result<usize, String> {
        let rest = self.rest[skip..].trim_start_matches(is_word);
        match rest.chars().next() {
            Some(c) if !" \t\r\n.,|:()".contains(c) && !rest.starts_with(self.right) => {
                let advice = if c == '-' { "; read such a key with index" } else { "" };
                Err(format!("bad character {c:?} in a name{advice}"))
            }
            _ => Ok(self.rest.len() - rest.len()),
        }
    }

    fn quoted(&self, mark: u8) -> Option<usize> {
        let mut escaped = false;
        for (index, byte) in
            self.rest.bytes().enumerate().skip(1).take_while(|(_, byte)| *byte != b'\n')
        {
            if byte == mark && !escaped {
                return Some(index + 1);
            }
            escaped = byte == b'\\' && !escaped;
        }
        None
    }

    fn number(&self) -> std::result::Result<usize, String> {
        let mut rest = after_number(self.rest);
        if rest.starts_with(['+', '-']) {
            rest = after_number(rest);
        }
        if rest.starts_with(is_word) {
            Err("bad number".into())
        } else {
            Ok(self.rest.len() - rest.len())
        }
    }
}

fn after_number(text: &str) -> &str {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, exponent, text) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, ['p', 'P'], &text[2..]),
        [b'0', b'o' | b'O' | b'b' | b'B', ..] => (8, ['e', 'E'], &text[2..]),
        _ => (10, ['e', 'E'], text),
    };
    let digit = |radix| move |c: char| c == '_' || c.is_digit(radix);
    let mut rest = text.trim_start_matches(digit(radix));
    if let Some(fraction) = rest.strip_prefix('.') {
        rest = fraction.trim_start_matches(digit(radix));
    }
    if let Some(power) = rest.strip_prefix(exponent) {
        rest = power.strip_prefix(['+', '-']).unwrap_or(power).trim_start_matches(digit(10));
    }
    rest.strip_prefix('i').unwrap_or(rest)
}
