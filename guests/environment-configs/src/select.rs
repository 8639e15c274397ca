//! Chooses among the configs that Crossplane found for a source.

use std::cmp::Ordering;

use bulkhead_sdk::{Document, Result, Step, Value, bail};

use crate::path::Path;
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

/// A config that lacks the field sorts as `""` or as 0.
fn sorted(step: &Step, configs: Vec<Document>, sort_by: &str) -> Result<Vec<Document>> {
    let path = Path::parse(sort_by)?;
    let keys = configs.iter().map(|config| path.read(config)).collect::<Result<Vec<_>>>()?;
    let present = || keys.iter().flatten();
    if keys.len() > 1 && !present().all(Value::is_string) && !present().all(Value::is_number) {
        bail!("cannot sort by {sort_by}: its values must be all strings or all numbers");
    }
    let mut keyed: Vec<_> =
        keys.iter().map(|key| SortKey::new(key.as_ref())).zip(configs).collect();
    if !keyed.is_sorted_by(|a, b| a.0 <= b.0) {
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        if keyed.len() > MAX_STABLE_IN_GO && keyed.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            let message = format!(
                "a selector matches more than {MAX_STABLE_IN_GO} EnvironmentConfigs, and some have \
                 the same {sort_by}; those merge in the order of their names, which \
                 function-environment-configs may not have kept; give each its own value"
            );
            step.warn("BulkheadTiedOrder", message);
        }
    }
    Ok(keyed.into_iter().map(|(_, config)| config).collect())
}

/// Among one selector's configs, only one of the two fields varies.
#[derive(PartialEq, PartialOrd)]
struct SortKey<'a>(&'a str, f64);

impl<'a> SortKey<'a> {
    fn new(value: Option<&'a Value>) -> Self {
        let text = value.and_then(Value::as_str).unwrap_or_default();
        Self(text, value.and_then(Value::as_f64).unwrap_or_default())
    }
}
