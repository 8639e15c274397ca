//! YAML as the tools that Bulkhead stands in for read and write it.
//!
//! Each rule is here once, and where those tools differ, it takes the tool as a parameter:
//!
//! - [`scalar`]: what the text of a scalar means.
//! - [`quoting`]: how a string is written.
//! - [`order`]: the order in which keys are written.
//!
//! The feature `documents`, which is on by default, reads and writes whole files as Kubernetes'
//! tools do: see `parse` and `to_string`. The feature `libyaml` adds the module of that name, for
//! readers that build values of their own.

#[cfg(feature = "documents")]
mod documents;
#[cfg(feature = "libyaml")]
pub mod libyaml;
pub mod order;
pub mod quoting;
pub mod scalar;

#[cfg(feature = "documents")]
pub use documents::*;
