//! Runs compiled KCL.
//!
//! The evaluator walks the flat code where it lies.
//!
//! Lists and dicts are shared, and a config's entries and `a.b = 1` change them in place. As in
//! official KCL, an assignment, `|`, `**` and a config's `if` make a deep copy, and a declared type
//! copies as deep as it goes.
//!
//! - `bindings`: parameters, loop variables and config keys. `lazy`: variables and attributes,
//!   whose reads may run a later assignment first. `names`: which of these a name means.
//! - `frames`: where the attributes of an instance are while it is made, and while its lambdas last.
//! - `statements`, `assignments`, `expressions`, `collections`, `calls`, `schemas`: one kind of node each.
//! - `access`, `operators`, `merge`, `nulls`, `types`, `required`: what is done to values.
//! - `output`: the result, as documents and as text.

mod access;
mod assignments;
mod bindings;
mod calls;
mod collections;
mod expressions;
mod frames;
mod lazy;
mod machine;
mod merge;
mod names;
mod nulls;
mod operators;
mod output;
mod required;
mod schemas;
mod statements;
mod types;

use crate::code::Code;
use crate::source::{ErrorKind, Note, Report};
use crate::value::{Error, Host};
pub use machine::MAX_NESTING;
use machine::Machine;
pub use output::Output;

/// How a program runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Arithmetic fails on a result that does not fit in 32 bits.
    pub strict_range_check: bool,
    /// Whose results to give where releases of official KCL differ by design.
    pub release: Release,
}

/// A release of official KCL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Release {
    /// 0.12.3, which function-kcl v0.12.0 to v0.12.2 have.
    V0_12_3,
    /// 0.12.5, which function-kcl v0.12.3 has.
    V0_12_5,
    /// From 0.13 on, a decoded null overrides a default.
    #[default]
    V0_13,
}

/// Runs the code that `bulkhead-kcl-compile` made.
pub fn run<'a>(
    code: &'a [u8],
    host: &'a dyn Host<'a>,
    settings: Settings,
) -> Result<Output<'a>, Box<Report>> {
    let code = Code::open(code);
    Machine::new(code, host, settings).run().map_err(|error| report(code, error))
}

fn report(code: Code, Error(failure): Error) -> Box<Report> {
    let note = |(message, place)| Note { message, place: Some(code.place(place)) };
    Box::new(Report {
        kind: ErrorKind::Evaluation,
        message: failure.message,
        place: failure.place.map(|place| code.place(place)),
        notes: failure.notes.into_iter().map(note).collect(),
    })
}
