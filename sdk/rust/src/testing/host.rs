//! The imports of `wit/`, with the signatures that the generated bindings have.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use self::documents::Document;
pub(crate) use super::resource_list;
use super::{canonical, state::State};
use crate::bindings::types::Subject;
use crate::{Readiness, SecretData};

fn sorted_keys(object: &Value) -> Vec<String> {
    let mut keys: Vec<_> = object.as_object().into_iter().flat_map(|o| o.keys().cloned()).collect();
    keys.sort();
    keys
}

fn remove_key(object: Option<&mut Value>, key: &str) {
    if let Some(Value::Object(object)) = object {
        object.remove(key);
    }
}

fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, value| !value.is_null());
    }
    object
}

fn secret_data(encoded: &Value) -> SecretData {
    let decode = |key: &str| BASE64_STANDARD.decode(encoded[key].as_str()?).ok();
    let entry = |key: String| (key.clone(), decode(&key).expect("secret data is base64"));
    sorted_keys(encoded).into_iter().map(entry).collect()
}

fn resource<'a>(state: &'a Value, subject: &Subject) -> &'a Value {
    match subject {
        Subject::Composite => &state["composite"],
        Subject::Composed(name) => &state["resources"][name],
    }
}

pub mod documents {
    use super::*;

    #[derive(Debug)]
    pub struct Document(Value);

    impl Document {
        pub(super) fn of(value: Option<&Value>) -> Option<Self> {
            value.cloned().map(Self)
        }

        pub fn to_json(&self) -> String {
            canonical::json(&self.0)
        }

        pub fn get(&self, at: &str) -> Option<String> {
            self.0.pointer(at).map(canonical::json)
        }

        pub fn part(&self, at: &str) -> Option<Self> {
            Self::of(self.0.pointer(at))
        }

        pub fn keys(&self) -> Option<Vec<String>> {
            self.0.is_object().then(|| sorted_keys(&self.0))
        }
    }
}

fn readiness(resource: &Value) -> Readiness {
    match resource["ready"].as_str() {
        Some("READY_TRUE") => Readiness::Ready,
        Some("READY_FALSE") => Readiness::NotReady,
        _ => Readiness::Unspecified,
    }
}

pub mod step {
    use super::*;
    use crate::Section;

    pub fn tag() -> String {
        State::with(|state| state.request["meta"]["tag"].as_str().unwrap_or_default().to_owned())
    }

    pub fn carries(part: Section) -> bool {
        let field = match part {
            Section::Observed => "observed",
            Section::Desired => "desired",
            Section::Context => "context",
        };
        State::with(|state| state.request.get(field).is_some())
    }

    pub fn input() -> Option<Document> {
        State::with(|state| Document::of(state.request.get("input")))
    }

    pub fn prepared() -> Vec<u8> {
        State::with(|state| state.prepared.clone())
    }

    pub fn capabilities() -> Vec<String> {
        let name = |capability: &Value| {
            Some(capability.as_str()?.strip_prefix("CAPABILITY_")?.to_lowercase().replace('_', "-"))
        };
        State::with(|state| {
            let announced = state.request["meta"]["capabilities"].as_array();
            announced.into_iter().flatten().filter_map(name).collect()
        })
    }
}

pub mod observed {
    use super::*;

    pub fn names() -> Vec<String> {
        State::with(|state| sorted_keys(&state.request["observed"]["resources"]))
    }

    pub fn body(of: &Subject) -> Option<Document> {
        State::with(|state| Document::of(resource(&state.request["observed"], of).get("resource")))
    }

    pub fn connection_details(of: &Subject) -> SecretData {
        State::with(|s| secret_data(&resource(&s.request["observed"], of)["connectionDetails"]))
    }
}

pub mod desired {
    use super::*;

    fn read<T>(of: &Subject, read: impl FnOnce(&Value) -> T) -> T {
        State::with(|state| read(resource(&state.response["desired"], of)))
    }

    /// Null clears the field, since protobuf's JSON leaves out a field at its default.
    fn write(of: &Subject, field: &str, value: Value) {
        State::with(|state| {
            let resource = match of {
                Subject::Composite => &mut state.response["desired"]["composite"],
                Subject::Composed(name) => &mut state.response["desired"]["resources"][name],
            };
            resource[field] = value;
            *resource = without_nulls(resource.take());
        });
    }

    pub fn names() -> Vec<String> {
        State::with(|state| sorted_keys(&state.response["desired"]["resources"]))
    }

    pub fn body(of: &Subject) -> Option<Document> {
        read(of, |resource| Document::of(resource.get("resource")))
    }

    pub fn set_body(of: &Subject, body: &str) {
        write(of, "resource", canonical::parse_object(body));
    }

    pub fn connection_details(of: &Subject) -> SecretData {
        read(of, |resource| secret_data(&resource["connectionDetails"]))
    }

    pub fn set_connection_details(of: &Subject, details: &[(String, Vec<u8>)]) {
        let encoded = details.iter().map(|(key, value)| (key, BASE64_STANDARD.encode(value)));
        write(
            of,
            "connectionDetails",
            if details.is_empty() { Value::Null } else { encoded.collect() },
        );
    }

    pub fn get_readiness(of: &Subject) -> Readiness {
        read(of, readiness)
    }

    pub fn set_readiness(of: &Subject, to: Readiness) {
        let ready = match to {
            Readiness::Unspecified => Value::Null,
            Readiness::Ready => json!("READY_TRUE"),
            Readiness::NotReady => json!("READY_FALSE"),
        };
        write(of, "ready", ready);
    }

    pub fn remove(of: &Subject) {
        State::with(|state| match of {
            Subject::Composite => remove_key(state.response.get_mut("desired"), "composite"),
            Subject::Composed(name) => {
                remove_key(state.response.pointer_mut("/desired/resources"), name);
            }
        });
    }
}

pub mod context {
    use super::*;

    pub fn keys() -> Vec<String> {
        State::with(|state| sorted_keys(&state.response["context"]))
    }

    pub fn get(key: &str) -> Option<Document> {
        State::with(|state| Document::of(state.response.get("context")?.get(key)))
    }

    pub fn set(key: &str, value: &str) {
        State::with(|state| state.response["context"][key] = canonical::parse(value));
    }

    pub fn remove(key: &str) {
        State::with(|state| remove_key(state.response.get_mut("context"), key));
    }
}

pub mod required {
    use super::*;
    use crate::{Channel, Criteria, Selector};

    fn answers(via: Channel) -> &'static str {
        match via {
            Channel::RequiredResources => "requiredResources",
            Channel::ExtraResources => "extraResources",
        }
    }

    fn non_empty(text: &str) -> Option<&str> {
        Some(text).filter(|text| !text.is_empty())
    }

    pub fn require_resources(via: Channel, name: &str, selector: &Selector) {
        let mut wanted = json!({
            "apiVersion": non_empty(&selector.api_version),
            "kind": non_empty(&selector.kind),
            "namespace": selector.namespace,
        });
        match &selector.criteria {
            Criteria::All => {}
            Criteria::Name(name) => wanted["matchName"] = json!(name),
            Criteria::Labels(labels) if labels.is_empty() => wanted["matchLabels"] = json!({}),
            Criteria::Labels(labels) => {
                wanted["matchLabels"]["labels"] = labels.iter().cloned().collect();
            }
        }
        let channel = match via {
            Channel::RequiredResources => "resources",
            Channel::ExtraResources => "extraResources",
        };
        State::with(|state| state.response["requirements"][channel][name] = without_nulls(wanted));
    }

    pub fn resource_names(via: Channel) -> Vec<String> {
        State::with(|state| sorted_keys(&state.request[answers(via)]))
    }

    pub fn resources(via: Channel, name: &str) -> Option<Vec<Document>> {
        State::with(|state| {
            let items = state.request[answers(via)].get(name)?["items"].as_array();
            let body = |item: &Value| Document::of(item.get("resource").or(Some(&json!({}))));
            Some(items.into_iter().flatten().filter_map(body).collect())
        })
    }

    pub fn resource_details(via: Channel, name: &str) -> Vec<(SecretData, Readiness)> {
        State::with(|state| {
            let items = state.request[answers(via)][name]["items"].as_array();
            let details = |item: &Value| (secret_data(&item["connectionDetails"]), readiness(item));
            items.into_iter().flatten().map(details).collect()
        })
    }

    pub fn require_schema(name: &str, api_version: &str, kind: &str) {
        let wanted = json!({"apiVersion": non_empty(api_version), "kind": non_empty(kind)});
        State::with(|state| {
            state.response["requirements"]["schemas"][name] = without_nulls(wanted)
        });
    }

    pub fn schema_names() -> Vec<String> {
        State::with(|state| sorted_keys(&state.request["requiredSchemas"]))
    }

    pub fn schema(name: &str) -> Option<Document> {
        State::with(|state| Document::of(state.request["requiredSchemas"][name].get("openapiV3")))
    }
}

pub mod credentials {
    use super::*;

    pub fn names() -> Vec<String> {
        State::with(|state| sorted_keys(&state.request["credentials"]))
    }

    pub fn get(name: &str) -> Option<SecretData> {
        State::with(|state| {
            Some(secret_data(&state.request["credentials"].get(name)?["credentialData"]["data"]))
        })
    }
}

pub mod response {
    use super::*;
    use crate::{Condition, ConditionStatus, Severity, StepResult, Target};

    fn target_name(target: Target) -> &'static str {
        match target {
            Target::Composite => "TARGET_COMPOSITE",
            Target::CompositeAndClaim => "TARGET_COMPOSITE_AND_CLAIM",
        }
    }

    pub fn add_result(added: &StepResult) {
        let result = json!({
            "severity": match added.severity {
                Severity::Normal => "SEVERITY_NORMAL",
                Severity::Warning => "SEVERITY_WARNING",
                Severity::Fatal => "SEVERITY_FATAL",
            },
            "message": Some(&added.message).filter(|message| !message.is_empty()),
            "reason": added.reason,
            "target": added.target.map(target_name),
        });
        State::with(|state| state.append("results", without_nulls(result)));
    }

    pub fn add_condition(added: &Condition) {
        let condition = json!({
            "type": Some(&added.name).filter(|name| !name.is_empty()),
            "status": match added.status {
                ConditionStatus::Unknown => "STATUS_CONDITION_UNKNOWN",
                ConditionStatus::Met => "STATUS_CONDITION_TRUE",
                ConditionStatus::Unmet => "STATUS_CONDITION_FALSE",
            },
            "reason": Some(&added.reason).filter(|reason| !reason.is_empty()),
            "message": added.message,
            "target": added.target.map(target_name),
        });
        State::with(|state| state.append("conditions", without_nulls(condition)));
    }

    pub fn set_output(output: &str) {
        State::with(|state| state.response["output"] = canonical::parse_object(output));
    }

    pub fn set_ttl(nanoseconds: i64) {
        let sign = if nanoseconds < 0 { "-" } else { "" };
        let ttl = std::time::Duration::from_nanos(nanoseconds.unsigned_abs());
        // Protobuf's JSON writes a fraction of 0, 3, 6 or 9 digits.
        let fraction = format!(".{:09}", ttl.subsec_nanos());
        let fraction = fraction.trim_end_matches("000").trim_end_matches('.');
        let text = format!("{sign}{}{fraction}s", ttl.as_secs());
        State::with(|state| state.response["meta"]["ttl"] = text.into());
    }
}

pub mod sources {
    use std::collections::BTreeMap;

    use super::State;
    use crate::{Entry, EntryKind, FetchOptions, SourceError};

    #[derive(Debug)]
    pub struct Source {
        /// What the names of its files begin with.
        tree: String,
        start: String,
    }

    pub fn open(reference: &str) -> Result<Source, SourceError> {
        let source =
            Source { tree: String::new(), start: normalize(reference.trim_start_matches('/'))? };
        source.kind(&source.start).map(|_| source)
    }

    pub fn fetch(reference: &str, _: &FetchOptions) -> Result<Source, SourceError> {
        let source = Source { tree: remote_tree(reference), start: String::new() };
        let missing =
            |_| SourceError::Other(format!("{reference}: the Fixture has no such source"));
        source.kind(".").map(|_| source).map_err(missing)
    }

    /// No local path holds a zero byte.
    pub fn remote_tree(reference: &str) -> String {
        format!("\0{reference}\0")
    }

    fn normalize(path: &str) -> Result<String, SourceError> {
        let outside = || SourceError::Other(format!("{path:?} is outside the source"));
        if path.starts_with('/') {
            return Err(outside());
        }
        let mut names = Vec::new();
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => _ = names.pop().ok_or_else(outside)?,
                name => names.push(name),
            }
        }
        Ok(names.join("/"))
    }

    impl Source {
        pub fn start(&self) -> String {
            if self.start.is_empty() { ".".into() } else { self.start.clone() }
        }

        pub fn kind(&self, path: &str) -> Result<EntryKind, SourceError> {
            let file = self.read(path).map(|_| EntryKind::File);
            file.or_else(|_| self.entries(path).map(|_| EntryKind::Folder))
        }

        pub fn read(&self, path: &str) -> Result<Vec<u8>, SourceError> {
            let path = self.tree.clone() + &normalize(path)?;
            State::with(|state| state.files.get(&path).cloned()).ok_or(SourceError::NotFound)
        }

        pub fn entries(&self, path: &str) -> Result<Vec<Entry>, SourceError> {
            let path = normalize(path)?;
            let prefix = self.tree.clone() + &if path.is_empty() { path } else { path + "/" };
            let member = |below: &str| match below.split_once('/') {
                Some((folder, _)) => (folder.to_owned(), EntryKind::Folder),
                None => (below.to_owned(), EntryKind::File),
            };
            let members: BTreeMap<_, _> = State::with(|state| {
                state
                    .files
                    .keys()
                    .filter_map(|file| file.strip_prefix(&prefix))
                    .filter(|below| !below.starts_with('\0'))
                    .map(member)
                    .collect()
            });
            if members.is_empty() {
                return Err(SourceError::NotFound);
            }
            Ok(members.into_iter().map(|(name, kind)| Entry { name, kind }).collect())
        }
    }
}
