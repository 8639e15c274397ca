//! String and bytes literals.

use bumpalo::Bump;

use crate::program::Literal;

const BAD_ESCAPE: &str = r#"invalid escape; write \\ for a backslash, or use a raw string: r"\d""#;

/// The literal that the text starts with and what follows it; `None` if it starts with none.
pub fn read<'a>(
    bump: &'a Bump,
    text: &'a str,
) -> Option<Result<(Literal<'a>, &'a str), &'static str>> {
    let strip = |text: &'a str, letters: [char; 2]| match text.strip_prefix(letters) {
        Some(rest) => (true, rest),
        None => (false, text),
    };
    let (is_bytes, text) = strip(text, ['b', 'B']);
    let (is_raw, text) = strip(text, ['r', 'R']);
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
    let content = Content { is_bytes, is_raw, bytes: Vec::new() };
    Some(content.read(&text[quote.len()..], quote).map(|(bytes, rest)| {
        if is_bytes {
            (Literal::Bytes(bump.alloc_slice_copy(&bytes)), rest)
        } else {
            (Literal::String(bump.alloc_str(&String::from_utf8_lossy(&bytes))), rest)
        }
    }))
}

struct Content {
    is_bytes: bool,
    is_raw: bool,
    bytes: Vec<u8>,
}

impl Content {
    fn read<'a>(
        mut self,
        mut text: &'a str,
        quote: &str,
    ) -> Result<(Vec<u8>, &'a str), &'static str> {
        loop {
            if let Some(rest) = text.strip_prefix(quote) {
                return Ok((self.bytes, rest));
            }
            let mut chars = text.chars();
            let next = chars.next().filter(|c| quote.len() > 1 || !matches!(c, '\n' | '\r'));
            text = chars.as_str();
            match next.ok_or("the string has no closing quote")? {
                '\\' if !self.is_raw => text = self.escape(text).ok_or(BAD_ESCAPE)?,
                '\r' => {
                    self.push('\n');
                    text = text.strip_prefix('\n').unwrap_or(text);
                }
                other => self.push(other),
            }
        }
    }

    fn push(&mut self, character: char) {
        self.bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }

    /// Reads what follows a backslash, and returns the rest.
    fn escape<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (letter, rest) = text.split_at_checked(1)?;
        let (code, rest) = match letter {
            "x" | "X" => digits(rest, 2, 16)?,
            "u" if !self.is_bytes => digits(rest, 4, 16)?,
            "U" if !self.is_bytes => digits(rest, 8, 16)?,
            "0" | "1" | "2" | "3" => digits(text, 3, 8)?,
            "\\" | "'" | "\"" | "`" | "?" => (letter.as_bytes()[0].into(), rest),
            // ASCII has these seven in a row, from the bell on.
            _ => ("abtnvfr".find(letter)? as u32 + 7, rest),
        };
        if self.is_bytes {
            self.bytes.push(code as u8)
        } else {
            self.push(char::from_u32(code)?)
        }
        Some(rest)
    }
}

fn digits(text: &str, count: usize, radix: u32) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at_checked(count)?;
    let code = digits.chars().try_fold(0, |code, c| Some(code * radix + c.to_digit(radix)?))?;
    Some((code, rest))
}
