//! The built-in guests: the rows of `guests.toml`, with the components that `build.rs` made of them.

use std::sync::LazyLock;

use bulkhead_function::Builtins;
use bulkhead_sandbox::Embedded;

static CODE: &[(&str, Embedded)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The guests inside this program.
pub static BUILTINS: LazyLock<Builtins> = LazyLock::new(|| {
    let code_of =
        |wanted: &str| CODE.iter().find(|(name, _)| *name == wanted).map(|(_, code)| *code);
    Builtins::parse(include_str!("../guests.toml"), code_of).expect("guests.toml is valid")
});
