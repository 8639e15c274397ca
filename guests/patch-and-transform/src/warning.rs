//! Warning results.

use bulkhead_sdk::{Error, Severity, Step, StepResult};

/// A warning that the original gives too. Like the original's, it has no reason.
pub fn warn(step: &Step, what: &Error) {
    let message = what.to_string();
    step.add_result(&StepResult {
        severity: Severity::Warning,
        message,
        reason: None,
        target: None,
    });
}

/// Data that the original loses in silence. It is lost here too, but with a warning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    FormatMismatch,
    IntegerOverflow,
    DuplicateName,
    ReadinessReset,
    ConnectionDetailsDropped,
    EnvironmentReplaced,
    PatchIgnored,
}

impl Loss {
    /// Warns of the loss, at a JSON Pointer into the input if a part of it is the cause.
    #[cold]
    pub fn report(self, step: &Step, place: Option<&str>, message: &str) {
        let what = Error::new(message);
        let what = if let Some(place) = place { what.at(place) } else { what };
        step.warn(&format!("Bulkhead{self:?}"), what.to_string());
    }
}
