//! Marks composed resources as ready, as function-auto-ready does.
//!
//! - `input` checks the step's input, and `duration` reads its `ttl`.
//! - `conditions` looks for a `Ready` condition, and `kinds` judges Kubernetes' own kinds.
//! - `shape` and `schemas` tell whether an object's fields have the types that its kind gives them.

mod conditions;
mod duration;
mod input;
mod kinds;
mod schemas;
mod shape;

use bulkhead_sdk::{Desired, Preparation, Readiness, Result, Step};

bulkhead_sdk::export!(run, prepare: prepare);

/// Checks the input. All that a run needs of it is the TTL, if it sets one.
pub fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    let ttl = preparation.input::<input::Input>()?.into_ttl()?;
    Ok(ttl.map_or_else(Vec::new, |nanoseconds| nanoseconds.to_le_bytes().to_vec()))
}

/// Marks each desired resource that is ready, unless an earlier step has decided.
pub fn run(step: &Step) -> Result<()> {
    if let Ok(ttl) = step.prepared().try_into() {
        step.set_ttl_nanoseconds(i64::from_le_bytes(ttl));
    }
    for name in step.desired_names() {
        let desired = step.desired(&name);
        keep_only_body_and_readiness(step, &name, &desired);
        if desired.readiness() == Readiness::Unspecified
            && let Some(observed) = step.observed(name).body()
            && (conditions::is_ready(&observed) || kinds::is_healthy(&observed))
        {
            desired.set_readiness(Readiness::Ready);
        }
    }
    Ok(())
}

/// The original rebuilds each resource from those two parts, and later steps can tell.
fn keep_only_body_and_readiness(step: &Step, name: &str, desired: &Desired) {
    if desired.body().is_none() {
        desired.set_body_json("{}");
    }
    if !desired.connection_details().is_empty() {
        desired.set_connection_details(&[]);
        step.warn(
            "BulkheadConnectionDetailsDropped",
            format!(
                "the desired connection details of composed resource {name:?} are dropped; \
                 set them on the composite resource, whose details Crossplane publishes"
            ),
        );
    }
}
