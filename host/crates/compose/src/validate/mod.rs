//! Checks the steps of Compositions and Operations with no XR. Guests run behind the [`Checker`]
//! trait, so nothing here needs wasmtime.
//!
//! - [`Pipeline`] reads an object's steps, has those in its [`Scope`] checked, and follows the
//!   `names` of their resources from one to the next. What it says is a list of [`Finding`]s.
//! - [`run`] is `bulkhead validate`: it finds the objects and their `functions` and `projects` in `files`, and
//!   `output` prints each finding at its line and column.

mod checker;
mod command;
mod files;
mod finding;
mod functions;
mod names;
mod output;
mod pipeline;
mod projects;
mod scope;

pub use bulkhead_yaml::Position;
pub use checker::{Checker, Need, Report, Request};
pub use command::{Args, Verdict, run};
pub use finding::{Finding, Severity};
pub use pipeline::Pipeline;
pub use scope::Scope;
