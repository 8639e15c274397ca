//! The step's input, as users write it.
//!
//! The original reads null as an absent field, and an empty word as the default one.

use std::collections::BTreeMap;

use bulkhead_input::{Path, either_ttl};
use bulkhead_sdk::{ObjectMeta, Result};
use bulkhead_selectors::{
    Matcher, MatcherInput, Origin, is_optional, missing_field, sort_path, unknown_word,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::plan::{self, Choice, Mode, Plan};
use crate::{fetch, record};

const SOURCE_TYPES: [&str; 2] = ["Reference", "Selector"];
const MODES: [&str; 2] = ["Single", "Multiple"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: Option<String>,
    #[serde(rename = "metadata")]
    _metadata: Option<ObjectMeta>,
    ttl: Option<String>,
    spec: Option<Spec>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    default_data: Option<BTreeMap<String, Box<RawValue>>>,
    environment_configs: Option<Vec<Source>>,
    policy: Option<Policy>,
    list_environments: Option<bool>,
    ttl: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Policy {
    resolution: Option<String>,
    resolve: Option<Resolve>,
}

#[derive(Deserialize, PartialEq)]
enum Resolve {
    Always,
    IfNotPresent,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Source {
    r#type: Option<String>,
    r#ref: Option<Reference>,
    selector: Option<Selector>,
    to_field_path: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reference {
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Selector {
    mode: Option<String>,
    max_match: Option<u64>,
    min_match: Option<u64>,
    sort_by_field_path: Option<String>,
    match_labels: Option<Vec<MatcherInput>>,
}

impl Input {
    pub fn into_plan(self) -> Result<Plan> {
        let spec = self.spec.unwrap_or_default();
        let ttl = either_ttl(self.ttl.as_deref(), spec.ttl.as_deref())?;
        let policy = spec.policy.unwrap_or_default();
        let default_data = spec.default_data.filter(|data| !data.is_empty());

        let mut sources = Vec::new();
        let mut selectors = 0;
        for (index, source) in spec.environment_configs.into_iter().flatten().enumerate() {
            let source = source.into_plan(index, selectors);
            let source = source.map_err(|error| error.at(&plan::source_pointer(index)))?;
            selectors += usize::from(matches!(source.choice, Choice::Labelled(_)));
            sources.push(source);
        }
        let keeps_record = policy.resolve == Some(Resolve::IfNotPresent) && selectors > 0;
        Ok(Plan {
            ttl,
            record_name: keeps_record.then(|| record::name(&sources)),
            sources,
            default_data: default_data.as_ref().map(serde_json::to_string).transpose()?,
            optional: is_optional(policy.resolution.as_deref()),
            list_environments: spec.list_environments == Some(true),
        })
    }
}

impl Source {
    fn into_plan(self, index: usize, ordinal: usize) -> Result<plan::Source> {
        let choice = match self.r#type.as_deref().unwrap_or_default() {
            "" | "Reference" => {
                let reference = self.r#ref.ok_or_else(|| missing_field("ref", "Reference"))?;
                let name = reference.name.unwrap_or_default();
                Choice::Named { requirement: fetch::requirement_name(index, [name.as_str()]), name }
            }
            "Selector" => {
                let selector =
                    self.selector.ok_or_else(|| missing_field("selector", "Selector"))?;
                Choice::Labelled(
                    selector.into_plan(ordinal).map_err(|error| error.at("/selector"))?,
                )
            }
            word => return Err(unknown_word(word, &SOURCE_TYPES).at("/type")),
        };
        Ok(plan::Source { index, choice, to_field_path: self.to_field_path.unwrap_or_default() })
    }
}

impl Selector {
    fn into_plan(self, ordinal: usize) -> Result<plan::Selector> {
        let matchers = Matcher::list(self.match_labels, &[Origin::Composite, Origin::Environment])?;
        let mode = match self.mode.as_deref().unwrap_or_default() {
            "" | "Single" => Mode::Single,
            "Multiple" => {
                let sort_by = sort_path(self.sort_by_field_path);
                Path::parse(&sort_by).map_err(|error| error.at("/sortByFieldPath"))?;
                Mode::Multiple { min: self.min_match.unwrap_or(0), max: self.max_match, sort_by }
            }
            word => return Err(unknown_word(word, &MODES).at("/mode")),
        };
        Ok(plan::Selector { ordinal, matchers, mode })
    }
}

#[test]
fn the_crd_is_current() {
    let description = "Merges EnvironmentConfigs into the context.";
    bulkhead_crd::check::<Input>(
        "environmentconfigs.fn.crossplane.io/v1beta1",
        "Input",
        description,
    );
}
