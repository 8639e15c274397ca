//! Puts objects of the cluster in the context, as function-extra-resources does.
//!
//! - `input` checks the step's input, and turns it into a `plan`.
//! - `select` asks Crossplane for each source's objects, and chooses among them.
//! - `context` adds them to what earlier steps left.

mod check;
mod context;
mod input;
mod plan;
mod select;

use bulkhead_runtime as _;
use bulkhead_sdk::{Channel, Preparation, Result, Step};
use bulkhead_selectors::Fetcher;

pub use crate::check::check;
use crate::plan::Plan;

bulkhead_sdk::export!(run, prepare: prepare, check: check);

/// Checks the input, and encodes the plan that each run follows.
pub fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    let plan = preparation.input::<input::Input>()?.into_plan()?;
    Ok(postcard::to_stdvec(&plan)?)
}

/// Asks for the objects and, once Crossplane has answered, writes them to the context.
pub fn run(step: &Step) -> Result<()> {
    let plan: Plan = postcard::from_bytes(&step.prepared())?;
    if let Some(ttl) = plan.ttl {
        step.set_ttl_nanoseconds(ttl);
    }
    // The original writes its key, even an empty one, only in a call that brings answers.
    if plan.sources.is_empty() && step.required_names(Channel::RequiredResources).is_empty() {
        return Ok(());
    }

    let fetcher = Fetcher::new(step);
    let mut answers = Vec::with_capacity(plan.sources.len());
    for source in &plan.sources {
        answers.push(select::ask(step, &fetcher, source).map_err(source.blame())?);
    }
    // Crossplane feeds the context back into its next call, so nothing is written before the last.
    let Some(answers) = answers.into_iter().collect::<Option<Vec<_>>>() else { return Ok(()) };

    let mut lists = Vec::with_capacity(answers.len());
    for (source, found) in plan.sources.iter().zip(answers) {
        let chosen = select::choose(source, found, plan.optional).map_err(source.blame())?;
        lists.extend(chosen.map(|objects| (source.into.as_str(), objects)));
    }
    context::write(step, &plan.context_key, &lists)
}
