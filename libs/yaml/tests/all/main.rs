//! Tests of the public API.

mod mutants;
mod oracle;
mod read;
mod rules;
mod text;
mod write;
