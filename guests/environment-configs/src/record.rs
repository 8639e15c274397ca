//! Keeps the first selection, for `policy.resolve: IfNotPresent`.
//!
//! The record is a composed resource, since that survives backup and restore and status does not.
//! A tenant may be able to edit it, so it only ever picks from what the selectors match.

use std::collections::BTreeMap;
use std::hash::Hasher;

use bulkhead_sdk::{Document, Error, Readiness, Result, Step, json, pointer};
use bulkhead_selectors::labels::Labels;
use bulkhead_selectors::{LabelValue, Origin};
use serde::{Deserialize, Serialize};

use crate::plan::{Choice, Mode, Selector, Source};
use crate::{fetch, select};

/// Marks a record, so that no selector takes it for a config.
const LABEL: &str = "bulkhead.fn.crossplane.io/environment-selection";

/// The record's name in the pipeline: a digest of the selectors.
///
/// So steps with different selectors keep different records, and editing the selectors selects
/// afresh. A change to what is digested would make every XR select afresh.
pub fn name(sources: &[Source]) -> String {
    let selectors = sources.iter().filter_map(|source| match &source.choice {
        Choice::Named { .. } => None,
        Choice::Labelled(selector) => Some(selector),
    });
    let described = selectors.map(|selector| {
        let matchers = selector.matchers.iter().map(|matcher| match &matcher.value {
            LabelValue::Literal(value) => json!([matcher.key, value]),
            LabelValue::Field { origin: Origin::Composite, path, optional } => {
                json!([matcher.key, path, optional])
            }
            LabelValue::Field { origin: Origin::Environment, path, optional } => {
                json!([matcher.key, path, optional, "environment"])
            }
        });
        let mode = match &selector.mode {
            Mode::Multiple { min, max, sort_by } => json!([min, max, sort_by]),
            Mode::Single => json!([]),
        };
        json!([mode, matchers.collect::<Vec<_>>()])
    });
    let mut digest = fnv::FnvHasher::default();
    described.for_each(|selector| digest.write(selector.to_string().as_bytes()));
    format!("environment-selection-{:016x}", digest.finish())
}

/// Crossplane copies labels such as `crossplane.io/composite` to a record, so one can match.
pub fn without_records(mut matches: Vec<Document>) -> Vec<Document> {
    let label = pointer::from_keys(["metadata", "labels", LABEL]);
    matches.retain(|config| config.json_at(&label).is_none());
    matches
}

/// What one selector chose. It is stored as JSON text, since a ConfigMap holds only strings.
#[derive(Serialize, Deserialize)]
struct Entry {
    labels: Labels,
    names: Vec<String>,
}

pub struct Record<'a> {
    step: &'a Step,
    name: &'a str,
    is_namespaced: bool,
    observed: Option<Document>,
    data: BTreeMap<String, String>,
}

impl<'a> Record<'a> {
    pub fn open(step: &'a Step, name: &'a str) -> Result<Self> {
        let composite = step.composite().map_err(|error| error.at("/spec/policy/resolve"))?;
        let namespace: Option<String> = composite.get("/metadata/namespace")?;
        let is_namespaced = namespace.is_some_and(|namespace| !namespace.is_empty());
        let observed = step.observed(name).body();
        Ok(Self { step, name, is_namespaced, observed, data: BTreeMap::new() })
    }

    /// The recorded configs, or a new selection if none was made for these labels.
    pub fn select(
        &mut self,
        selector: &Selector,
        labels: Labels,
        matches: Vec<Document>,
        optional: bool,
    ) -> Result<Vec<Document>> {
        let key = format!("selector-{}", selector.ordinal);
        let chosen = match self.entry(&key)? {
            Some(entry) if entry.labels == labels && !entry.names.is_empty() => {
                self.recall(&entry.names, &selector.mode, matches)?
            }
            _ => select::labelled(self.step, selector, matches, optional)?,
        };
        let entry = Entry { labels, names: chosen.iter().map(select::name).collect() };
        self.data.insert(key, serde_json::to_string(&entry)?);
        Ok(chosen)
    }

    /// Adds the record to the desired resources.
    pub fn compose(self) -> Result<()> {
        let (api_version, kind) = self.object_type();
        let desired = self.step.desired(self.name);
        desired.set_readiness(Readiness::Ready);
        desired.set_body(&json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"labels": {LABEL: "true"}},
            "data": self.data,
        }))
    }

    /// A namespaced XR cannot compose an EnvironmentConfig, which is cluster-scoped.
    fn object_type(&self) -> (&'static str, &'static str) {
        if self.is_namespaced { ("v1", "ConfigMap") } else { (fetch::API_VERSION, fetch::KIND) }
    }

    fn entry(&self, key: &str) -> Result<Option<Entry>> {
        let Some(observed) = &self.observed else { return Ok(None) };
        let malformed = || self.refuse(&format!("has a malformed {key}"));
        let text: Option<String> =
            observed.get(&format!("/data/{key}")).map_err(|_| malformed())?;
        text.map(|text| serde_json::from_str(&text).map_err(|_| malformed())).transpose()
    }

    fn recall(
        &self,
        names: &[String],
        mode: &Mode,
        matches: Vec<Document>,
    ) -> Result<Vec<Document>> {
        let mut matches: BTreeMap<_, _> =
            matches.into_iter().map(|config| (select::name(&config), Some(config))).collect();
        let recalled = names.iter().map(|name| match matches.get_mut(name) {
            Some(config) => config.take().ok_or_else(|| self.refuse(&format!("repeats {name:?}"))),
            None => Err(self.refuse(&format!("names {name:?}, which the selector does not match"))),
        });
        let recalled = recalled.collect::<Result<Vec<_>>>()?;
        let allowed = match mode {
            // `minMatch` counts matches before `maxMatch` cuts them, so it may be the greater.
            Mode::Multiple { min, max, .. } => {
                let max = max.unwrap_or(u64::MAX);
                max.min(*min)..=max
            }
            Mode::Single => 1..=1,
        };
        if !allowed.contains(&(names.len() as u64)) {
            return Err(self.refuse("names more or fewer configs than the selector allows"));
        }
        Ok(recalled)
    }

    fn refuse(&self, fault: &str) -> Error {
        let kind = self.object_type().1;
        let name = self.observed.as_ref().map(select::name).unwrap_or_default();
        Error::new(format!(
            "the selection recorded in {kind} {name:?} {fault}; delete that {kind} to select afresh"
        ))
    }
}
