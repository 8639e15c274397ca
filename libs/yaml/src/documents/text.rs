//! Finds a place of a string's value in the YAML that spells it.
//!
//! Indentation and folding change only white space. So in every style, the value's Nth other
//! character is the spelling's Nth, once each escape counts as the one that it stands for.

use std::iter::Peekable;
use std::str::Chars;

use crate::Position;

/// Where a scalar's content is written: past the header of a block, or at an opening quote.
#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    pub start: Position,
    pub offset: usize,
    pub quote: Option<char>,
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

impl Spelling {
    /// The place in `source` of the place `at` in `value`. White space is placed just past what
    /// comes before it, unless it starts a line.
    pub fn locate(self, source: &str, value: &str, at: Position) -> Option<Position> {
        let mut lines = value.split('\n');
        let above = lines.by_ref().take(at.line.checked_sub(1)?).flat_map(str::chars);
        let above = above.filter(|c| !is_space(*c)).count();
        let mut line = lines.next().unwrap_or_default().chars();
        let left = line.by_ref().take(at.column.checked_sub(1)?).filter(|c| !is_space(*c)).count();
        let is_on_character = line.clone().next().is_some_and(|c| !is_space(c));
        let goes_on = is_on_character || left == 0 && line.any(|c| !is_space(c));

        let mut cursor =
            Cursor { rest: source.get(self.offset..)?.chars().peekable(), at: self.start };
        if self.quote.is_some() {
            cursor.take();
        }
        for _ in 0..above + left {
            cursor.pass_character(self.quote)?;
        }
        if goes_on { cursor.pass_character(self.quote) } else { Some(cursor.at) }
    }
}

struct Cursor<'a> {
    rest: Peekable<Chars<'a>>,
    at: Position,
}

impl Cursor<'_> {
    fn take(&mut self) -> Option<char> {
        let c = self.rest.next()?;
        self.at = if c == '\n' || c == '\r' && self.rest.peek() != Some(&'\n') {
            Position { line: self.at.line + 1, column: 1 }
        } else {
            Position { column: self.at.column + 1, ..self.at }
        };
        Some(c)
    }

    /// Goes past the next character that is no white space, and tells where it starts.
    fn pass_character(&mut self, quote: Option<char>) -> Option<Position> {
        loop {
            let start = self.at;
            let is_blank = match (self.take()?, quote) {
                ('\'', Some('\'')) => self.take().is_none(),
                ('\\', Some('"')) => self.pass_escape()?,
                (c, _) => is_space(c),
            };
            if !is_blank {
                return Some(start);
            }
        }
    }

    /// Goes past what follows a backslash, and tells whether it adds nothing to the count.
    fn pass_escape(&mut self) -> Option<bool> {
        let digits = match self.take()? {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            c => return Some(is_space(c) || matches!(c, 't' | 'r' | 'n')),
        };
        let code =
            (0..digits).try_fold(0, |code: u32, _| Some(code << 4 | self.take()?.to_digit(16)?))?;
        match code {
            // JSON writes some characters as a pair of these.
            0xD800..0xDC00 => self.take().and_then(|_| self.pass_escape()),
            _ => Some(char::from_u32(code).is_some_and(is_space)),
        }
    }
}
