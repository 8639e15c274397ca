//! Items that are messages to the function.

use bulkhead_sdk::{Channel, Error, Result, Step, bail};
use serde::de::DeserializeOwned;

use super::connection::Details;
use super::reports::Reports;
use super::requirements::Requirements;
use crate::data::{self, Json, Object};
use crate::items::Item;

pub const API_VERSION: &str = "meta.krm.kcl.dev/v1alpha1";

const KINDS: [&str; 6] = [
    "CompositeConnectionDetails",
    "Conditions",
    "Context",
    "Events",
    "ExtraResources",
    "RequiredResources",
];

/// What the messages so far add up to.
#[derive(Default)]
pub struct Meta {
    details: Details,
    reports: Reports,
    requirements: Requirements,
    context: Object,
}

impl Meta {
    pub fn read(&mut self, item: &Item) -> Result<()> {
        match &*item.text("kind") {
            "CompositeConnectionDetails" => self.details.read(item.member("data")?)?,
            "Conditions" => self.reports.add_conditions(field(item, "conditions")?)?,
            "Events" => self.reports.add_events(field(item, "events")?)?,
            "ExtraResources" => self.requirements.read(Channel::ExtraResources, item)?,
            "RequiredResources" => self.requirements.read(Channel::RequiredResources, item)?,
            "Context" => {
                for (key, value) in field::<Option<Object>>(item, "data")?.unwrap_or_default() {
                    data::merge(self.context.entry(key).or_insert(Json::Null), value);
                }
            }
            other => bail!("{}", bulkhead_strict::unknown("kind", other, &KINDS)),
        }
        Ok(())
    }

    pub fn apply(self, step: &Step) -> Result<()> {
        self.details.apply(step);
        self.requirements.apply(step);
        self.reports.apply(step);
        for (key, value) in self.context {
            let earlier = step.context(&key).filter(|_| value.is_object());
            let mut merged = earlier.map_or(Ok(Json::Null), |earlier| earlier.decode())?;
            data::merge(&mut merged, value);
            step.set_context(&key, &merged)?;
        }
        Ok(())
    }
}

/// Decodes a member that the item must have.
fn field<T: DeserializeOwned>(item: &Item, key: &str) -> Result<T> {
    let value = item.member(key)?.ok_or_else(|| Error::new(format!("it needs the field {key}")))?;
    data::decode(key, &data::to_json(&value)?)
}
