//! A Kptfile's `when`: a CEL condition on the resources that a function would get.

use bulkhead_cel::{Arena, Scope, compile, on_resources};
use bulkhead_sdk::krm::{Finding, Item, ResourceList};
use bulkhead_sdk::{Error, Result, Value};

/// Answers with one result, whose message is `true` or `false`.
pub fn run(list: &ResourceList) -> Result<()> {
    let config: Value = list.config()?;
    let expression = config["data"]["expression"].as_str().unwrap_or_default();
    let arena = Arena::default();
    let is_met = compile(&arena, expression, Scope::Resources)
        .and_then(|program| on_resources(&arena, program, list.items().iter().map(Item::json)))
        .map_err(|error| Error::new(error.to_string()))?;
    list.report(Finding::info(is_met.to_string()));
    Ok(())
}
