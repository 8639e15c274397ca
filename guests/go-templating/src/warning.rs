//! Warning results.

use bulkhead_sdk::Step;

/// Data that the original loses in silence. It is lost here too, but with a warning.
#[derive(Debug, Clone, Copy)]
pub enum Loss {
    ConnectionDetailsDropped,
    ContextOverwritten,
    DuplicateName,
    NamespaceIgnored,
    ReadinessReset,
}

impl Loss {
    #[cold]
    pub fn report(self, step: Step, message: impl Into<String>) {
        step.warn(&format!("Bulkhead{self:?}"), message);
    }
}
