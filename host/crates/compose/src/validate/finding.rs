//! One thing that is wrong, and where.

use std::fmt;

use bulkhead_strict::pointer;
use serde::Serialize;

use crate::validate::Position;

/// How much a finding weighs, the most first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The step fails, whatever the XR.
    Error,
    /// The check could not be finished, as when a registry is down. It may pass later.
    Unchecked,
    /// The step may fail, or does not do what it seems to.
    Warning,
}

/// One thing that is wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// How much it weighs.
    pub severity: Severity,
    /// The cause and the way out.
    pub message: String,
    /// A JSON Pointer to the value at fault.
    pub pointer: String,
    /// Where in that value, if it is text such as a program.
    pub position: Option<Position>,
    /// The name of the step that it is in.
    pub step: Option<String>,
}

impl Finding {
    /// A finding about a whole value.
    pub fn new(severity: Severity, pointer: impl Into<String>, message: impl Into<String>) -> Self {
        let pointer = pointer.into();
        let message = message.into();
        Self { severity, message, pointer, position: None, step: None }
    }

    /// The pointer as Kubernetes users write it: `spec.pipeline[0].input`.
    pub fn field(&self) -> String {
        pointer::to_field_path("", &self.pointer)
    }
}

/// For a reader who has the object, and no file.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(step) = &self.step {
            write!(f, "step {step:?}: ")?;
        }
        f.write_str(&self.field())?;
        if let Some(Position { line, column }) = self.position {
            write!(f, ", line {line}, column {column}")?;
        }
        write!(f, ": {}", self.message)
    }
}
