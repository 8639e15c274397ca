use serde::Deserialize;

use crate::{Error, Result, Sources};

/// All that `prepare` can reach: the input and its sources, and nothing of a request.
///
/// The host caches the bytes that `prepare` returns; [`Step::prepared`](crate::Step::prepared)
/// hands them to each run.
#[derive(Debug)]
pub struct Preparation {
    input: Option<String>,
}

impl Preparation {
    pub(crate) fn new(input: Option<String>) -> Self {
        Self { input }
    }

    /// Decodes the input, as [`decode_input`] does. No input decodes as `{}`.
    pub fn input<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        decode_input(self.input_json().unwrap_or("{}"))
    }

    /// The input as JSON text, if the step has one.
    pub fn input_json(&self) -> Option<&str> {
        self.input.as_deref()
    }

    /// Opens the files that the input refers to.
    pub fn sources(&self) -> Sources {
        Sources(())
    }
}

/// Decodes an input, or a part of one, with an error that points at the field at fault.
///
/// Give structs `#[serde(deny_unknown_fields)]`, and a misspelt field is refused with the nearest
/// valid name.
pub fn decode_input<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    bulkhead_strict::decode(json).map_err(|wrong| Error::new(wrong.message).at(&wrong.pointer))
}
