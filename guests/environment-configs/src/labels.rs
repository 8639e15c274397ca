//! Works out the labels that a selector stands for.

use std::collections::BTreeMap;

use bulkhead_sdk::{Composite, Result, Step, Value, bail};

use crate::path::Path;
use crate::plan::{LabelValue, Origin, Selector};

pub type Labels = BTreeMap<String, String>;

/// Of two matchers with one key, the later one that has a value counts.
pub fn resolve(step: &Step, selector: &Selector, environment: &Value) -> Result<Labels> {
    let mut labels = Labels::new();
    for matcher in &selector.matchers {
        let value = value_of(step, &matcher.value, environment).map_err(|error| {
            error.at(&format!("/selector/matchLabels/{}/valueFromFieldPath", matcher.index))
        })?;
        labels.extend(value.map(|value| (matcher.key.clone(), value)));
    }
    Ok(labels)
}

/// `Optional` excuses only absence: to leave out a label for any other reason would select configs
/// that the author ruled out.
fn value_of(step: &Step, label: &LabelValue, environment: &Value) -> Result<Option<String>> {
    let (origin, path, optional) = match label {
        LabelValue::Literal(value) => return Ok(Some(value.clone())),
        LabelValue::Field { origin, path, optional } => (origin, path, *optional),
    };
    let parsed = Path::parse(path)?;
    let found = match origin {
        Origin::Composite => {
            step.observed(Composite).body().map_or(Ok(None), |composite| parsed.read(&composite))?
        }
        Origin::Environment => parsed.read_value(environment.clone())?,
    };
    let (owner, remedy) = match origin {
        Origin::Composite => ("the composite resource", "set it"),
        Origin::Environment => {
            ("the environment", "set it in an earlier step or in a config listed before this one")
        }
    };
    match found {
        Some(Value::String(value)) => Ok(Some(value)),
        Some(_) => bail!("{owner}'s {path} is not a string; take the label from a field that is"),
        None if optional => Ok(None),
        None => bail!("{owner} has no {path}; {remedy}, or use fromFieldPathPolicy: Optional"),
    }
}
