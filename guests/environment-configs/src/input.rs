//! The step's input, as users write it.
//!
//! The original reads null as an absent field, and takes any text where its schema lists values.

use std::collections::BTreeMap;

use bulkhead_sdk::{Error, ObjectMeta, Result, pointer};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::plan::{self, Choice, LabelValue, Mode, Plan};
use crate::record;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: Option<String>,
    #[serde(rename = "metadata")]
    _metadata: Option<ObjectMeta>,
    spec: Option<Spec>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    default_data: Option<BTreeMap<String, Box<RawValue>>>,
    environment_configs: Option<Vec<Source>>,
    policy: Option<Policy>,
    list_environments: Option<bool>,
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
        let spec = self.spec.unwrap_or_default();
        let policy = spec.policy.unwrap_or_default();
        let default_data = spec.default_data.filter(|data| !data.is_empty());
        let mut plan = Plan {
            has_source_list: spec.environment_configs.is_some(),
            default_data: default_data.as_ref().map(serde_json::to_string).transpose()?,
            optional: is_optional(policy.resolution),
            list_environments: spec.list_environments == Some(true),
            ..Plan::default()
        };
        let mut planner = Planner::default();
        for (index, source) in spec.environment_configs.into_iter().flatten().enumerate() {
            plan.sources.extend(planner.source(index, source)?);
        }
        plan.ignored = planner.ignored;
        if policy.resolve == Some(Resolve::IfNotPresent) && planner.selectors > 0 {
            plan.record_name = Some(record::name(&plan.sources));
        }
        Ok(plan)
    }
}

#[derive(Default)]
struct Planner {
    selectors: usize,
    ignored: Vec<String>,
}

impl Planner {
    fn source(&mut self, index: usize, source: Source) -> Result<Option<plan::Source>> {
        let at = plan::source_pointer(index);
        let choice = match source.r#type.as_deref().unwrap_or_default() {
            "" | "Reference" => {
                let reference = source.r#ref.ok_or_else(|| missing(&at, "ref", "Reference"))?;
                Choice::Named(reference.name.unwrap_or_default())
            }
            "Selector" => {
                let selector = source.selector.ok_or_else(|| missing(&at, "selector", "Selector"));
                Choice::Labelled(self.selector(&at, selector?)?)
            }
            unknown => {
                self.ignore(&at, unknown, "Reference or Selector");
                return Ok(None);
            }
        };
        let to_field_path = source.to_field_path.unwrap_or_default();
        Ok(Some(plan::Source { index, choice, to_field_path }))
    }

    fn selector(&mut self, source_at: &str, selector: Selector) -> Result<plan::Selector> {
        let mut matchers = Vec::new();
        for (index, matcher) in selector.match_labels.into_iter().flatten().enumerate() {
            matchers.extend(self.matcher(source_at, index, matcher)?);
        }
        let sort_by = selector.sort_by_field_path.filter(|path| !path.is_empty());
        let mode = match selector.mode.as_deref().unwrap_or_default() {
            "" | "Single" => Mode::Single,
            "Multiple" => Mode::Multiple {
                min: selector.min_match.unwrap_or(0),
                max: selector.max_match,
                sort_by: sort_by.unwrap_or_else(|| "metadata.name".to_owned()),
            },
            unknown => Mode::Unknown(unknown.to_owned()),
        };
        let ordinal = self.selectors;
        self.selectors += 1;
        Ok(plan::Selector { ordinal, matchers, mode })
    }

    fn matcher(
        &mut self,
        source_at: &str,
        index: usize,
        matcher: Matcher,
    ) -> Result<Option<plan::Matcher>> {
        let at = format!("{source_at}/selector/matchLabels/{index}");
        let value = match matcher.r#type.as_deref().unwrap_or_default() {
            "" | "FromCompositeFieldPath" => LabelValue::FromComposite {
                path: matcher
                    .value_from_field_path
                    .ok_or_else(|| missing(&at, "valueFromFieldPath", "FromCompositeFieldPath"))?,
                optional: is_optional(matcher.from_field_path_policy),
            },
            "Value" => {
                LabelValue::Literal(matcher.value.ok_or_else(|| missing(&at, "value", "Value"))?)
            }
            unknown => {
                self.ignore(&at, unknown, "FromCompositeFieldPath or Value");
                return Ok(None);
            }
        };
        Ok(Some(plan::Matcher { index, key: matcher.key.unwrap_or_default(), value }))
    }

    fn ignore(&mut self, at: &str, unknown: &str, known: &str) {
        let place = pointer::to_field_path("input", at);
        self.ignored.push(format!("{place} is ignored: its type {unknown:?} is not {known}"));
    }
}

fn is_optional(policy: Option<String>) -> bool {
    policy.is_some_and(|policy| policy == "Optional")
}

fn missing(at: &str, field: &str, kind: &str) -> Error {
    Error::new(format!("type {kind} needs the field {field}; add it, or set another type")).at(at)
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
