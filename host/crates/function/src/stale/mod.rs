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
use bulkhead_proto::v1::{Requirements, ResourceSelector, RunFunctionRequest};
use bulkhead_sandbox::Usage;

use self::fit::Fit;
use crate::Answer;

/// A requirement whose only use is that Crossplane fetches all of them anew, and calls again.
const REFETCH: &str = "bulkhead.fn.crossplane.io/refetch";

/// Names of requirements.
type Names = BTreeSet<String>;

/// Answers a request with `run_guest`, which it may call several times.
pub async fn run<F: Future<Output = Answer>>(
    mut request: RunFunctionRequest,
    run_guest: impl Fn(RunFunctionRequest) -> F,
) -> Answer {
    let is_refetched = request.required_resources.remove(REFETCH).is_some();
    // The releases that announce no capabilities open with nothing but what the Composition declares.
    let is_recent = request.meta.as_ref().is_some_and(|meta| !meta.capabilities.is_empty());
    if is_refetched || !is_recent || request.required_resources.is_empty() {
        return run_guest(request).await;
    }
    let mut runs = Runs { request: &request, run_guest, usage: Usage::default() };
    let first = runs.without(&Names::new()).await;
    let better = if first.response.fatal().is_some() {
        Box::pin(runs.after_failure()).await
    } else {
        Box::pin(runs.without_misfits(&first)).await
    };
    Answer { usage: runs.usage, ..better.unwrap_or(first) }
}

/// A run that lacks an answer which the guest needs may compose too little. So such a run is the step's
/// answer only if Crossplane is sure to call again: it asks in `resources` for something that the request
/// does not hold.
struct Runs<'a, R> {
    request: &'a RunFunctionRequest,
    run_guest: R,
    usage: Usage,
}

impl<F: Future<Output = Answer>, R: Fn(RunFunctionRequest) -> F> Runs<'_, R> {
    async fn without(&mut self, hidden: &Names) -> Answer {
        let mut request = self.request.clone();
        request.required_resources.retain(|name, _| !hidden.contains(name));
        let answer = (self.run_guest)(request).await;
        self.usage += answer.usage;
        answer
    }

    async fn without_misfits(&mut self, first: &Answer) -> Option<Answer> {
        let asked = first.response.requirements.as_ref()?;
        let misfits: Vec<_> =
            answered(asked, self.request).filter(|one| one.fit == Fit::No).collect();
        let mut hidden = leftovers(asked, self.request);
        hidden.extend(misfits.iter().map(|misfit| misfit.name.clone()));
        if hidden.is_empty() {
            return None;
        }
        let second = self.without(&hidden).await;
        let asked_again = &second.response.requirements.as_ref()?.resources;
        // Otherwise the guest has gone on to its next question under one name, and needs the answer.
        let asks_the_same = misfits.is_empty()
            || misfits.iter().any(|misfit| asked_again.get(misfit.name) == Some(misfit.selector));
        (asks_the_same && second.response.fatal().is_none()).then_some(second)
    }

    /// Starts with no answers, and adds those that the guest asks for until it fails again.
    async fn after_failure(&mut self) -> Option<Answer> {
        let mut hidden: Names = self.request.required_resources.keys().cloned().collect();
        let mut last_good = None;
        for _ in 0..MAX_CALLS_PER_STEP {
            let round = self.without(&hidden).await;
            if round.response.fatal().is_some() {
                return self.refetch(last_good?);
            }
            let asked = round.response.requirements.as_ref()?;
            let new: Vec<_> =
                answered(asked, self.request).filter(|one| hidden.contains(one.name)).collect();
            if new.iter().any(|one| one.fit == Fit::No) {
                return Some(round);
            }
            if new.is_empty() {
                // The failure comes from an answer that it does not ask for in `resources`.
                let leftovers =
                    Some(leftovers(asked, self.request)).filter(|names| !names.is_empty())?;
                return Some(self.without(&leftovers).await);
            }
            hidden.retain(|name| new.iter().all(|one| one.name != name));
            last_good = Some(round);
        }
        None
    }

    /// Has Crossplane answer this round's requirements anew, if an old answer may have passed for new.
    fn refetch(&self, mut round: Answer) -> Option<Answer> {
        let asked = round.response.requirements.as_mut()?;
        let doubtful =
            answered(asked, self.request).find(|one| one.fit == Fit::Maybe)?.selector.clone();
        asked.resources.insert(REFETCH.into(), doubtful);
        Some(round)
    }
}

/// A requirement in `resources` to which the request has an answer.
struct Answered<'a> {
    name: &'a String,
    selector: &'a ResourceSelector,
    fit: Fit,
}

fn answered<'a>(
    asked: &'a Requirements,
    request: &'a RunFunctionRequest,
) -> impl Iterator<Item = Answered<'a>> {
    asked.resources.iter().filter_map(|(name, selector)| {
        let fit = fit::of(request.required_resources.get(name)?, selector);
        Some(Answered { name, selector, fit })
    })
}

/// The old answers to requirements in `extra_resources`. Crossplane puts them in `required_resources`,
/// and leaves them there in every call, beside the new ones.
fn leftovers(asked: &Requirements, request: &RunFunctionRequest) -> Names {
    let is_left_over = |(name, selector): &(&String, &ResourceSelector)| {
        let old =
            request.required_resources.get(*name).filter(|_| !asked.resources.contains_key(*name));
        old.is_some_and(|old| match request.extra_resources.get(*name) {
            Some(new) => old != new,
            None => fit::of(old, selector) == Fit::No,
        })
    };
    asked.extra_resources.iter().filter(is_left_over).map(|(name, _)| name.clone()).collect()
}

#[cfg(test)]
mod tests;
