//! `ExtraResources` and `RequiredResources`, which spell a selector differently.

use std::collections::BTreeMap;

use bulkhead_sdk::{Channel, Criteria, Result, Selector, Step, bail};
use serde::Deserialize;

use super::meta::field;
use super::some_of;
use crate::data::Json;
use crate::input::or_zero;
use crate::items::Item;

#[derive(Default)]
pub struct Requirements {
    selectors: BTreeMap<(Channel, String), Selector>,
    /// Fields that are spelt for the other kind, or for none.
    ignored: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Requirement {
    #[serde(deserialize_with = "or_zero")]
    api_version: String,
    #[serde(deserialize_with = "or_zero")]
    kind: String,
    #[serde(deserialize_with = "or_zero")]
    match_labels: BTreeMap<String, Option<String>>,
    #[serde(flatten)]
    others: BTreeMap<String, Json>,
}

impl Requirements {
    pub fn read(&mut self, channel: Channel, item: &Item) -> Result<()> {
        let (name_key, namespace_key) = match channel {
            Channel::ExtraResources => ("matchName", "matchNamespace"),
            Channel::RequiredResources => ("name", "namespace"),
        };
        let all: Option<BTreeMap<String, Option<Requirement>>> = field(item, "requirements")?;
        for (key, requirement) in all.unwrap_or_default() {
            let Requirement { api_version, kind, match_labels, mut others } =
                requirement.unwrap_or_default();
            let mut text = |field| match others.remove(field) {
                None | Some(Json::Null) => Ok(None),
                Some(Json::String(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
                Some(_) => bail!("requirements.{key}.{field} must be a string"),
            };
            let name = text(name_key)?;
            let namespace = text(namespace_key)?;
            self.ignored.extend(others.keys().map(|other| format!("{key}.{other}")));

            let labels =
                match_labels.into_iter().map(|(label, it)| (label, it.unwrap_or_default()));
            let criteria = name.map_or_else(|| Criteria::Labels(labels.collect()), Criteria::Name);
            let selector = Selector { api_version, kind, criteria, namespace };
            if self.selectors.insert((channel, key.clone()), selector).is_some() {
                bail!("an earlier item has a requirement named {key:?} too; rename one");
            }
        }
        Ok(())
    }

    pub fn apply(&self, step: &Step) {
        for ((channel, name), selector) in &self.selectors {
            step.require_via(*channel, name, selector);
        }
        if !self.ignored.is_empty() {
            let message = format!(
                "these fields of requirements have no effect: {}; ExtraResources takes matchName \
                 and matchNamespace, and RequiredResources takes name and namespace",
                some_of(&self.ignored)
            );
            step.warn("BulkheadRequirementFieldIgnored", message);
        }
    }
}
