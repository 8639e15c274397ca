//! `Conditions` and `Events`.

use bulkhead_sdk::{Condition, ConditionStatus, Result, Severity, Step, StepResult, Target, bail};
use bulkhead_strict::unknown_value;
use serde::Deserialize;

use crate::input::or_zero;

/// The conditions that Crossplane sets itself.
const RESERVED: [&str; 3] = ["Ready", "Synced", "Healthy"];

/// What the items so far add up to.
#[derive(Default)]
pub struct Reports {
    conditions: Vec<Condition>,
    events: Vec<StepResult>,
}

#[derive(Deserialize)]
pub struct ConditionEntry {
    target: Option<String>,
    force: Option<bool>,
    #[serde(default, deserialize_with = "or_zero")]
    condition: ConditionFields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConditionFields {
    #[serde(deserialize_with = "or_zero")]
    r#type: String,
    #[serde(deserialize_with = "or_zero")]
    status: String,
    #[serde(deserialize_with = "or_zero")]
    reason: String,
    message: Option<String>,
}

#[derive(Deserialize)]
pub struct EventEntry {
    target: Option<String>,
    #[serde(default, deserialize_with = "or_zero")]
    event: EventFields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventFields {
    r#type: Option<String>,
    reason: Option<String>,
    #[serde(deserialize_with = "or_zero")]
    message: String,
}

/// A list in which `None` stands for no entry, as does `None` for the list.
type Entries<T> = Option<Vec<Option<T>>>;

impl Reports {
    pub fn add_conditions(&mut self, entries: Entries<ConditionEntry>) -> Result<()> {
        for ConditionEntry { target, force, condition } in entries.into_iter().flatten().flatten() {
            let ConditionFields { r#type: name, status, reason, message } = condition;
            if RESERVED.contains(&&name[..]) {
                bail!("conditions: Crossplane sets the type {name:?} itself; use another");
            }
            let status = match &status[..] {
                "True" => ConditionStatus::Met,
                "False" => ConditionStatus::Unmet,
                _ => ConditionStatus::Unknown,
            };
            let target = Some(parse_target("conditions", target.as_deref())?);
            let is_first = self.conditions.iter().all(|earlier| earlier.name != name);
            if is_first || force == Some(true) {
                self.conditions.push(Condition { name, status, reason, message, target });
            }
        }
        Ok(())
    }

    pub fn add_events(&mut self, entries: Entries<EventEntry>) -> Result<()> {
        for EventEntry { target, event } in entries.into_iter().flatten().flatten() {
            let EventFields { r#type, reason, message } = event;
            let severity = match r#type.as_deref() {
                None | Some("Normal") => Severity::Normal,
                Some("Warning") => Severity::Warning,
                Some(other) => {
                    bail!("events: {}", unknown_value("type", other, &["Normal", "Warning"]))
                }
            };
            let target = Some(parse_target("events", target.as_deref())?);
            self.events.push(StepResult { severity, message, reason, target });
        }
        Ok(())
    }

    pub fn apply(&self, step: &Step) {
        self.conditions.iter().for_each(|condition| step.add_condition(condition));
        self.events.iter().for_each(|event| step.add_result(event));
    }
}

fn parse_target(field: &str, target: Option<&str>) -> Result<Target> {
    match target {
        None | Some("" | "Composite") => Ok(Target::Composite),
        Some("CompositeAndClaim") => Ok(Target::CompositeAndClaim),
        Some(other) => {
            bail!(
                "{field}: {}",
                unknown_value("target", other, &["Composite", "CompositeAndClaim"])
            )
        }
    }
}
