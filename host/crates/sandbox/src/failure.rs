//! Why a call did not return.

use wasmtime::Trap;
use wasmtime::component::ResourceTableError;
use wasmtime_wasi::I32Exit;

use crate::{Limit, Printed};

/// Room for a panic's message, within the 3 KiB or so that people will read of an event.
const MAX_STDERR_QUOTED: usize = 1024;

/// Why a call did not return. The text follows the guest's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The guest hit a limit.
    #[error("hit the limit that {} sets", .0.flag())]
    Limit(Limit),
    /// The guest broke the contract, or asked for a document that cannot be read.
    #[error("{0}")]
    Refused(String),
    /// The guest trapped or exited.
    #[error("crashed: {0}")]
    Crashed(String),
}

impl Failure {
    /// The error that ends a guest from within an import.
    #[cold]
    pub fn refuse(reason: impl Into<String>) -> wasmtime::Error {
        Self::Refused(reason.into()).into()
    }

    pub(crate) fn classify(error: wasmtime::Error, printed: &Printed) -> Self {
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        if let Some(ResourceTableError::Full) = error.downcast_ref() {
            let most = crate::context::MAX_HANDLES;
            return Self::Refused(format!(
                "held more than {most} handles; drop those it is done with"
            ));
        }
        if let Some(I32Exit(status)) = error.downcast_ref() {
            return Self::Crashed(with_stderr(format!("it exited with status {status}"), printed));
        }
        let cause = match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => return Self::Limit(Limit::Fuel),
            Some(Trap::StackOverflow) => return Self::Limit(Limit::Stack),
            Some(Trap::MemoryOutOfBounds) => {
                "it reached outside its memory. A guest does that when \
                it overflows the stack it was linked with: look for an endless recursion"
                    .to_owned()
            }
            Some(Trap::UnreachableCodeReached) => "it panicked or aborted".to_owned(),
            _ => error.root_cause().to_string(),
        };
        Self::Crashed(with_stderr(cause, printed))
    }
}

/// Languages report a panic or an uncaught exception on stderr, just before they abort.
fn with_stderr(cause: String, printed: &Printed) -> String {
    let stderr = &printed.stderr;
    let start = stderr.ceil_char_boundary(stderr.len().saturating_sub(MAX_STDERR_QUOTED));
    // Rust's advice to set RUST_BACKTRACE cannot be followed here.
    let useful = |line: &&str| !line.is_empty() && !line.contains("RUST_BACKTRACE");
    let lines: Vec<_> = stderr[start..].lines().filter(useful).collect();
    if lines.is_empty() { cause } else { format!("{cause}: {}", lines.join(" ")) }
}
