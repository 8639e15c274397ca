//! `ExtraResources` and `RequiredResources`. Each takes the other's spelling of a selector too.
//!
//! A selector is read as the program wrote it, with its `None` and `Undefined`: to leave out a name
//! or a label that has no value would select more than the author meant.

use std::collections::BTreeMap;

use bulkhead_kcl_lang::value::{Dict, Str, Value};
use bulkhead_sdk::{Channel, Criteria, Error, Result, Selector, Step, bail};

use crate::data;
use crate::items::Item;

const LABELS: &str = "matchLabels";
const NAME: [&str; 2] = ["name", "matchName"];
const NAMESPACE: [&str; 2] = ["namespace", "matchNamespace"];
const FIELDS: [&str; 7] =
    ["apiVersion", "kind", LABELS, NAME[0], NAME[1], NAMESPACE[0], NAMESPACE[1]];

#[derive(Default)]
pub struct Requirements(BTreeMap<(Channel, String), Selector>);

impl Requirements {
    pub fn read(&mut self, channel: Channel, item: &Item) -> Result<()> {
        let all = match item.member_as_written("requirements") {
            Some(Value::Dict(all)) => all,
            Some(Value::None) => return Ok(()),
            None | Some(Value::Undefined) => bail!("it needs the field requirements"),
            Some(other) => bail!("requirements is a {}; make it a dict", other.type_name()),
        };
        for (key, requirement) in data::members(&all).filter(|(key, _)| !item.hides(key)) {
            let fields = match requirement {
                Value::Dict(fields) => fields,
                Value::None | Value::Undefined => continue,
                other => bail!("requirements.{key} is a {}; make it a dict", other.type_name()),
            };
            let selector = selector(&fields)
                .map_err(|error| Error::new(format!("requirements.{key}.{}", error.message())))?;
            if self.0.insert((channel, key.to_string()), selector).is_some() {
                bail!("an earlier item has a requirement named {key:?} too; rename one");
            }
        }
        Ok(())
    }

    pub fn apply(&self, step: &Step) {
        for ((channel, name), selector) in &self.0 {
            step.require_via(*channel, name, selector);
        }
    }
}

/// An error begins with the field at fault.
fn selector(fields: &Dict) -> Result<Selector> {
    let is_unknown = |key: &Str| !FIELDS.contains(&&**key) && !key.starts_with('_');
    if let Some(key) = data::members(fields).map(|(key, _)| key).find(is_unknown) {
        bail!("{key}: {}", bulkhead_strict::unknown("field", &key, &FIELDS));
    }
    let labels = labels(fields)?;
    let criteria = match either(fields, NAME)? {
        Some(_) if !labels.is_empty() => {
            bail!("{LABELS} stands beside a name, and Crossplane takes only one; remove the other")
        }
        Some(name) => Criteria::Name(name),
        None => {
            refuse_widening(fields, !labels.is_empty())?;
            Criteria::Labels(labels)
        }
    };
    Ok(Selector {
        api_version: text(fields, "apiVersion")?.unwrap_or_default(),
        kind: text(fields, "kind")?.unwrap_or_default(),
        criteria,
        namespace: either(fields, NAMESPACE)?,
    })
}

/// Fails if a selector lists more resources because a field that it has lacks a value.
fn refuse_widening(fields: &Dict, has_labels: bool) -> Result<()> {
    // An instance has every optional attribute of its schema, set or not.
    let is_written = |key: &str| {
        fields
            .instance()
            .is_none_or(|instance| instance.configured.iter().any(|given| *given == key))
    };
    let lacks_value = |key: &&str| match fields.get(key) {
        Some(Value::Str(text)) => text.is_empty() && NAME.contains(key),
        Some(value) => value.is_nullish() && is_written(key),
        None => false,
    };
    let mut narrowing = Vec::new();
    if !has_labels {
        narrowing.extend([NAME[0], NAME[1], LABELS]);
    }
    if either(fields, NAMESPACE)?.is_none() {
        narrowing.extend(NAMESPACE);
    }
    if let Some(key) = narrowing.into_iter().find(lacks_value) {
        bail!(
            "{key} has no value, which would select more resources; put the requirement under an \
             if until it has one, or remove the field"
        );
    }
    Ok(())
}

fn labels(fields: &Dict) -> Result<Vec<(String, String)>> {
    let labels = match fields.get(LABELS) {
        Some(Value::Dict(labels)) => labels,
        None | Some(Value::None | Value::Undefined) => return Ok(Vec::new()),
        Some(other) => bail!("{LABELS} is a {}; make it a dict", other.type_name()),
    };
    let mut sorted = BTreeMap::new();
    for (key, value) in data::members(&labels) {
        match value {
            Value::Str(text) => sorted.insert(key.to_string(), text.to_string()),
            Value::None | Value::Undefined => bail!(
                "{LABELS}[{key}] has no value; put the requirement under an if until it has one"
            ),
            other => bail!("{LABELS}[{key}] has the type {}; use str()", other.type_name()),
        };
    }
    Ok(sorted.into_iter().collect())
}

/// The text of a field that has two spellings.
fn either(fields: &Dict, [one, other]: [&str; 2]) -> Result<Option<String>> {
    match (text(fields, one)?, text(fields, other)?) {
        (Some(first), Some(second)) if first != second => {
            bail!("{one} and {other} mean the same, but differ; remove one")
        }
        (first, second) => Ok(first.or(second)),
    }
}

fn text(fields: &Dict, key: &str) -> Result<Option<String>> {
    match fields.get(key) {
        None | Some(Value::None | Value::Undefined) => Ok(None),
        Some(Value::Str(text)) if text.is_empty() => Ok(None),
        Some(Value::Str(text)) => Ok(Some(text.to_string())),
        Some(other) => bail!("{key} has the type {}; use str()", other.type_name()),
    }
}
