//! Tests of the public API.

mod read;
mod text;
mod write;
