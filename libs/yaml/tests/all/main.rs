//! Tests of the public API.

mod read;
mod rules;
mod text;
mod write;
