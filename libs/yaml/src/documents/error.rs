//! Why a file cannot be read.

use std::{fmt, io};

use crate::{MAX_ALIAS_BYTES, MAX_DEPTH, MAX_FILE_BYTES, Position};

/// A fault in a file, shown as `FILE:LINE:COLUMN: CAUSE`.
#[derive(Debug)]
pub struct Error {
    /// The file's name.
    pub file: String,
    /// Where the fault is, unless it concerns the whole file.
    pub position: Option<Position>,
    /// What it is.
    pub cause: Cause,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some(position) => write!(f, "{}:{position}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

impl std::error::Error for Error {}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The system refused.
    #[error("cannot read it: {0}")]
    Io(io::Error),
    /// It is past [`MAX_FILE_BYTES`].
    #[error("it is larger than {} MiB; split it into several files", MAX_FILE_BYTES >> 20)]
    TooLarge,
    /// The bytes are not text.
    #[error("this is not valid UTF-8; save the file as UTF-8")]
    Encoding,
    /// The text is not YAML.
    #[error("invalid YAML: {0}")]
    Syntax(String),
    /// It is past [`MAX_DEPTH`].
    #[error("mappings and lists nest deeper than {MAX_DEPTH} levels")]
    TooDeep,
    /// It is past [`MAX_ALIAS_BYTES`].
    #[error("anchors and aliases expand to more than {} MiB; use fewer", MAX_ALIAS_BYTES >> 20)]
    TooManyAliases,
    /// An alias is inside its own anchor.
    #[error("this alias refers to a value that contains it")]
    RecursiveAlias,
    /// A key has no JSON form.
    #[error(
        "a key must be a string, a number or a boolean; put text such as {{{{ x }}}} or null in quotes"
    )]
    InvalidKey,
    /// `<<` has something other than mappings.
    #[error("the merge key << takes a mapping or a list of mappings")]
    InvalidMerge,
    /// A number has no JSON form.
    #[error("JSON has no infinity or NaN; put the value in quotes if it is text")]
    NotFinite,
    /// A value is not what its tag says.
    #[error("this value is not a valid !!{0}")]
    WrongTag(&'static str),
}
