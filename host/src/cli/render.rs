//! `bulkhead render`: with guests that run in this process.

use std::io;

use bulkhead_function::Function;

use super::guest_flags::{CROSSPLANE_MAX_RESPONSE, GuestFlags};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Args {
    #[command(flatten)]
    pipeline: bulkhead_compose::render::Args,

    #[command(flatten)]
    guests: GuestFlags,
}

/// Such as that a cached tag serves because its registry is down.
pub fn show_warnings() {
    let warnings = tracing_subscriber::fmt().with_max_level(tracing::Level::WARN);
    _ = warnings.without_time().with_target(false).with_writer(io::stderr).try_init();
}

pub async fn run(Args { mut pipeline, guests }: Args) -> anyhow::Result<()> {
    show_warnings();
    pipeline.has_kcl_version = guests.kcl_version.is_some();
    let function = Function::new(guests.into_options(pipeline.timeout, CROSSPLANE_MAX_RESPONSE))?;
    bulkhead_compose::render::run(pipeline, &function, io::stdout(), io::stderr()).await
}
