//! Works out the labels that a selector stands for.

use std::collections::BTreeMap;

use bulkhead_input::Path;
use bulkhead_sdk::{Composite, Result, Step, Value, bail};

use crate::{LabelValue, Matcher, Origin};

/// Values by key.
pub type Labels = BTreeMap<String, String>;

/// Each key and its value, in the order of the keys, for a requirement's name.
pub fn terms(labels: &Labels) -> impl Iterator<Item = &str> {
    labels.iter().flat_map(|(key, value)| [key.as_str(), value.as_str()])
}

/// Of two matchers with one key, the later one that has a value counts.
pub fn resolve(step: &Step, matchers: &[Matcher], environment: &Value) -> Result<Labels> {
    let mut labels = Labels::new();
    for (index, matcher) in matchers.iter().enumerate() {
        let value = value_of(step, &matcher.value, environment).map_err(|error| {
            error.at(&format!("/selector/matchLabels/{index}/valueFromFieldPath"))
        })?;
        labels.extend(value.map(|value| (matcher.key.clone(), value)));
    }
    Ok(labels)
}

/// `Optional` excuses only absence: to leave out a label for any other reason would select objects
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
