//! Ends a template that does not end by itself.
//!
//! The sandbox's fuel would too, but it has to be enough for making RSA keys, which takes as long
//! as a great many steps.

use std::cell::Cell;

use crate::{Error, Result, Value};

/// A second or two of work. A template that makes sixteen resources takes about two thousand.
const MAX_STEPS: usize = 30_000_000;

/// A function's call, and the bytes of text that take it about as long as one step.
const STEPS_PER_CALL: usize = 10;
const BYTES_PER_STEP: usize = 8;

/// The steps that a run has left.
pub struct Steps(Cell<usize>);

impl Steps {
    pub fn new() -> Self {
        Self(Cell::new(MAX_STEPS))
    }

    #[inline]
    pub fn take(&self, count: usize) -> Result<()> {
        self.0.set(self.0.get().checked_sub(count).ok_or_else(too_many)?);
        Ok(())
    }

    pub fn take_for_call(&self, arguments: &[Value<'_>]) -> Result<()> {
        let texts = arguments.iter().filter_map(|argument| argument.as_bytes());
        self.take(STEPS_PER_CALL + texts.map(|text| text.len() / BYTES_PER_STEP).sum::<usize>())
    }
}

#[cold]
fn too_many() -> Error {
    Error::new(format!(
        "the templates take over {MAX_STEPS} steps; check that each range and each recursion ends"
    ))
}
