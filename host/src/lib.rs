//! A Crossplane Function that runs composition logic as sandboxed WebAssembly components.
//!
//! This crate is the program: its command line, [`cli`], and its [`BUILTINS`]. The work is done by the
//! crates in `crates/`, which `docs/architecture.md` maps.
#![forbid(unsafe_code)]

mod builtins;
pub mod cli;

pub use crate::builtins::BUILTINS;
