//! Tests of the public API. Those against a real registry are in `tests/e2e` at the root.

mod cache;
mod logins;
mod memory;
mod mock;
mod names;
mod refusals;
mod signatures;
