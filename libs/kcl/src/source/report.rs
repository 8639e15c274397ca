//! Errors as users read them.

use std::fmt;

use crate::source::Location;

/// The characters shown on each side of a place, so that a generated line stays readable.
const EXCERPT_RADIUS: usize = 80;

/// The stage that refused a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text is not KCL.
    Syntax,
    /// Releases of official KCL read the text differently, and none was chosen.
    Release,
    /// A file or a package cannot be loaded.
    Import,
    /// A name, a declaration or an assignment breaks a static rule.
    Compile,
    /// A value cannot have the type that its place needs.
    Type,
    /// The program failed as it ran.
    Evaluation,
}

/// A place in a file, with the text around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's path.
    pub file: String,
    /// Counts from 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    before: String,
    after: String,
}

impl From<Location<'_>> for Place {
    fn from(Location { file, line, text, offset }: Location<'_>) -> Self {
        let (before, after) = text.split_at(text.floor_char_boundary(offset as usize));
        let leading = before.chars().count();
        let shown = |c: char| if c.is_control() { ' ' } else { c };
        Self {
            file: file.to_owned(),
            line,
            column: leading as u32 + 1,
            before: before
                .chars()
                .skip(leading.saturating_sub(EXCERPT_RADIUS))
                .map(shown)
                .collect(),
            after: after.chars().take(EXCERPT_RADIUS).map(shown).collect(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// More about an error: a related place, or a frame of the call stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// What there is to say.
    pub message: String,
    /// Where it applies.
    pub place: Option<Place>,
}

/// Why a program gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// The stage that failed.
    pub kind: ErrorKind,
    /// The cause and the way out.
    pub message: String,
    /// Where it happened.
    pub place: Option<Place>,
    /// Related places, and then the call stack from the inside out.
    pub notes: Vec<Note>,
}

impl Report {
    /// An error that has no place in the program.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, message: message.into(), place: None, notes: Vec::new() })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            ErrorKind::Syntax => "syntax",
            ErrorKind::Release => "version",
            ErrorKind::Import => "import",
            ErrorKind::Compile => "compile",
            ErrorKind::Type => "type",
            ErrorKind::Evaluation => "evaluation",
        };
        write!(f, "{kind} error: {}", self.message)?;
        if let Some(place @ Place { line, before, after, .. }) = &self.place {
            let margin = " ".repeat(line.to_string().len());
            write!(f, "\n{margin}--> {place}\n{line} | {before}{after}")?;
            write!(f, "\n{margin} | {}^", " ".repeat(before.chars().count()))?;
        }
        for Note { message, place } in &self.notes {
            match place {
                Some(place) => write!(f, "\n  {message}, at {place}")?,
                None => write!(f, "\n  {message}")?,
            }
        }
        Ok(())
    }
}

impl std::error::Error for Report {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_line_and_points_into_it() {
        let place = Place::from(Location { file: "main.k", line: 12, text: "\ta = b", offset: 5 });
        let report = Report { place: Some(place), ..*Report::new(ErrorKind::Compile, "no b") };
        assert_eq!(
            report.to_string(),
            "compile error: no b\n  --> main.k:12:6\n12 |  a = b\n   |      ^"
        );
    }

    #[test]
    fn shows_only_a_part_of_a_long_line() {
        let text = "[".repeat(100_000);
        let place = Place::from(Location { file: "main.k", line: 1, text: &text, offset: 5_000 });
        assert_eq!((place.column, place.before.len(), place.after.len()), (5_001, 80, 80));
    }
}
