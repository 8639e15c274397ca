//! What a run needs of the input, checked and with defaults filled in.

use bulkhead_sdk::Error;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Plan {
    /// With no `environmentConfigs` at all, the step does nothing.
    pub has_source_list: bool,
    pub sources: Vec<Source>,
    /// A JSON object that has members.
    pub default_data: Option<String>,
    /// Whether a source may find nothing.
    pub optional: bool,
    /// The composed resource that keeps the first selection, if it is to be kept.
    pub record_name: Option<String>,
    pub list_environments: bool,
    /// A warning for each part of the input that has no effect.
    pub ignored: Vec<String>,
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
    Named(String),
    Labelled(Selector),
}

/// Paths stay text, and a wrong mode stays in the plan: the original fails only when it uses them.
#[derive(Serialize, Deserialize)]
pub struct Selector {
    /// Its place among the input's selectors, references left out.
    pub ordinal: usize,
    pub matchers: Vec<Matcher>,
    pub mode: Mode,
}

#[derive(Serialize, Deserialize)]
pub enum Mode {
    Single,
    Multiple { min: u64, max: Option<u64>, sort_by: String },
    Unknown(String),
}

/// One entry of `matchLabels`.
#[derive(Serialize, Deserialize)]
pub struct Matcher {
    pub index: usize,
    pub key: String,
    pub value: LabelValue,
}

#[derive(Serialize, Deserialize)]
pub enum LabelValue {
    Literal(String),
    FromComposite { path: String, optional: bool },
}
