//! Marks composed resources as ready, as function-auto-ready does.
//!
//! - `input` checks the step's input, and `custom` runs its CEL health checks.
//! - `kinds` judges Kubernetes' own kinds, most of which have no `Ready` condition.
//! - `shape` and `schemas` tell whether an object's fields have the types that its kind gives them.

mod check;
mod custom;
mod input;
mod kinds;
mod schemas;
mod shape;

use bulkhead_cel::Arena;
use bulkhead_go::conditions;
use bulkhead_runtime as _;
use bulkhead_sdk::{Document, Preparation, Readiness, Result, Step};
use serde::{Deserialize, Serialize};

pub use crate::check::check;
use crate::custom::Checks;

bulkhead_sdk::export!(run, prepare: prepare, check: check);

/// What a run needs of the input.
#[derive(Serialize, Deserialize)]
struct Plan<'a> {
    ttl: Option<i64>,
    #[serde(borrow)]
    checks: Option<Checks<'a>>,
}

/// Checks the input, and compiles its CEL health checks.
pub fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    let input = preparation.input::<input::Input>()?;
    let arena = Arena::default();
    Ok(postcard::to_stdvec(&Plan { ttl: input.ttl()?, checks: Checks::compile(&arena, &input) })?)
}

/// Marks each desired resource that is ready, unless an earlier step has decided.
pub fn run(step: &Step) -> Result<()> {
    let prepared = step.prepared();
    let plan: Plan = postcard::from_bytes(&prepared)?;
    if let Some(ttl) = plan.ttl {
        step.set_ttl_nanoseconds(ttl);
    }
    if let Some(checks) = plan.checks {
        checks.apply(step);
    }
    for name in step.desired_names() {
        let desired = step.desired(&name);
        // The original gives every resource a body, and later steps can tell.
        if desired.body().is_none() {
            desired.set_body_json("{}");
        }
        if desired.readiness() == Readiness::Unspecified
            && let Some(observed) = step.observed(name).body()
            && (says_ready(&observed) || kinds::is_healthy(&observed))
        {
            desired.set_readiness(Readiness::Ready);
        }
    }
    Ok(())
}

fn says_ready(object: &Document) -> bool {
    let listed = object.json_at("/status/conditions");
    listed.is_some_and(|listed| conditions::status(&listed, "Ready") == Some("True"))
}
