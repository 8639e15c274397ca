//! Merges EnvironmentConfigs into the context, as function-environment-configs does.
//!
//! - `input` checks the step's input, and turns it into a `plan`.
//! - `gather` goes through the sources: `fetch` asks Crossplane for the candidates, and `select`
//!   chooses among them. Both build on `bulkhead_selectors`.
//! - `record` keeps a choice from one reconcile to the next.
//! - `environment` layers the chosen data, with `merge`.

mod check;
mod environment;
mod fetch;
mod gather;
mod input;
mod merge;
mod plan;
mod record;
mod select;

use bulkhead_runtime as _;
use bulkhead_sdk::{Preparation, Result, Step};

pub use crate::check::check;
use crate::gather::Gathering;
use crate::plan::Plan;
use crate::record::Record;

bulkhead_sdk::export!(run, prepare: prepare, check: check);

/// Checks the input, and encodes the plan that each run follows.
pub fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    let plan = preparation.input::<input::Input>()?.into_plan()?;
    Ok(postcard::to_stdvec(&plan)?)
}

/// Asks for the configs and, once Crossplane has answered, writes the environment.
pub fn run(step: &Step) -> Result<()> {
    let plan: Plan = postcard::from_bytes(&step.prepared())?;
    if let Some(ttl) = plan.ttl {
        step.set_ttl_nanoseconds(ttl);
    }
    let gathering = Gathering::run(step, &plan)?;
    // Crossplane feeds the context back into its next call, so nothing is written before the last.
    if gathering.is_waiting {
        return Ok(());
    }
    if gathering.has_asked || plan.default_data.is_some() {
        environment::write(step, &plan, &gathering.selected)?;
    }
    if plan.list_environments {
        environment::write_list(step, &gathering.selected);
    }
    gathering.record.map_or(Ok(()), Record::compose)
}
