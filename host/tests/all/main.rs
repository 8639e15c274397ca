//! The Function with real guests: the built-in ones, and those under `tests/guests`.

mod chain;
mod contract;
mod growth;
mod guests;
mod hostile;
mod policy;
mod prepare;
mod support;
