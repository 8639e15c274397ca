//! Readiness checks.

use bulkhead_go::conditions;
use bulkhead_sdk::{Result, bail};

use crate::objects::{Observed, Readable};
use crate::patch::reach;
use crate::path::{FieldPath, Miss, Shown};
use crate::plan::{Check, Expected};
use crate::tree::Node;

/// Whether a resource passes every check. An error points into the template.
pub fn is_ready<'a>(resource: &mut Observed<'a>, checks: &[Check<'a>]) -> Result<bool> {
    for (index, check) in checks.iter().enumerate() {
        let passed = match check {
            Check::None => true,
            Check::Condition { name, status } => condition(resource, name) == Some(status),
            Check::Field(path, expected) => reach(path)
                .and_then(|path| field_matches(resource, path, expected))
                .map_err(|error| error.at(&format!("/readinessChecks/{index}")))?,
        };
        if !passed {
            return Ok(false);
        }
    }
    Ok(true)
}

fn field_matches<'a>(
    resource: &mut Observed<'a>,
    path: &FieldPath<'a>,
    expected: &Expected<'_>,
) -> Result<bool> {
    let value = match resource.read(path) {
        Ok(value) => value,
        Err(Miss::NotFound) => return Ok(false),
        Err(Miss::Failed(error)) => return Err(error),
    };
    let path = Shown(&path.segments);
    match (expected, &value) {
        (Expected::Present, _) => Ok(true),
        (Expected::Bool(wanted), Node::Text("true")) => Ok(*wanted),
        (Expected::Bool(wanted), Node::Text("false")) => Ok(!wanted),
        (Expected::Bool(_), _) => bail!("{path} is {}, not a boolean", value.describe()),
        (Expected::String(wanted), _) => match value.as_str() {
            Some(found) => Ok(found == *wanted),
            None => bail!("{path} is {}, not a string", value.describe()),
        },
        (Expected::Integer(wanted), _) => match value.to_json().parse::<i64>() {
            Ok(found) => Ok(found == *wanted),
            Err(_) => bail!("{path} is {}, not a 64-bit integer", value.describe()),
        },
    }
}

/// A condition's status; `None` if Go could not decode the resource's conditions.
///
/// Both the name and the status are escaped as in JSON.
fn condition<'a>(resource: &Observed<'a>, name: &str) -> Option<&'a str> {
    if let Some(Node::Text(listed)) = resource.at("/status/conditions") {
        return conditions::status(listed, name);
    }
    let Node::Text(status) = resource.at("/status")? else { return None };
    (status == "null" || status.starts_with('{')).then_some("Unknown")
}
