//! The step's input, as users write it.
//!
//! The original reads null as an absent field, and an empty word as the default one.

use std::collections::BTreeMap;

use bulkhead_go::time::parse_duration;
use bulkhead_sdk::{Error, ObjectMeta, Result, nearest};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::path::Path;
use crate::plan::{self, Choice, LabelValue, Mode, Origin, Plan};
use crate::{fetch, record};

const SOURCE_TYPES: [&str; 2] = ["Reference", "Selector"];
const MODES: [&str; 2] = ["Single", "Multiple"];
const MATCHER_TYPES: [&str; 3] = ["FromCompositeFieldPath", "FromEnvironmentFieldPath", "Value"];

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
    match_labels: Option<Vec<Matcher>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Matcher {
    r#type: Option<String>,
    key: Option<String>,
    value_from_field_path: Option<String>,
    from_field_path_policy: Option<String>,
    value: Option<String>,
}

impl Input {
    pub fn into_plan(self) -> Result<Plan> {
        let ttl = self.ttl()?;
        let spec = self.spec.unwrap_or_default();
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
            optional: is_optional(policy.resolution),
            list_environments: spec.list_environments == Some(true),
        })
    }

    /// The TTL in nanoseconds, if one is set. Other inputs have it in one place or the other.
    fn ttl(&self) -> Result<Option<i64>> {
        let beside_spec = self.ttl.as_ref().filter(|ttl| !ttl.is_empty());
        let in_spec = self.spec.as_ref().and_then(|spec| spec.ttl.as_ref());
        let (ttl, at) = match (beside_spec, in_spec.filter(|ttl| !ttl.is_empty())) {
            (None, None) => return Ok(None),
            (Some(ttl), None) => (ttl, "/ttl"),
            (None, Some(ttl)) => (ttl, "/spec/ttl"),
            (Some(_), Some(_)) => {
                return Err(Error::new("spec.ttl is set too; keep one").at("/ttl"));
            }
        };
        let advice = r#"write one such as "90s" or "1h30m""#;
        let invalid = || Error::new(format!("{ttl:?} is not a duration; {advice}")).at(at);
        parse_duration(ttl).map(Some).ok_or_else(invalid)
    }
}

impl Source {
    fn into_plan(self, index: usize, ordinal: usize) -> Result<plan::Source> {
        let choice = match self.r#type.as_deref().unwrap_or_default() {
            "" | "Reference" => {
                let reference = self.r#ref.ok_or_else(|| missing("ref", "Reference"))?;
                let name = reference.name.unwrap_or_default();
                Choice::Named { requirement: fetch::requirement_name(index, [&name]), name }
            }
            "Selector" => {
                let selector = self.selector.ok_or_else(|| missing("selector", "Selector"))?;
                Choice::Labelled(
                    selector.into_plan(ordinal).map_err(|error| error.at("/selector"))?,
                )
            }
            word => return Err(unknown(word, &SOURCE_TYPES).at("/type")),
        };
        Ok(plan::Source { index, choice, to_field_path: self.to_field_path.unwrap_or_default() })
    }
}

impl Selector {
    fn into_plan(self, ordinal: usize) -> Result<plan::Selector> {
        let mut matchers = Vec::new();
        for (index, matcher) in self.match_labels.into_iter().flatten().enumerate() {
            let matcher = matcher.into_plan(index);
            matchers.push(matcher.map_err(|error| error.at(&format!("/matchLabels/{index}")))?);
        }
        let mode = match self.mode.as_deref().unwrap_or_default() {
            "" | "Single" => Mode::Single,
            "Multiple" => {
                let sort_by = self.sort_by_field_path.filter(|path| !path.is_empty());
                let sort_by = sort_by.unwrap_or_else(|| "metadata.name".to_owned());
                Path::parse(&sort_by).map_err(|error| error.at("/sortByFieldPath"))?;
                Mode::Multiple { min: self.min_match.unwrap_or(0), max: self.max_match, sort_by }
            }
            word => return Err(unknown(word, &MODES).at("/mode")),
        };
        Ok(plan::Selector { ordinal, matchers, mode })
    }
}

impl Matcher {
    fn into_plan(self, index: usize) -> Result<plan::Matcher> {
        let field = |origin, kind| -> Result<LabelValue> {
            let path = self.value_from_field_path;
            let path = path.ok_or_else(|| missing("valueFromFieldPath", kind))?;
            Path::parse(&path).map_err(|error| error.at("/valueFromFieldPath"))?;
            Ok(LabelValue::Field {
                origin,
                path,
                optional: is_optional(self.from_field_path_policy),
            })
        };
        let value = match self.r#type.as_deref().unwrap_or_default() {
            "" | "FromCompositeFieldPath" => field(Origin::Composite, "FromCompositeFieldPath")?,
            "FromEnvironmentFieldPath" => field(Origin::Environment, "FromEnvironmentFieldPath")?,
            "Value" => LabelValue::Literal(self.value.ok_or_else(|| missing("value", "Value"))?),
            word => return Err(unknown(word, &MATCHER_TYPES).at("/type")),
        };
        Ok(plan::Matcher { index, key: self.key.unwrap_or_default(), value })
    }
}

fn is_optional(policy: Option<String>) -> bool {
    policy.is_some_and(|policy| policy == "Optional")
}

fn missing(field: &str, kind: &str) -> Error {
    Error::new(format!("type {kind} needs the field {field}; add it, or set another type"))
}

fn unknown(word: &str, valid: &[&str]) -> Error {
    Error::new(format!("unknown value {word:?}; {}", advice(word, valid)))
}

/// What to write in place of an unknown word.
pub fn advice(word: &str, valid: &[&str]) -> String {
    match nearest(word, valid.iter().copied()) {
        Some(likely) => format!("did you mean {likely:?}?"),
        None => format!("use one of: {}", valid.join(", ")),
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
