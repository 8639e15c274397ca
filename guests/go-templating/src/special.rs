//! The kinds that are no resources: connection details, conditions, context and requirements.

use std::collections::{BTreeMap, BTreeSet};

use bulkhead_go_template::{Map, Value};
use bulkhead_sdk::{
    Channel, Composite, ConditionStatus, Criteria, Readiness, Result, Selector, Target, bail,
};

use crate::compose::to_json;
use crate::condition::{Condition, text_field};
use crate::request::Request;
use crate::warning::Loss;

pub const API_VERSION: &str = "meta.gotemplating.fn.crossplane.io/v1alpha1";

/// The context key under which later steps find the fetched resources.
pub const EXTRA_RESOURCES: &str = "apiextensions.crossplane.io/extra-resources";

const RESERVED_CONDITIONS: [&str; 4] = ["Ready", "Synced", "Healthy", "UpToDate"];

pub struct Special<'a> {
    request: Request<'a>,
    /// The original sees its own changes to the context only if that was not empty at the start.
    merges_context: bool,
    /// The requirements that have no namespace.
    required: BTreeSet<String>,
}

impl<'a> Special<'a> {
    pub fn new(request: Request<'a>) -> Self {
        let merges_context = !request.step.context_keys().is_empty();
        Self { request, merges_context, required: BTreeSet::new() }
    }

    fn earlier(&self, key: &str) -> Value<'a> {
        self.request.document(self.request.step.context(key).filter(|_| self.merges_context))
    }

    pub fn add(&mut self, kind: &str, object: Value<'a>) -> Result<()> {
        let members = |key| match object.get(key) {
            Some(Value::Map(map)) => Ok(map.entries()),
            Some(Value::Nil) => Ok(Vec::new()),
            _ => bail!("{key} must be an object"),
        };
        match kind {
            "CompositeConnectionDetails" => {
                self.add_connection_details(&members("data").unwrap_or_default())
            }
            "ClaimConditions" => self.add_conditions(object.get("conditions"))?,
            "Context" => self.merge_context(members("data")?)?,
            "ExtraResources" => {
                for (name, wanted) in members("requirements")? {
                    self.require(&String::from_utf8_lossy(name), wanted)?;
                }
            }
            _ => bail!(
                "use one of: CompositeConnectionDetails, ClaimConditions, Context, ExtraResources"
            ),
        }
        Ok(())
    }

    fn add_connection_details(&self, data: &[(&[u8], Value<'a>)]) {
        let step = self.request.step;
        let composite = self.request.step.desired(Composite);
        let mut details: BTreeMap<_, _> = composite.connection_details().into_iter().collect();
        for (key, value) in data {
            let key = String::from_utf8_lossy(key).into_owned();
            let encoded = match value {
                Value::String(encoded) => encoded,
                _ => {
                    let message = format!(
                        "the connection detail {key:?} is not a string, so all in its document are dropped; use b64enc and quote"
                    );
                    return Loss::ConnectionDetailsDropped.report(step, message);
                }
            };
            let decoded = bulkhead_go_template::sprig::decode_base64(encoded).unwrap_or_else(|(start, _)| {
                let message = format!(
                    "the connection detail {key:?} is not base64, so it is cut short; use b64enc"
                );
                Loss::ConnectionDetailsDropped.report(step, message);
                start
            });
            details.insert(key, decoded);
        }
        composite.set_connection_details(&Vec::from_iter(details));
    }

    fn add_conditions(&self, list: Option<Value<'a>>) -> Result<()> {
        let Some(conditions) = list.and_then(Condition::list) else {
            bail!(
                "conditions must be a list of objects whose type, status, reason and message are strings; put True and False in quotes"
            );
        };
        for (Condition { name, status, reason, message, .. }, fields) in conditions {
            if RESERVED_CONDITIONS.contains(&name) {
                bail!("only Crossplane sets the condition {name}; use another type");
            }
            self.request.step.add_condition(&bulkhead_sdk::Condition {
                name: name.into(),
                status: match status {
                    "True" => ConditionStatus::Met,
                    "False" => ConditionStatus::Unmet,
                    _ => ConditionStatus::Unknown,
                },
                reason: reason.into(),
                message: (!message.is_empty()).then(|| message.into()),
                target: Some(match text_field(fields, "target") {
                    Some("CompositeAndClaim") => Target::CompositeAndClaim,
                    Some(_) => Target::Composite,
                    None => bail!("target must be Composite or CompositeAndClaim"),
                }),
            });
        }
        Ok(())
    }

    fn merge_context(&self, data: Vec<(&'a [u8], Value<'a>)>) -> Result<()> {
        let Request { arena, step, .. } = self.request;
        for (key, value) in data {
            let key = String::from_utf8_lossy(key);
            if !self.merges_context && step.context(&key).is_some() {
                let message =
                    format!("a later Context document replaces {key:?}; use one document");
                Loss::ContextOverwritten.report(step, message);
            }
            let [merged, added] =
                [self.earlier(&key), value].map(|value| Map::object(arena, [("", value)]));
            if let (Value::Map(target), Value::Map(added)) = (merged, added) {
                bulkhead_go_template::sprig::merge(target, added, true);
            }
            step.set_context_json(&key, &to_json(merged.get("").unwrap_or(value))?);
        }
        Ok(())
    }

    fn require(&mut self, name: &str, wanted: Value<'a>) -> Result<()> {
        let step = self.request.step;
        let Some((selector, namespace)) = selector(wanted) else {
            bail!("the requirement {name:?} must be an object whose fields and labels are strings");
        };
        if self.required.contains(name) {
            bail!("the requirement {name:?} is stated twice");
        }
        step.require_via(Channel::RequiredResources, name, &selector);
        if namespace.is_empty() {
            step.require_via(Channel::ExtraResources, name, &selector);
            self.required.insert(name.into());
        } else if selector.namespace.is_none() {
            let message = format!(
                "the requirement {name:?} matches in every namespace; a namespace counts only with matchName"
            );
            Loss::NamespaceIgnored.report(step, message);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let step = self.request.step;
        for channel in [Channel::ExtraResources, Channel::RequiredResources] {
            if !step.required_names(channel).is_empty() {
                step.set_context_json(EXTRA_RESOURCES, &to_json(self.fetched(channel))?);
            }
        }
        Ok(())
    }

    /// What earlier steps fetched, and this one's answers. Fields have their names in protobuf.
    fn fetched(&self, channel: Channel) -> Value<'a> {
        let request @ Request { arena, step, .. } = self.request;
        let earlier = self.earlier(EXTRA_RESOURCES).as_map().map(Map::entries);
        let answers = step.required_names(channel).into_iter().map(|name| {
            let items = request.items(channel, &name, |body, details, ready| {
                let ready = match ready {
                    Readiness::Unspecified => 0,
                    Readiness::Ready => 1,
                    Readiness::NotReady => 2,
                };
                let optional = [
                    ("connection_details", request.secret(&details)),
                    ("ready", Value::Int(ready)),
                ];
                let set = optional.into_iter().filter(|(_, value)| value.is_true());
                Map::object(arena, set.chain([("resource", request.document(Some(body)))]))
            });
            (arena.alloc_str(&name).as_bytes(), items)
        });
        Map::of(
            arena,
            bulkhead_go_template::MapKind::Any,
            earlier.into_iter().flatten().chain(answers),
        )
    }
}

/// Also returns the namespace as it was written.
fn selector(wanted: Value<'_>) -> Option<(Selector, &str)> {
    let members = |value| match value {
        Value::Map(map) => Some(map.keys().map(String::from_utf8_lossy).collect()),
        _ => value.is_nil().then(Vec::new),
    };
    members(wanted)?;
    let labels = wanted.get("matchLabels").unwrap_or(Value::Nil);
    let labels = members(labels)?
        .iter()
        .map(|key| Some((key.to_string(), text_field(labels, key)?.into())))
        .collect::<Option<_>>()?;
    let name = text_field(wanted, "matchName")?;
    let namespace = text_field(wanted, "namespace")?;
    let selector = Selector {
        api_version: text_field(wanted, "apiVersion")?.into(),
        kind: text_field(wanted, "kind")?.into(),
        criteria: if name.is_empty() {
            Criteria::Labels(labels)
        } else {
            Criteria::Name(name.into())
        },
        namespace: (!name.is_empty() && !namespace.is_empty()).then(|| namespace.into()),
    };
    Some((selector, namespace))
}
