//! Merges EnvironmentConfigs into the context, as function-environment-configs does.
//!
//! - `input` checks the step's input, and turns it into a `plan`.
//! - `fetch` asks Crossplane for each source's candidates, and `select` chooses among them.
//! - `record` keeps a choice from one reconcile to the next.
//! - `environment` layers the chosen data, with `merge`.
//! - `path` reads field paths.

mod check;
mod environment;
mod fetch;
mod input;
mod merge;
mod path;
mod plan;
mod record;
mod select;

use bulkhead_runtime as _;
use bulkhead_sdk::{Document, Preparation, Result, Step};

pub use crate::check::check;
use crate::fetch::{Fetcher, Labels};
use crate::plan::{Choice, Plan, Source};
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
    for ignored in &plan.ignored {
        step.warn("BulkheadInputIgnored", ignored);
    }

    let fetcher = Fetcher::new(step);
    let labels = plan.sources.iter().map(|source| fetcher.ask(source).map_err(source.blame()));
    let labels: Vec<Labels> = labels.collect::<Result<_>>()?;
    if !plan.has_source_list || !fetcher.is_answered() {
        if plan.default_data.is_some() && !fetcher.has_asked() {
            step.warn(
                "BulkheadDefaultDataIgnored",
                "spec.defaultData is not applied, because the step asks for no EnvironmentConfig; \
                 add a Reference to spec.environmentConfigs, under policy.resolution: Optional",
            );
        }
        return Ok(());
    }

    let mut record =
        plan.record_name.as_deref().map(|name| Record::open(step, name)).transpose()?;
    let mut selected: Vec<(&Source, Document)> = Vec::new();
    for (source, labels) in plan.sources.iter().zip(labels) {
        let Some(candidates) = fetcher.answer(source) else { continue };
        let chosen = match &source.choice {
            Choice::Named(name) => select::named(name, candidates, plan.optional),
            Choice::Labelled(selector) => {
                let matches = record::without_records(candidates);
                match &mut record {
                    Some(record) => record.select(selector, labels, matches, plan.optional),
                    None => select::labelled(step, selector, matches, plan.optional),
                }
            }
        };
        selected.extend(chosen.map_err(source.blame())?.into_iter().map(|config| (source, config)));
    }

    environment::write(step, plan.default_data.as_deref(), &selected)?;
    if plan.list_environments {
        environment::write_list(step, &selected);
    }
    record.map_or(Ok(()), Record::compose)
}
