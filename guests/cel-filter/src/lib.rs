//! Drops desired resources by CEL expressions, as function-cel-filter does.

mod check;
mod names;

use bulkhead_cel::{Arena, Evaluator, Program, Scope, compile};
use bulkhead_runtime as _;
use bulkhead_sdk::{Error, ObjectMeta, Preparation, Result, Step};
use serde::{Deserialize, Serialize};

pub use crate::check::check;
use crate::names::Names;

bulkhead_sdk::export!(run, prepare: prepare, check: check);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: Option<String>,
    #[serde(rename = "metadata")]
    _metadata: Option<ObjectMeta>,
    ttl: Option<String>,
    filters: Option<Vec<InputFilter>>,
}

impl Input {
    /// The TTL in nanoseconds, if one is set.
    fn ttl(&self) -> Result<Option<i64>> {
        bulkhead_input::ttl(self.ttl.as_deref(), "/ttl")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InputFilter {
    name: Option<String>,
    expression: Option<String>,
}

/// What a run needs of the input.
#[derive(Serialize, Deserialize)]
struct Plan<'a> {
    ttl: Option<i64>,
    #[serde(borrow)]
    filters: Vec<Filter<'a>>,
}

/// A filter as `prepare` leaves it.
#[derive(Serialize, Deserialize)]
struct Filter<'a> {
    names: Names,
    #[serde(borrow)]
    keep: Program<'a>,
}

/// Checks the input, and compiles its names and expressions.
pub fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    let arena = Arena::default();
    let input = preparation.input::<Input>()?;
    let ttl = input.ttl()?;
    let mut filters = Vec::new();
    for (index, filter) in input.filters.into_iter().flatten().enumerate() {
        let names = Names::new(filter.name.unwrap_or_default())
            .map_err(|error| Error::from(error).at(&format!("/filters/{index}/name")))?;
        let keep = compile(&arena, &filter.expression.unwrap_or_default(), Scope::Request)
            .map_err(blame_expression(index))?;
        filters.push(Filter { names, keep });
    }
    Ok(postcard::to_stdvec(&Plan { ttl, filters })?)
}

/// Takes out each desired resource that a false filter names.
pub fn run(step: &Step) -> Result<()> {
    let prepared = step.prepared();
    let Plan { ttl, filters } = postcard::from_bytes(&prepared)?;
    if let Some(ttl) = ttl {
        step.set_ttl_nanoseconds(ttl);
    }
    let arena = Arena::default();
    let mut evaluator = Evaluator::new(&arena, step);

    // Every expression runs, whether or not it names a resource, and sees them all still there.
    let mut dropped = Vec::new();
    for (index, filter) in filters.iter().enumerate() {
        if !evaluator.on_request(filter.keep).map_err(blame_expression(index))? {
            dropped.push(&filter.names);
        }
    }
    dropped.into_iter().try_for_each(|names| names.remove(step))
}

fn blame_expression(index: usize) -> impl Fn(bulkhead_cel::Error) -> Error {
    move |error| error.at(&format!("/filters/{index}/expression"))
}

#[test]
fn the_crd_is_current() {
    let description = "Drops desired resources by CEL expressions.";
    bulkhead_crd::check::<Input>("cel.fn.crossplane.io/v1beta1", "Filters", description);
}
