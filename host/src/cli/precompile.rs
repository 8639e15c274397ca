//! What `bulkhead package` asks of each platform's binary.

use std::path::PathBuf;

use bulkhead_sandbox::precompiled;

use crate::BUILTINS;

#[derive(clap::Args)]
pub struct Args {
    /// Where to write native code for the built-in guests
    folder: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    BUILTINS.for_steps().try_for_each(|builtin| precompiled::write(builtin.code.wasm, &args.folder))
}
