//! Why an expression cannot be compiled or evaluated, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A cause, and its place in the expression. It quotes the expression, and never the request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    message: String,
    line: u32,
    column: u32,
}

impl Error {
    /// Fails a step, blaming the expression at a JSON Pointer into the input.
    pub fn at(self, pointer: &str) -> bulkhead_sdk::Error {
        bulkhead_sdk::Error::new(self.message).at(pointer).at_position(self.line, self.column)
    }

    /// The same place with another cause, for an expression that must not be quoted.
    #[must_use]
    pub fn reworded(self, message: &str) -> Self {
        Self { message: message.to_owned(), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

/// An [`Error`] whose place is still a count of bytes.
pub struct Mistake {
    pub at: usize,
    pub message: String,
}

impl Mistake {
    pub fn locate(self, source: &str) -> Error {
        let before = source.get(..self.at).unwrap_or(source);
        let line = before.rsplit('\n').next().unwrap_or_default();
        Error {
            message: self.message,
            line: before.matches('\n').count() as u32 + 1,
            column: line.chars().count() as u32 + 1,
        }
    }
}

#[cold]
pub fn refuse<T>(at: usize, message: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake { at, message: message.into() })
}
