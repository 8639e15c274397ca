//! The built-in guests, as the table describes them and as the Function runs them.

mod builtins;
mod growth;
mod no_input;
#[path = "../../crates/function/tests/all/support/requests.rs"]
#[expect(dead_code, reason = "the Function's own tests use the rest")]
mod requests;
mod support;
