//! The step's input, as users write it.
//!
//! The original reads null as an absent field, and an empty word as the default one.

use std::collections::BTreeMap;

use bulkhead_input::either_ttl;
use bulkhead_sdk::{Error, ObjectMeta, Result};
use bulkhead_selectors::{
    Matcher, MatcherInput, Origin, is_optional, missing_field, sort_path, unknown_word,
};
use serde::Deserialize;

use crate::plan::{self, Choice, Plan, SOURCES};

const DEFAULT_CONTEXT_KEY: &str = "apiextensions.crossplane.io/extra-resources";
const SOURCE_TYPES: [&str; 2] = ["Reference", "Selector"];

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
    context: Option<Context>,
    extra_resources: Option<Vec<Source>>,
    policy: Option<Policy>,
    ttl: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Context {
    key: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Policy {
    resolution: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Source {
    r#type: Option<String>,
    r#ref: Option<Reference>,
    selector: Option<Selector>,
    api_version: Option<String>,
    kind: Option<String>,
    namespace: Option<String>,
    into: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reference {
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Selector {
    max_match: Option<u64>,
    min_match: Option<u64>,
    sort_by_field_path: Option<String>,
    match_labels: Option<Vec<MatcherInput>>,
}

impl Input {
    pub fn into_plan(self) -> Result<Plan> {
        let spec = self.spec.unwrap_or_default();
        let ttl = either_ttl(self.ttl.as_deref(), spec.ttl.as_deref())?;
        let mut sources = Vec::new();
        for (index, source) in spec.extra_resources.into_iter().flatten().enumerate() {
            let source = source.into_plan(index);
            sources.push(source.map_err(|error| error.at(&format!("{SOURCES}/{index}")))?);
        }
        refuse_repeated_keys(&sources)?;

        let context_key = spec.context.and_then(|context| context.key);
        let resolution = spec.policy.and_then(|policy| policy.resolution);
        Ok(Plan {
            ttl,
            context_key: context_key.unwrap_or_else(|| DEFAULT_CONTEXT_KEY.to_owned()),
            sources,
            optional: is_optional(resolution.as_deref()),
        })
    }
}

fn refuse_repeated_keys(sources: &[plan::Source]) -> Result<()> {
    let mut indexes = BTreeMap::new();
    for source in sources {
        if let Some(first) = indexes.insert(&source.into, source.index) {
            let message = format!(
                "extraResources[{first}] goes into {:?} too, and its objects would be lost; \
                 give each entry its own",
                source.into
            );
            return Err(source.blame()(Error::new(message).at("/into")));
        }
    }
    Ok(())
}

impl Source {
    fn into_plan(self, index: usize) -> Result<plan::Source> {
        let choice = match self.r#type.as_deref().unwrap_or_default() {
            "" | "Reference" => {
                let reference = self.r#ref.ok_or_else(|| missing_field("ref", "Reference"))?;
                Choice::Named(reference.name.unwrap_or_default())
            }
            "Selector" => {
                let selector =
                    self.selector.ok_or_else(|| missing_field("selector", "Selector"))?;
                Choice::Labelled(selector.into_plan().map_err(|error| error.at("/selector"))?)
            }
            word => return Err(unknown_word(word, &SOURCE_TYPES).at("/type")),
        };
        Ok(plan::Source {
            index,
            into: self.into.unwrap_or_default(),
            api_version: self.api_version.unwrap_or_default(),
            kind: self.kind.unwrap_or_default(),
            namespace: self.namespace,
            choice,
        })
    }
}

impl Selector {
    fn into_plan(self) -> Result<plan::Selector> {
        Ok(plan::Selector {
            matchers: Matcher::list(self.match_labels, &[Origin::Composite])?,
            min: self.min_match.unwrap_or(0),
            max: self.max_match,
            sort_by: sort_path(self.sort_by_field_path),
        })
    }
}

#[test]
fn the_crd_is_current() {
    let description = "Puts objects of the cluster in the context.";
    bulkhead_crd::check::<Input>("extra-resources.fn.crossplane.io/v1beta1", "Input", description);
}
