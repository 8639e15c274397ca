//! How the originals fail: with an error result, and a line on stderr that depends on their library.

use bulkhead_sdk::krm::{Finding, ResourceList};
use bulkhead_sdk::{Error, Result};

/// What kpt's Go SDK prints for any function that fails.
pub fn of_sdk() -> Error {
    Error::new("failed to evaluate function: error: function failure")
}

/// For `or_else`: fails as a function on kpt's Go SDK does.
pub fn as_sdk<T>(list: &ResourceList) -> impl Fn(Error) -> Result<T> {
    |error| {
        list.report(Finding::error(error.to_string()));
        Err(of_sdk())
    }
}

/// For `or_else`: fails as a function on kustomize's transformers does, while it does `task`.
pub fn as_transformer<T>(list: &ResourceList, task: &str) -> impl Fn(Error) -> Result<T> {
    move |error| {
        let message = format!("failed to {task}: {error}");
        list.report(Finding::error(&message));
        Err(Error::new(format!("[error]: {message}")))
    }
}

/// Go's `%q`.
pub fn quoted(text: &str) -> String {
    bulkhead_go::strconv::quote(text.as_bytes(), '"', false)
}
