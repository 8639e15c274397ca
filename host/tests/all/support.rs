use std::time::Duration;

use bulkhead::cli::GuestFlags;
use bulkhead_function::Function;
use clap::Parser;

pub use crate::requests::*;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    guests: GuestFlags,
}

/// The Function that the default flags give.
pub fn function() -> Function {
    function_with(&[])
}

pub fn function_with(more: &[&str]) -> Function {
    let flags = Flags::parse_from(
        [&["bulkhead", "--cache-dir", env!("CARGO_TARGET_TMPDIR")], more].concat(),
    );
    let mut options = flags.guests.into_options(Duration::from_secs(120), 4 << 20);
    options.sandbox.compiler.program = Some(env!("CARGO_BIN_EXE_bulkhead").into());
    Function::new(options).unwrap()
}
