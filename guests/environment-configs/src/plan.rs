//! What a run needs of the input, checked and with defaults filled in.

use bulkhead_sdk::Error;
use bulkhead_selectors::{LabelValue, Matcher, Origin};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// In nanoseconds.
    pub ttl: Option<i64>,
    pub sources: Vec<Source>,
    /// A JSON object that has members.
    pub default_data: Option<String>,
    /// Whether a source may find nothing.
    pub optional: bool,
    /// The composed resource that keeps the first selection, if it is to be kept.
    pub record_name: Option<String>,
    pub list_environments: bool,
}

/// One entry of `environmentConfigs`.
#[derive(Serialize, Deserialize)]
pub struct Source {
    pub index: usize,
    pub choice: Choice,
    /// Empty for the environment's root.
    pub to_field_path: String,
}

impl Source {
    /// Points an error at this entry.
    pub fn blame(&self) -> impl Fn(Error) -> Error {
        |error| error.at(&source_pointer(self.index))
    }
}

pub fn source_pointer(index: usize) -> String {
    format!("/spec/environmentConfigs/{index}")
}

#[derive(Serialize, Deserialize)]
pub enum Choice {
    Named { name: String, requirement: String },
    Labelled(Selector),
}

#[derive(Serialize, Deserialize)]
pub struct Selector {
    /// Its place among the input's selectors, references left out.
    pub ordinal: usize,
    pub matchers: Vec<Matcher>,
    pub mode: Mode,
}

impl Selector {
    pub fn reads_environment(&self) -> bool {
        self.matchers.iter().any(|matcher| {
            matches!(matcher.value, LabelValue::Field { origin: Origin::Environment, .. })
        })
    }

    /// Whether it may be left with no labels, and so ask for nothing.
    pub fn may_be_skipped(&self) -> bool {
        self.matchers
            .iter()
            .all(|matcher| matches!(matcher.value, LabelValue::Field { optional: true, .. }))
    }
}

#[derive(Serialize, Deserialize)]
pub enum Mode {
    Single,
    Multiple { min: u64, max: Option<u64>, sort_by: String },
}
