//! Compiled KCL, as bytes that a fresh instance uses in place.
//!
//! The code is a tree of records of 32-bit words, which point at each other by position. Opening it
//! costs nothing by its size but one pass over its strings, and a record is decoded when it runs.
//!
//! - [`nodes`] are the records.
//! - [`Writer`] lays them out, and [`Code`] reads them.
//!
//! The format is private to one build: it is never stored.

mod flat;
pub mod nodes;
mod reader;
mod writer;

pub use flat::{Flat, List, Place, Ref, Text};
pub use reader::Code;
pub use writer::Writer;
