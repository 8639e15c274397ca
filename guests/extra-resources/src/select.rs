//! Asks Crossplane for a source's objects, and chooses among them.

use bulkhead_sdk::{Criteria, Document, Result, Step, Value, bail};
use bulkhead_selectors::{Fetcher, labels, requirement_name, sort};

use crate::plan::{Choice, Selector, Source};

/// The objects that were found, or `None` until Crossplane has answered.
pub fn ask(step: &Step, fetcher: &Fetcher, source: &Source) -> Result<Option<Vec<Document>>> {
    let namespace = source.namespace.as_deref().unwrap_or_default();
    let scope = [source.api_version.as_str(), source.kind.as_str(), namespace].into_iter();
    // A name is one term and labels are pairs, so the two never give the same terms.
    let (requirement, criteria) = match &source.choice {
        Choice::Named(name) => {
            let requirement = requirement_name(&source.into, scope.chain([name.as_str()]));
            (requirement, Criteria::Name(name.clone()))
        }
        Choice::Labelled(selector) => {
            let labels = labels::resolve(step, &selector.matchers, &Value::Null)?;
            // With all of its labels skipped, it would match what its author ruled out.
            if labels.is_empty() && !selector.matchers.is_empty() {
                return Ok(Some(Vec::new()));
            }
            let requirement = requirement_name(&source.into, scope.chain(labels::terms(&labels)));
            (requirement, Criteria::Labels(labels.into_iter().collect()))
        }
    };
    let selector = bulkhead_sdk::Selector {
        api_version: source.api_version.clone(),
        kind: source.kind.clone(),
        criteria,
        namespace: source.namespace.clone(),
    };
    Ok(fetcher.require(&requirement, &selector))
}

/// The source's list, or `None` for an optional reference that found nothing.
pub fn choose(
    source: &Source,
    found: Vec<Document>,
    optional: bool,
) -> Result<Option<Vec<Document>>> {
    let kind = &source.kind;
    match (&source.choice, found.len()) {
        (Choice::Named(_), 0) if optional => Ok(None),
        (Choice::Named(name), 0) => bail!(
            "the {kind} {name:?} was not found; \
             create it, check the entry's namespace, or set policy.resolution: Optional"
        ),
        (Choice::Named(_), 1) => Ok(Some(found)),
        (Choice::Named(name), count) => {
            bail!(
                "{count} objects of the kind {kind} are named {name:?}; set the entry's namespace"
            )
        }
        (Choice::Labelled(selector), _) => among_matches(selector, kind, found).map(Some),
    }
}

fn among_matches(selector: &Selector, kind: &str, found: Vec<Document>) -> Result<Vec<Document>> {
    let count = found.len();
    if (count as u64) < selector.min {
        bail!(
            "minMatch asks for {} of the kind {kind}, but the selector matches {count}; \
             create more, or lower minMatch",
            selector.min
        );
    }
    if found.is_empty() {
        return Ok(found);
    }
    let sorted = sort(found, &selector.sort_by);
    let mut objects = sorted.map_err(|error| error.at("/selector/sortByFieldPath"))?.objects;
    objects.truncate(selector.max.and_then(|max| max.try_into().ok()).unwrap_or(usize::MAX));
    Ok(objects)
}
