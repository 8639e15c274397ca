//! `bulkhead render`: one reconcile of a composite resource (XR), as Crossplane does it, with files
//! in place of a cluster. Guests run behind the [`Runner`] trait, so nothing here needs wasmtime.
//!
//! - Reading: `inputs` loads what [`Args`] names, through `manifest`, into a `composition`, a
//!   `composite` (which may come from a `claim`, with an `xrd`'s defaults) and a `cluster` with its
//!   `schemas`. `outline` checks what is around the steps.
//! - Running: `functions` decides where each step runs, in the [`Runner`] or at a `development`
//!   address. `pipeline` calls the steps, and `reconcile` turns what they desire into `composed`
//!   resources and the XR's `conditions`.
//! - Writing: `output` is the YAML stream, and `console` has all that goes to standard error.

mod args;
mod claim;
mod cluster;
mod composed;
mod composite;
mod composition;
mod conditions;
mod console;
mod development;
mod functions;
mod inputs;
mod manifest;
mod object;
mod outline;
mod output;
mod pipeline;
mod reconcile;
mod runner;
mod schemas;
mod xrd;

use std::io::Write;

pub use args::Args;
pub use composition::{secret_names, step_mistake, unknown_step_fields};
pub use functions::{Replaced, has_words};
pub use manifest::objects_of;
pub use outline::{composition_mistakes, pipeline_mistakes};
pub use runner::{Ran, Runner};

use crate::render::console::Console;
use crate::render::inputs::Inputs;

/// Renders an XR. The YAML stream goes to `stdout`, and only if all went well; warnings, statistics
/// and what guests print go to `stderr`.
pub async fn run(
    args: Args,
    runner: &impl Runner,
    stdout: impl Write,
    stderr: impl Write,
) -> anyhow::Result<()> {
    let mut console = Console::new(stderr);
    let inputs = Inputs::load(&args, &mut console)?;
    let given_xr = inputs.xr.object.clone();
    let rendered = reconcile::reconcile(inputs, runner, args.timeout, &mut console).await;
    if args.stats {
        console.print_stats();
    }
    let rendered = rendered?;
    if !args.include_function_results {
        rendered
            .events
            .iter()
            .filter(|event| event.is_warning)
            .for_each(|event| console.warn(&event.message));
    }
    output::write(&args, given_xr, rendered, stdout)
}
