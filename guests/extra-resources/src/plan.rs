//! What a run needs of the input, checked and with defaults filled in.

use bulkhead_sdk::Error;
use bulkhead_selectors::Matcher;
use serde::{Deserialize, Serialize};

pub const SOURCES: &str = "/spec/extraResources";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// In nanoseconds.
    pub ttl: Option<i64>,
    pub context_key: String,
    pub sources: Vec<Source>,
    /// Whether a reference may find nothing.
    pub optional: bool,
}

/// One entry of `extraResources`.
#[derive(Serialize, Deserialize)]
pub struct Source {
    pub index: usize,
    pub into: String,
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub choice: Choice,
}

impl Source {
    /// Points an error at this entry.
    pub fn blame(&self) -> impl Fn(Error) -> Error {
        |error| error.at(&format!("{SOURCES}/{}", self.index))
    }
}

#[derive(Serialize, Deserialize)]
pub enum Choice {
    Named(String),
    Labelled(Selector),
}

#[derive(Serialize, Deserialize)]
pub struct Selector {
    pub matchers: Vec<Matcher>,
    pub min: u64,
    pub max: Option<u64>,
    /// It may be malformed: as in the original, that fails only a run that has matches.
    pub sort_by: String,
}
