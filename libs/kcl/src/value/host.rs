//! The world outside a program.

use crate::source::Files;

use crate::value::Value;

/// What a run is given. Each method's default gives nothing.
pub trait Host<'a> {
    /// The value for `option(name)`, before any conversion. A run asks once for each name that has one.
    fn option(&self, _name: &str) -> Option<Value<'a>> {
        None
    }

    /// Takes what `print` writes, its line end included.
    fn print(&self, _text: &str) {}

    /// The program's own sources, for the `file` module. `.` is the working directory.
    fn files(&self) -> Option<&dyn Files> {
        None
    }

    /// An environment variable, for `file.read_env`.
    fn variable(&self, _name: &str) -> Option<String> {
        None
    }
}

/// A host that gives nothing.
pub struct NoHost;

impl Host<'_> for NoHost {}
