//! Chooses among the configs that Crossplane found for a source.

use bulkhead_sdk::{Document, Result, Step, bail};
use bulkhead_selectors::sort;

use crate::plan::{Mode, Selector};

/// Enough names to recognise a selector that is too wide, in an event of readable length.
const MAX_NAMES_SHOWN: usize = 5;

/// The original sorts with Go's `sort.Slice`, which keeps ties in order only up to this many items.
const MAX_STABLE_IN_GO: usize = 12;

pub fn named(name: &str, found: Vec<Document>, optional: bool) -> Result<Vec<Document>> {
    match found.len() {
        0 if !optional => bail!(
            "the EnvironmentConfig {name:?} does not exist; \
             create it, or set policy.resolution: Optional"
        ),
        0 | 1 => Ok(found),
        count => bail!("{count} EnvironmentConfigs are named {name:?}; keep one"),
    }
}

pub fn labelled(
    step: &Step,
    selector: &Selector,
    found: Vec<Document>,
    optional: bool,
) -> Result<Vec<Document>> {
    match (&selector.mode, found.len()) {
        (_, 0) if optional => Ok(found),
        (Mode::Single, 0) | (Mode::Multiple { min: 1.., .. }, 0) => bail!(
            "the selector matches no EnvironmentConfig; \
             create one, or set policy.resolution: Optional"
        ),
        (Mode::Single, 1) | (Mode::Multiple { .. }, 0) => Ok(found),
        (Mode::Single, count) => {
            let names: Vec<String> = found.iter().take(MAX_NAMES_SHOWN).map(name).collect();
            bail!(
                "the selector matches {count} EnvironmentConfigs, among them {}; \
                 narrow it to one, or set mode: Multiple",
                names.join(", ")
            )
        }
        (Mode::Multiple { min, .. }, count) if (count as u64) < *min => {
            bail!("minMatch asks for {min} EnvironmentConfigs, but the selector matches {count}")
        }
        (Mode::Multiple { max, sort_by, .. }, _) => {
            let mut sorted =
                sorted(step, found, sort_by).map_err(|e| e.at("/selector/sortByFieldPath"))?;
            sorted.truncate(max.and_then(|max| max.try_into().ok()).unwrap_or(usize::MAX));
            Ok(sorted)
        }
    }
}

pub fn name(config: &Document) -> String {
    config.get("/metadata/name").ok().flatten().unwrap_or_default()
}

fn sorted(step: &Step, configs: Vec<Document>, sort_by: &str) -> Result<Vec<Document>> {
    let sorted = sort(configs, sort_by)?;
    if sorted.has_moved_ties && sorted.objects.len() > MAX_STABLE_IN_GO {
        let message = format!(
            "a selector matches more than {MAX_STABLE_IN_GO} EnvironmentConfigs, and some have \
             the same {sort_by}; those merge in the order of their names, which \
             function-environment-configs may not have kept; give each its own value"
        );
        step.warn("BulkheadTiedOrder", message);
    }
    Ok(sorted.objects)
}
