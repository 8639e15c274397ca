//! `bulkhead guest build`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bulkhead_schema::Schema;
use bytesize::ByteSize;

use crate::component::{self, Component};
use crate::project::{self, Project};
use crate::toolchain;

/// The arguments of `bulkhead guest build`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct BuildArgs {
    /// The guest's folder
    #[arg(default_value = ".")]
    pub dir: PathBuf,

    /// Build a Rust guest without optimisation, so that its backtraces have every function
    #[arg(long)]
    pub debug: bool,
}

/// Builds a project's component, with its input's schema inside.
pub fn build(args: &BuildArgs, mut out: impl Write) -> Result<()> {
    let project = Project::open(&args.dir)?;
    // Read first: a fault in it should not wait for a build.
    let schema = input_schema(&project)?;
    let mut wasm = toolchain::build(&project, args.debug)?;
    if let Some(schema) = schema {
        component::add_schema(&mut wasm, &schema);
    }
    Component::read(&wasm)
        .and_then(|component| component.world())
        .context("the build gave no guest")?;

    let path = project.component();
    project::write(&path, &wasm)?;
    writeln!(out, "Built {} ({})", path.display(), ByteSize(wasm.len() as u64))?;
    Ok(())
}

fn input_schema(project: &Project) -> Result<Option<Schema>> {
    let path = project.path("input.schema.json");
    if !path.exists() {
        return Ok(None);
    }
    let schema = Schema::parse(project::read_text(&path)?.as_bytes());
    schema.map(Some).with_context(|| path.display().to_string())
}
