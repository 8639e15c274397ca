//! Keeps a guest from acting on an answer to a selector that it no longer asks for.
//!
//! Crossplane may open a step with answers to the last reconcile's requirements, under their names
//! and without their selectors. It calls again once it sees the new selectors. But by then the
//! guest's context has been kept, and a Fatal result has ended the reconcile, as it will the next.
//!
//! So where an answer does not `fit` its selector, or the guest fails, the guest runs again without
//! the answers in doubt. A Chain needs none of this: its names tell the selectors.

mod fit;

use std::collections::BTreeSet;

use bulkhead_proto::MAX_CALLS_PER_STEP;
use bulkhead_proto::v1::{ResourceSelector, RunFunctionRequest};

use self::fit::Fit;
use crate::Answer;

/// A requirement whose only use is that Crossplane fetches all of them anew, and calls again.
const REFETCH: &str = "bulkhead.fn.crossplane.io/refetch";

/// Answers a request with `run_guest`, which it may call several times.
pub async fn run<F: Future<Output = Answer>>(
    request: RunFunctionRequest,
    run_guest: impl Fn(RunFunctionRequest) -> F,
) -> Answer {
    let mut request = request;
    let is_refetched = request.required_resources.remove(REFETCH).is_some();
    // The releases that announce no capabilities open with nothing but what the Composition declares.
    let is_recent = request.meta.as_ref().is_some_and(|meta| !meta.capabilities.is_empty());
    if is_refetched || !is_recent || request.required_resources.is_empty() {
        return run_guest(request).await;
    }
    let first = run_guest(request.clone()).await;
    let run_with = |shown: &BTreeSet<String>| {
        let mut request = request.clone();
        request.required_resources.retain(|name, _| shown.contains(name));
        Box::pin(run_guest(request))
    };
    let better = if first.response.fatal().is_some() {
        replay_rounds(&request, run_with).await
    } else {
        run_without_misfits(&request, &first, run_with).await
    };
    better.unwrap_or(first)
}

async fn run_without_misfits<F: Future<Output = Answer>>(
    request: &RunFunctionRequest,
    first: &Answer,
    run_with: impl Fn(&BTreeSet<String>) -> F,
) -> Option<Answer> {
    let misfits: Vec<_> = answered(first, request).filter(|asked| asked.fit == Fit::No).collect();
    if misfits.is_empty() {
        return None;
    }
    let mut shown: BTreeSet<_> = request.required_resources.keys().cloned().collect();
    shown.retain(|name| misfits.iter().all(|misfit| misfit.name != name));
    let second = run_with(&shown).await;
    // Otherwise the guest has gone on to its next question under one name, and needs the answer.
    let asks_the_same = misfits.iter().all(|misfit| {
        selectors(&second)
            .any(|(name, selector)| name == misfit.name && selector == misfit.selector)
    });
    (asks_the_same && second.response.fatal().is_none()).then_some(second)
}

/// After a failure: starts with no answers, and adds those that the guest asks for, while they fit.
async fn replay_rounds<F: Future<Output = Answer>>(
    request: &RunFunctionRequest,
    run_with: impl Fn(&BTreeSet<String>) -> F,
) -> Option<Answer> {
    let mut shown = BTreeSet::new();
    for _ in 0..MAX_CALLS_PER_STEP {
        let mut round = run_with(&shown).await;
        if round.response.fatal().is_some() {
            return None;
        }
        let new: Vec<_> =
            answered(&round, request).filter(|new| !shown.contains(new.name)).collect();
        // Crossplane is sure to find something else for such a selector, and so to call again.
        if new.iter().any(|asked| asked.fit == Fit::No) {
            return Some(round);
        }
        if new.is_empty() {
            return None;
        }
        let is_first_round = shown.is_empty();
        shown.extend(new.iter().map(|asked| asked.name.clone()));
        if request.required_resources.keys().all(|name| shown.contains(name)) {
            // A guest that asks in several rounds has too few calls left for fetching anew.
            let doubt = new.iter().find(|asked| is_first_round && asked.fit == Fit::Maybe)?;
            let selector = doubt.selector.clone();
            round.response.requirements.as_mut()?.resources.insert(REFETCH.into(), selector);
            return Some(round);
        }
    }
    None
}

/// A requirement to which the request has an answer.
struct Answered<'a> {
    name: &'a String,
    selector: &'a ResourceSelector,
    fit: Fit,
}

fn answered<'a>(
    answer: &'a Answer,
    request: &'a RunFunctionRequest,
) -> impl Iterator<Item = Answered<'a>> {
    selectors(answer).filter_map(|(name, selector)| {
        Some(Answered {
            name,
            selector,
            fit: fit::of(request.required_resources.get(name)?, selector),
        })
    })
}

/// Crossplane opens with the answers to both kinds of requirement in `required_resources`.
fn selectors(answer: &Answer) -> impl Iterator<Item = (&String, &ResourceSelector)> {
    let requirements = answer.response.requirements.iter();
    requirements.flat_map(|asked| asked.resources.iter().chain(&asked.extra_resources))
}

#[cfg(test)]
mod tests;
