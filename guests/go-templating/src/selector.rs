//! Reads a requirement of `ExtraResources`. A selector is never wider than it was written.

use bulkhead_go_template::Value;
use bulkhead_sdk::{Criteria, Error, Result, Selector, bail};

use crate::condition::text_field;
use crate::redact::Redactor;
use crate::words::unknown;

const FIELDS: [&str; 6] =
    ["apiVersion", "kind", "matchLabels", "matchName", "matchNamespace", "namespace"];

pub fn read(wanted: &Value, redactor: Redactor<'_>) -> Result<Selector> {
    for (field, _) in members(wanted, "it")? {
        if !FIELDS.contains(&field.as_str()) {
            let what = format!("field {}", redactor.key(field.as_bytes()));
            return Err(unknown(&what, &field, &FIELDS));
        }
    }
    Ok(Selector {
        api_version: text(wanted, "apiVersion")?,
        kind: text(wanted, "kind")?,
        criteria: criteria(wanted, redactor)?,
        namespace: namespace(wanted)?,
    })
}

fn criteria(wanted: &Value, redactor: Redactor<'_>) -> Result<Criteria> {
    let name = text(wanted, "matchName")?;
    let mut labels = Vec::new();
    for (key, value) in members(&wanted.get("matchLabels").unwrap_or(Value::Nil), "matchLabels")? {
        let Some(value) = value.as_str() else {
            let key = redactor.key(key.as_bytes());
            bail!("the label {key} is not a string; give it a value in quotes");
        };
        labels.push((key, value.to_owned()));
    }
    match (name.is_empty(), labels.is_empty()) {
        (false, true) => Ok(Criteria::Name(name)),
        (false, false) => bail!("Crossplane takes matchName or matchLabels, not both; remove one"),
        (true, true) if wanted.get("matchName").is_some() => {
            bail!("matchName is empty; leave out the requirement until the name is known")
        }
        (true, _) => Ok(Criteria::Labels(labels)),
    }
}

fn namespace(wanted: &Value) -> Result<Option<String>> {
    match [&*text(wanted, "namespace")?, &*text(wanted, "matchNamespace")?] {
        ["", ""] => Ok(None),
        [only, ""] | ["", only] => Ok(Some(only.into())),
        [first, second] if first == second => Ok(Some(first.into())),
        _ => bail!("namespace and matchNamespace differ; remove one"),
    }
}

fn text(wanted: &Value, field: &str) -> Result<String> {
    text_field(wanted, field)
        .ok_or_else(|| Error::new(format!("{field} is not a string; put it in quotes")))
}

fn members(object: &Value, what: &str) -> Result<Vec<(String, Value)>> {
    let entries = match object {
        Value::Map(map) => map.entries(),
        Value::Nil => Vec::new(),
        _ => bail!("{what} must be an object"),
    };
    Ok(entries
        .into_iter()
        .map(|(key, value)| (String::from_utf8_lossy(&key).into(), value))
        .collect())
}
