//! A Crossplane Function that runs composition logic as sandboxed WebAssembly components.
//!
//! - [`cli`] parses the command line, and `server` speaks gRPC.
//! - [`function`] answers one request: it routes the input, shows the pipeline's state to a guest,
//!   and applies the guest's changes.
//! - `guests` finds, pulls and compiles guests.
//! - `krm` runs the functions of `bulkhead fn`.
//! - [`sandbox`] runs one call in a fresh, limited instance. It knows nothing of Crossplane.

pub mod cli;
pub mod function;
mod guests;
mod krm;
pub mod sandbox;
mod server;
mod settings;
