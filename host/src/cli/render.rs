//! `bulkhead render`: the `bulkhead-render` crate, with guests that run in this process.

use std::io;

use bulkhead_compose::render::{Ran, Runner};
use bulkhead_proto::Document;
use bulkhead_proto::v1::RunFunctionRequest;

use super::guest_flags::{CROSSPLANE_MAX_RESPONSE, GuestFlags};
use crate::function::{Answer, Function};
use crate::sandbox::{Printed, Usage};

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

pub async fn run(Args { pipeline, guests }: Args) -> anyhow::Result<()> {
    show_warnings();
    let function = Function::new(guests.into_settings(pipeline.timeout, CROSSPLANE_MAX_RESPONSE))?;
    bulkhead_compose::render::run(pipeline, &function, io::stdout(), io::stderr()).await
}

impl Runner for Function {
    fn has_guest_for(&self, input: &Document) -> bool {
        self.has_guest_for(input)
    }

    async fn run(&self, request: RunFunctionRequest) -> Ran {
        let Answer { response, usage, printed } = self.run(request).await;
        let (Usage { time, fuel, peak_memory }, Printed { stdout, stderr }) = (usage, printed);
        Ran { response, time, fuel, peak_memory, stdout, stderr }
    }
}
