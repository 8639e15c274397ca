//! `bulkhead guest inspect`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use bulkhead_fetch::registry::{Digest, Flags};
use bytesize::ByteSize;
use serde_json::json;

use crate::component::Component;
use crate::transfer;

/// The arguments of `bulkhead guest inspect`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct InspectArgs {
    /// A guest's folder, a .wasm file, or oci://REGISTRY/REPOSITORY:TAG
    #[arg(default_value = ".")]
    pub guest: String,

    /// How to reach registries.
    #[command(flatten)]
    pub registries: Flags,
}

/// Describes a guest in YAML, without running it.
pub async fn inspect(args: &InspectArgs, mut out: impl Write) -> Result<()> {
    let wasm = if args.guest.starts_with("oci://") {
        transfer::download(&args.guest.parse()?, &args.registries).await?.1
    } else {
        transfer::read_local(Path::new(&args.guest))?.1
    };
    let no_guest = || format!("{} is no guest", args.guest);
    let component = Component::read(&wasm).with_context(no_guest)?;
    let description = json!({
        "world": component.world().with_context(no_guest)?,
        "size": ByteSize(wasm.len() as u64).to_string(),
        "componentDigest": Digest::of(&wasm).to_string(),
        "imports": component.imports,
        "exports": component.exports,
        "inputSchema": component.schema.as_ref().map(|schema| schema.value()),
    });
    Ok(out.write_all(bulkhead_yaml::to_string(&description)?.as_bytes())?)
}
