//! Tests of the public API.

mod list;
mod mutants;
mod oracle;
mod round_trip;
