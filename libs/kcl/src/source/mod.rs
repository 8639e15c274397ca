//! What every stage of KCL shares: files, places in them, and errors.
//!
//! - [`Files`] is the only way to a file, and [`path`] does the arithmetic on their names.
//! - [`SourceMap`] holds the text of a program, and a [`Span`] is a part of it.
//! - A [`Diagnostic`] points at spans. A [`Report`] stands alone, and is what users read.

mod diagnostic;
mod files;
mod map;
pub mod path;
mod report;

pub use diagnostic::{Diagnostic, did_you_mean};
pub use files::{FileKind, Files, MemoryFiles};
pub use map::{Location, SourceMap, Span};
pub use report::{ErrorKind, Note, Place, Report};
