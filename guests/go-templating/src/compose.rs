//! Turns rendered documents into desired state.

use std::collections::BTreeMap;

use bulkhead_go::time::parse_duration;
use bulkhead_go_template::json::{self, Style};
use bulkhead_go_template::yaml::Document;
use bulkhead_go_template::{Map, Value};
use bulkhead_sdk::{Composite, Error, Readiness, Result, bail};

use crate::request::Request;
use crate::special::{self, Special};

pub const NAME_ANNOTATION: &str = "gotemplating.fn.crossplane.io/composition-resource-name";
const READY_ANNOTATION: &str = "gotemplating.fn.crossplane.io/ready";
const TTL_ANNOTATION: &str = "gotemplating.fn.crossplane.io/ttl";

struct Composer<'a> {
    request: Request<'a>,
    observed: Value<'a>,
    /// The desired composite, once a document has changed its status.
    composite: Option<Value<'a>>,
    /// The resources that documents have made so far, by name.
    composed: BTreeMap<&'a str, Composed>,
    special: Special<'a>,
}

struct Composed {
    json: String,
    ready: Option<Readiness>,
}

pub fn compose<'a>(
    request: Request<'a>,
    documents: &[Document<'a>],
    rendered: &[u8],
) -> Result<()> {
    let step = request.step;
    let observed = request.document(step.observed(Composite).body());
    if let Some(ttl) = annotations(observed).and_then(|annotations| annotations.get(TTL_ANNOTATION))
    {
        step.set_ttl_nanoseconds(ttl.as_str().and_then(parse_duration).unwrap_or(0));
    }
    for name in step.desired_names() {
        let earlier = step.desired(name);
        if earlier.body().is_none() {
            earlier.set_body_json("{}");
        }
    }
    let special = Special::new(request);
    let mut composer =
        Composer { request, observed, composite: None, composed: BTreeMap::new(), special };
    for (document, number) in documents.iter().zip(1..) {
        composer.add(document.value).map_err(|error| {
            let line = rendered[..document.offset].split(|byte| *byte == b'\n').count();
            let kind = Some(text(document.value, "kind"))
                .filter(|kind| !kind.is_empty())
                .unwrap_or("no kind");
            Error::new(format!(
                "rendered document {number} ({kind}, from line {line}): {}",
                error.message()
            ))
        })?;
    }
    composer.finish()
}

pub fn to_json(value: Value<'_>) -> Result<String> {
    json::write(value, Style::Plain).map_err(|error| Error::new(error.message()))
}

fn text<'a>(object: Value<'a>, key: &str) -> &'a str {
    object.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn annotations(object: Value<'_>) -> Option<Value<'_>> {
    object.get("metadata")?.get("annotations")
}

fn check(object: Value<'_>) -> Result<()> {
    let slashes = text(object, "apiVersion").bytes().filter(|byte| *byte == b'/').count();
    if text(object, "kind").is_empty() || slashes > 1 {
        bail!("expected an object with a kind, and an apiVersion such as example.org/v1");
    }
    if object
        .get("metadata")
        .is_some_and(|metadata| !metadata.is_nil() && metadata.as_map().is_none())
    {
        bail!("metadata must be an object");
    }
    let Some(annotations) = annotations(object) else { return Ok(()) };
    let Some(annotations) = annotations.as_map() else {
        bail!("metadata.annotations must be an object")
    };
    let is_valid = |key: &[u8], value: Value<'_>| match value {
        Value::Bool(_) => key == READY_ANNOTATION.as_bytes(),
        _ => value.as_bytes().is_some(),
    };
    match annotations.entries().into_iter().find(|(key, value)| !is_valid(key, *value)) {
        Some((key, _)) => {
            bail!("the annotation {} must be a string; put it in quotes", key.escape_ascii())
        }
        None => Ok(()),
    }
}

fn take_annotation<'a>(object: Value<'a>, key: &str) -> Option<Value<'a>> {
    let annotations = annotations(object)?;
    let value = annotations.get(key)?;
    annotations.as_map()?.remove(key.as_bytes());
    Some(value)
}

fn readiness(annotation: Value<'_>) -> Result<Readiness> {
    Ok(match annotation {
        Value::Bool(true) | Value::String(b"True") => Readiness::Ready,
        Value::Bool(false) | Value::String(b"False") => Readiness::NotReady,
        // A condition's status can be passed on as it is.
        Value::String(b"Unspecified" | b"Unknown") => Readiness::Unspecified,
        _ => bail!(
            "{READY_ANNOTATION} must be \"True\", \"False\", \"Unknown\", \"Unspecified\" or a boolean"
        ),
    })
}

impl<'a> Composer<'a> {
    fn add(&mut self, object: Value<'a>) -> Result<()> {
        check(object)?;
        if text(object, "apiVersion") == special::API_VERSION {
            return self.special.add(text(object, "kind"), self.through_json(object)?);
        }
        let ready = take_annotation(object, READY_ANNOTATION).map(readiness).transpose()?;
        let is_composite = || {
            ["apiVersion", "kind"].iter().all(|key| text(object, key) == text(self.observed, key))
        };
        match take_annotation(object, NAME_ANNOTATION).and_then(Value::as_str) {
            Some("") => bail!("it has no name; give the annotation {NAME_ANNOTATION} a value"),
            Some(name) => self.set_resource(name, object, ready),
            None if is_composite() => {
                if let Some(ready) = ready {
                    self.request.step.desired(Composite).set_readiness(ready);
                }
                self.merge_status(self.through_json(object)?.get("status"))
            }
            None => bail!("it has no name; add the annotation {NAME_ANNOTATION}"),
        }
    }

    fn through_json(&self, object: Value<'a>) -> Result<Value<'a>> {
        json::round_trip(self.request.arena, object).map_err(|error| Error::new(error.message()))
    }

    fn set_resource(
        &mut self,
        name: &'a str,
        object: Value<'a>,
        ready: Option<Readiness>,
    ) -> Result<()> {
        let json = to_json(object)?;
        let first = self.composed.get(name);
        let first_ready = first.and_then(|first| first.ready);
        let disagrees = first_ready.zip(ready).is_some_and(|(first, second)| first != second);
        if disagrees || first.is_some_and(|first| first.json != json) {
            bail!("an earlier document makes a different resource named {name:?}; rename one");
        }
        let desired = self.request.step.desired(name);
        desired.set_body_json(&json);
        if let Some(ready) = ready {
            desired.set_readiness(ready);
        }
        self.composed.insert(name, Composed { json, ready: ready.or(first_ready) });
        Ok(())
    }

    fn merge_status(&mut self, status: Option<Value<'a>>) -> Result<()> {
        let Request { arena, step, .. } = self.request;
        let composite =
            *self.composite.get_or_insert_with(|| match step.desired(Composite).body() {
                None => Map::object(arena, []),
                body => self.request.document(body),
            });
        let earlier = composite.get("status");
        if [earlier, status]
            .iter()
            .flatten()
            .any(|status| !status.is_nil() && status.as_map().is_none())
        {
            bail!("the composite's status must be an object");
        }
        let merged = match (earlier, status) {
            (None, None) => return Ok(()),
            (Some(Value::Map(earlier)), Some(Value::Map(status))) => {
                bulkhead_go_template::sprig::merge(earlier, status, true);
                return Ok(());
            }
            (Some(earlier), Some(Value::Nil)) => earlier,
            (_, Some(status @ Value::Map(_))) => status,
            (Some(earlier @ Value::Map(_)), _) => earlier,
            _ => Map::object(arena, []),
        };
        composite.as_map().into_iter().for_each(|composite| composite.set(b"status", merged));
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let desired = self.request.step.desired(Composite);
        match self.composite {
            Some(composite) => desired.set_body_json(&to_json(composite)?),
            None if desired.body().is_none() => desired.set_body_json("{}"),
            None => {}
        }
        self.special.finish()
    }
}
