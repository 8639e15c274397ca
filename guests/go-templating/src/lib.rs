//! The guest that stands in for function-go-templating.
//!
//! - [`prepare`] checks the `input`, gathers its `source`, and compiles that into a `plan`.
//! - [`run`] shows the `request` to the templates, which can call sprig and the `helpers`.
//! - `compose` makes desired state of what they render; `special` has the kinds that are no
//!   resources, and `selector` reads what one of them asks for.
//! - `redact` and `excerpt` keep the request's values out of errors.

mod check;
mod compose;
mod condition;
mod excerpt;
mod helpers;
mod input;
mod plan;
mod redact;
mod request;
mod run;
mod selector;
mod source;
mod special;
mod words;

use bulkhead_runtime as _;

pub use check::check;
pub use plan::{LIBRARY, prepare};
pub use run::run;

bulkhead_sdk::export!(run, prepare: prepare, check: check);
