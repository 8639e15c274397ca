//! The kinds that are no resources: connection details, conditions, context and requirements.

use std::collections::BTreeMap;

use bulkhead_go_template::{Map, MapKind, Text, Value};
use bulkhead_sdk::{
    Channel, Composite, ConditionStatus, Error, Readiness, Result, Selector, Target, bail,
};

use crate::compose::to_json;
use crate::condition::{Condition, text_field};
use crate::redact::Redactor;
use crate::request::Request;
use crate::selector;
use crate::words::unknown;

pub const API_VERSION: &str = "meta.gotemplating.fn.crossplane.io/v1alpha1";

/// The context key under which later steps find the fetched resources.
pub const EXTRA_RESOURCES: &str = "apiextensions.crossplane.io/extra-resources";

const RESERVED_CONDITIONS: [&str; 4] = ["Ready", "Synced", "Healthy", "UpToDate"];

const KINDS: [&str; 4] =
    ["CompositeConnectionDetails", "ClaimConditions", "Context", "ExtraResources"];

/// What a template prints for a field that is missing.
const NO_VALUE: &[u8] = b"<no value>";

pub struct Special<'a> {
    request: Request,
    redactor: Redactor<'a>,
    required: BTreeMap<String, Selector>,
}

impl<'a> Special<'a> {
    pub fn new(request: Request, redactor: Redactor<'a>) -> Self {
        Self { request, redactor, required: BTreeMap::new() }
    }

    fn earlier(&self, key: &str) -> Value {
        self.request.document(self.request.step.context(key))
    }

    pub fn add(&mut self, kind: &str, object: &Value) -> Result<()> {
        let members = |key| match object.get(key) {
            Some(Value::Map(map)) => Ok(map.entries()),
            Some(Value::Nil) => Ok(Vec::new()),
            _ => bail!("{key} must be an object"),
        };
        match kind {
            "CompositeConnectionDetails" if object.get("data").is_none() => {}
            "CompositeConnectionDetails" => self.add_connection_details(&members("data")?)?,
            "ClaimConditions" => self.add_conditions(object.get("conditions"))?,
            "Context" => self.merge_context(members("data")?)?,
            "ExtraResources" => {
                for (name, wanted) in members("requirements")? {
                    self.require(&String::from_utf8_lossy(&name), &wanted)?;
                }
            }
            _ => return Err(unknown("kind", kind, &KINDS)),
        }
        Ok(())
    }

    fn add_connection_details(&self, data: &[(Text, Value)]) -> Result<()> {
        let composite = self.request.step.desired(Composite);
        let mut details: BTreeMap<_, _> = composite.connection_details().into_iter().collect();
        for (key, value) in data {
            let decoded = match value {
                Value::Nil => continue,
                Value::String(text) if **text == *NO_VALUE => continue,
                Value::String(encoded) => bulkhead_go_template::sprig::decode_base64(encoded).ok(),
                _ => None,
            };
            let Some(decoded) = decoded else {
                let key = self.redactor.key(key);
                bail!("the connection detail {key} is not base64 text; use b64enc and quote");
            };
            details.insert(String::from_utf8_lossy(key).into_owned(), decoded);
        }
        composite.set_connection_details(&Vec::from_iter(details));
        Ok(())
    }

    fn add_conditions(&self, list: Option<Value>) -> Result<()> {
        let Some(conditions) = list.as_ref().and_then(Condition::list) else {
            bail!(
                "conditions must be a list of objects whose type, status, reason and message are strings; put True and False in quotes"
            );
        };
        for (Condition { name, status, reason, message, .. }, fields) in conditions {
            if RESERVED_CONDITIONS.contains(&name.as_str()) {
                bail!("only Crossplane sets the condition {name}; use another type");
            }
            self.request.step.add_condition(&bulkhead_sdk::Condition {
                name,
                status: match status.as_str() {
                    "True" => ConditionStatus::Met,
                    "False" => ConditionStatus::Unmet,
                    _ => ConditionStatus::Unknown,
                },
                reason,
                message: (!message.is_empty()).then_some(message),
                target: Some(match text_field(&fields, "target").as_deref() {
                    Some("CompositeAndClaim") => Target::CompositeAndClaim,
                    Some("" | "Composite") => Target::Composite,
                    other => {
                        let valid = ["Composite", "CompositeAndClaim"];
                        return Err(unknown("target", other.unwrap_or_default(), &valid));
                    }
                }),
            });
        }
        Ok(())
    }

    fn merge_context(&self, data: Vec<(Text, Value)>) -> Result<()> {
        for (key, value) in data {
            let key = String::from_utf8_lossy(&key);
            let [merged, added] =
                [self.earlier(&key), value].map(|value| Map::object([("", value)]));
            if let (Value::Map(target), Value::Map(added)) = (&merged, &added) {
                bulkhead_go_template::sprig::merge(target, added, true);
            }
            let json = to_json(&merged.get("").unwrap_or(Value::Nil))?;
            self.request.step.set_context_json(&key, &json);
        }
        Ok(())
    }

    fn require(&mut self, name: &str, wanted: &Value) -> Result<()> {
        let step = self.request.step;
        let shown = || self.redactor.key(name.as_bytes());
        let selector = selector::read(wanted, self.redactor)
            .map_err(|error| Error::new(format!("the requirement {}: {error}", shown())))?;
        // The original lets a requirement with a namespace be repeated.
        let clashes = |first: &Selector| first.namespace.is_none() || *first != selector;
        if self.required.get(name).is_some_and(clashes) {
            bail!("the requirement {} is stated twice; rename one", shown());
        }
        step.require_via(Channel::RequiredResources, name, &selector);
        if selector.namespace.is_none() {
            step.require_via(Channel::ExtraResources, name, &selector);
        }
        self.required.insert(name.into(), selector);
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let step = self.request.step;
        for channel in [Channel::ExtraResources, Channel::RequiredResources] {
            if !step.required_names(channel).is_empty() {
                step.set_context_json(EXTRA_RESOURCES, &to_json(&self.fetched(channel))?);
            }
        }
        Ok(())
    }

    /// What earlier steps fetched, and this one's answers. Fields have their names in protobuf.
    fn fetched(&self, channel: Channel) -> Value {
        let request @ Request { step } = self.request;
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
                Map::object(set.chain([("resource", request.document(Some(body)))]))
            });
            (name.into(), items)
        });
        Map::of(MapKind::Any, earlier.into_iter().flatten().chain(answers))
    }
}
