use std::fmt;

use crate::bindings::problems::{Place, Position, Problem};
use crate::pointer;

/// A result whose error fails the step.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the step failed. Users see it as a Fatal result, so keep secrets out of it.
///
/// `?` makes one from any standard error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Problem>);

impl Error {
    /// An error with the cause and the way out.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Problem { message: message.into(), place: None }))
    }

    /// Blames the part of the input at a JSON Pointer.
    ///
    /// Called again, it puts the new pointer in front, so each layer can name its own part.
    #[must_use]
    pub fn at(mut self, pointer: &str) -> Self {
        self.place().pointer.insert_str(0, pointer);
        self
    }

    /// Blames a line and a column, both from 1, of the text that [`Error::at`] points to.
    #[must_use]
    pub fn at_position(mut self, line: u32, column: u32) -> Self {
        self.place().position = Some(Position { line, column });
        self
    }

    /// The message, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The same place, with another message.
    pub fn set_message(&mut self, message: impl Into<String>) {
        self.0.message = message.into();
    }

    /// The line and the column that it blames, if any.
    pub fn position(&self) -> Option<(u32, u32)> {
        self.0.place.as_ref()?.position.map(|at| (at.line, at.column))
    }

    pub(crate) fn from_problem(problem: Problem) -> Self {
        Self(Box::new(problem))
    }

    fn place(&mut self) -> &mut Place {
        self.0.place.get_or_insert(Place { pointer: String::new(), position: None })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{}: ", pointer::to_field_path("input", &place.pointer))?;
        }
        f.write_str(self.message())
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        *error.0
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return ::core::result::Result::Err($crate::Error::new(::std::format!($($message)+)))
    };
}
