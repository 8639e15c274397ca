//! `Conditions` and `Events`.

use std::collections::BTreeSet;

use bulkhead_sdk::{Condition, ConditionStatus, Result, Severity, Step, StepResult, Target, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::data::{self, Json, Object};

/// The conditions that Crossplane sets itself.
const RESERVED: [&str; 3] = ["Ready", "Synced", "Healthy"];

#[derive(Default)]
pub struct Reports {
    conditions: Overlay,
    events: Overlay,
}

#[derive(Deserialize)]
struct ConditionEntry {
    target: Option<String>,
    force: Option<bool>,
    #[serde(default)]
    condition: ConditionFields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConditionFields {
    r#type: String,
    status: String,
    reason: String,
    message: Option<String>,
}

#[derive(Deserialize)]
struct EventEntry {
    target: Option<String>,
    #[serde(default)]
    event: EventFields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventFields {
    r#type: Option<String>,
    reason: Option<String>,
    message: String,
}

/// A list that each item is decoded into in turn, as Go does it: an entry keeps the fields that the
/// entry in its place had before.
#[derive(Default)]
struct Overlay {
    entries: Vec<Json>,
    length: usize,
}

type Entries = Option<Vec<Option<Object>>>;

impl Reports {
    pub fn read_conditions(&mut self, step: &Step, entries: Entries) {
        self.conditions.warn_if_used(step, "Conditions");
        self.conditions.lay(entries, "condition", &["type", "status", "reason"]);
    }

    pub fn read_events(&mut self, step: &Step, entries: Entries) {
        self.events.warn_if_used(step, "Events");
        self.events.lay(entries, "event", &["message"]);
    }

    pub fn apply(&self, step: &Step) -> Result<()> {
        let mut set = BTreeSet::new();
        for ConditionEntry { target, force, condition } in self.conditions.decode("conditions")? {
            let ConditionFields { r#type: name, status, reason, message } = condition;
            if RESERVED.contains(&&name[..]) {
                bail!("conditions: Crossplane sets the type {name:?} itself; use another");
            }
            let status = match &status[..] {
                "True" => ConditionStatus::Met,
                "False" => ConditionStatus::Unmet,
                _ => ConditionStatus::Unknown,
            };
            if set.insert(name.clone()) || force == Some(true) {
                step.add_condition(&Condition {
                    name,
                    status,
                    reason,
                    message,
                    target: aim(target),
                });
            }
        }
        for EventEntry { target, event } in self.events.decode("events")? {
            let EventFields { r#type, reason, message } = event;
            let severity = match r#type.as_deref() {
                None | Some("Normal") => Severity::Normal,
                Some("Warning") => Severity::Warning,
                Some(other) => bail!("events: unknown type {other:?}; use Normal or Warning"),
            };
            step.add_result(&StepResult { severity, message, reason, target: aim(target) });
        }
        Ok(())
    }
}

fn aim(target: Option<String>) -> Option<Target> {
    Some(match target.as_deref() {
        Some("CompositeAndClaim") => Target::CompositeAndClaim,
        _ => Target::Composite,
    })
}

impl Overlay {
    fn warn_if_used(&self, step: &Step, kind: &str) {
        if self.length > 0 {
            let message = format!("a later {kind} item overwrites an earlier one; list all in one");
            step.warn("BulkheadItemOverwritten", message);
        }
    }

    /// Null does not clear the object `inner`, nor those of its fields that are `required`.
    fn lay(&mut self, entries: Entries, inner: &str, required: &[&str]) {
        let entries = entries.unwrap_or_default();
        self.length = entries.len();
        let kept = if entries.is_empty() { 0 } else { self.entries.len().max(self.length) };
        self.entries.resize(kept, Object::new().into());
        for (lower, upper) in self.entries.iter_mut().zip(entries) {
            let mut upper = upper.unwrap_or_default();
            upper.retain(|key, value| key != inner || !value.is_null());
            if let Some(Json::Object(fields)) = upper.get_mut(inner) {
                fields.retain(|key, value| !value.is_null() || !required.contains(&&key[..]));
            }
            data::merge(lower, upper.into());
        }
    }

    fn decode<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        data::decode(name, &serde_json::to_string(&self.entries[..self.length])?)
    }
}
