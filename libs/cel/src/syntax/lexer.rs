//! From text to tokens.

use bumpalo::Bump;

use super::quoted;
use crate::error::{Mistake, refuse};
use crate::program::Literal;

/// Each comes before those that it starts with.
const SYMBOLS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "[", "]", "{", "}", "(", ")", ".", ",", "-", "!",
    "?", ":", "+", "*", "/", "%",
];

#[derive(Clone, Copy)]
pub enum Token<'a> {
    /// Punctuation, or `in`.
    Symbol(&'static str),
    Name(&'a str),
    /// A field's name in backticks.
    Escaped(&'a str),
    /// An `int` before its sign is known, which decides whether it fits.
    Magnitude(u64),
    Literal(Literal<'a>),
    End,
}

/// Each token with where it starts. The last is [`Token::End`].
pub fn tokens<'a>(bump: &'a Bump, source: &'a str) -> Result<Vec<(usize, Token<'a>)>, Mistake> {
    let mut tokens = Vec::new();
    let mut rest = source;
    loop {
        rest = rest.trim_ascii_start();
        if rest.starts_with("//") {
            rest = rest.trim_start_matches(|c| c != '\n');
            continue;
        }
        if rest.is_empty() {
            tokens.push((source.trim_ascii_end().len(), Token::End));
            return Ok(tokens);
        }
        let at = source.len() - rest.len();
        let (token, after) = token(bump, rest).or_else(|message| refuse(at, message))?;
        tokens.push((at, token));
        rest = after;
    }
}

/// A token and the text after it.
type Lexed<'a> = Result<(Token<'a>, &'a str), String>;

fn token<'a>(bump: &'a Bump, text: &'a str) -> Lexed<'a> {
    if let Some(quoted) = quoted::read(bump, text) {
        return quoted.map(|(literal, rest)| (Token::Literal(literal), rest)).map_err(Into::into);
    }
    match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(text),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Ok(word(text)),
        [b'`', ..] => escaped(&text[1..]),
        _ => match SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
            Some(symbol) => Ok((Token::Symbol(symbol), &text[symbol.len()..])),
            None => Err(match text.chars().next().unwrap_or_default() {
                half @ ('=' | '&' | '|') => {
                    format!("unexpected \"{half}\"; did you mean \"{half}{half}\"?")
                }
                other => format!("unexpected character {other:?}"),
            }),
        },
    }
}

fn split_while(text: &str, fits: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !fits(c)).unwrap_or(text.len()))
}

fn word(text: &str) -> (Token<'_>, &str) {
    let (word, rest) = split_while(text, |c| c.is_ascii_alphanumeric() || c == '_');
    let token = match word {
        "in" => Token::Symbol("in"),
        "null" => Token::Literal(Literal::Null),
        "true" | "false" => Token::Literal(Literal::Bool(word == "true")),
        _ => Token::Name(word),
    };
    (token, rest)
}

fn escaped(text: &str) -> Lexed<'_> {
    let (name, rest) = split_while(text, |c| c.is_ascii_alphanumeric() || "_.-/ ".contains(c));
    match rest.strip_prefix('`') {
        Some(rest) if !name.is_empty() => Ok((Token::Escaped(name), rest)),
        _ => Err("backticks hold letters, digits, spaces and _.-/ only; use [\"key\"]".into()),
    }
}

fn number(text: &str) -> Lexed<'_> {
    let hex = text.strip_prefix("0x").map(|text| split_while(text, |c| c.is_ascii_hexdigit()));
    if let Some((digits, rest)) = hex.filter(|(digits, _)| !digits.is_empty()) {
        return integer(digits, 16, rest);
    }
    let (digits, after_digits) = split_while(text, |c| c.is_ascii_digit());
    let rest = after_digits.strip_prefix('.').and_then(skip_digits).unwrap_or(after_digits);
    let exponent = rest.strip_prefix(['e', 'E']);
    let unsigned = exponent.map(|text| text.strip_prefix(['+', '-']).unwrap_or(text));
    let rest = unsigned.and_then(skip_digits).unwrap_or(rest);
    if rest.len() == after_digits.len() {
        return integer(digits, 10, rest);
    }
    match text[..text.len() - rest.len()].parse() {
        Ok(number) if f64::is_finite(number) => Ok((Token::Literal(Literal::Double(number)), rest)),
        _ => Err("the number is too large for a double".into()),
    }
}

/// What follows one or more digits.
fn skip_digits(text: &str) -> Option<&str> {
    let (digits, rest) = split_while(text, |c| c.is_ascii_digit());
    (!digits.is_empty()).then_some(rest)
}

fn integer<'a>(digits: &str, radix: u32, rest: &'a str) -> Lexed<'a> {
    let number = u64::from_str_radix(digits, radix).or(Err("the number does not fit 64 bits"))?;
    Ok(match rest.strip_prefix(['u', 'U']) {
        Some(rest) => (Token::Literal(Literal::Uint(number)), rest),
        None => (Token::Magnitude(number), rest),
    })
}
