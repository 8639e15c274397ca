//! Turns rendered documents into desired state.

use std::collections::BTreeMap;

use bulkhead_go::time::parse_duration;
use bulkhead_go_template::json::{self, Style};
use bulkhead_go_template::yaml::Document;
use bulkhead_go_template::{Map, Text, Value};
use bulkhead_sdk::{Composite, Error, Readiness, Result, bail};

use crate::redact::Redactor;
use crate::request::Request;
use crate::special::{self, Special};

pub const NAME_ANNOTATION: &str = "gotemplating.fn.crossplane.io/composition-resource-name";
const READY_ANNOTATION: &str = "gotemplating.fn.crossplane.io/ready";
const TTL_ANNOTATION: &str = "gotemplating.fn.crossplane.io/ttl";

struct Composer<'a> {
    request: Request,
    redactor: Redactor<'a>,
    observed: Value,
    /// The desired composite, once a document has changed its status.
    composite: Option<Value>,
    /// The resources that documents have made so far, by name.
    composed: BTreeMap<String, Composed>,
    special: Special<'a>,
}

struct Composed {
    /// The number of the document that made it.
    document: usize,
    json: String,
    ready: Option<Readiness>,
}

pub fn compose(
    request: Request,
    documents: &[Document],
    rendered: &[u8],
    redactor: Redactor<'_>,
) -> Result<()> {
    let step = request.step;
    let observed = request.document(step.observed(Composite).body());
    if let Some(ttl) =
        annotations(&observed).and_then(|annotations| annotations.get(TTL_ANNOTATION))
    {
        step.set_ttl_nanoseconds(ttl.as_str().and_then(parse_duration).unwrap_or(0));
    }
    for name in step.desired_names() {
        let earlier = step.desired(name);
        if earlier.body().is_none() {
            earlier.set_body_json("{}");
        }
    }
    let special = Special::new(request, redactor);
    let mut composer = Composer {
        request,
        redactor,
        observed,
        composite: None,
        composed: BTreeMap::new(),
        special,
    };
    for (document, number) in documents.iter().zip(1..) {
        composer.add(&document.value, number).map_err(|error| {
            let line = rendered[..document.offset].split(|byte| *byte == b'\n').count();
            let kind = text(&document.value, "kind");
            let kind = if kind.is_empty() { "no kind".into() } else { redactor.word(&kind) };
            Error::new(format!(
                "rendered document {number} ({kind}, from line {line}): {}",
                error.message()
            ))
        })?;
    }
    composer.finish()
}

pub fn to_json(value: &Value) -> Result<String> {
    json::write(value, Style::Plain).map_err(|error| Error::new(error.message()))
}

fn through_json(value: &Value) -> Result<Value> {
    json::round_trip(value).map_err(|error| Error::new(error.message()))
}

/// A member that is a string; any other counts as empty.
fn text(object: &Value, key: &str) -> Text {
    match object.get(key) {
        Some(Value::String(text)) => text,
        _ => Text::EMPTY,
    }
}

fn annotations(object: &Value) -> Option<Value> {
    object.get("metadata")?.get("annotations")
}

fn check(object: &Value, redactor: Redactor<'_>) -> Result<()> {
    let slashes = text(object, "apiVersion").iter().filter(|byte| **byte == b'/').count();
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
    annotations.try_for_each(|key, value| match value {
        Value::String(_) => Ok(()),
        Value::Bool(_) if **key == *READY_ANNOTATION.as_bytes() => Ok(()),
        _ => bail!("the annotation {} must be a string; put it in quotes", redactor.key(key)),
    })
}

fn take_annotation(object: &Value, key: &str) -> Option<Value> {
    let annotations = annotations(object)?;
    let value = annotations.get(key)?;
    annotations.as_map()?.remove(key.as_bytes());
    Some(value)
}

fn readiness(annotation: &Value) -> Result<Readiness> {
    Ok(match (annotation, annotation.as_str()) {
        (Value::Bool(true), _) | (_, Some("True")) => Readiness::Ready,
        (Value::Bool(false), _) | (_, Some("False")) => Readiness::NotReady,
        // A condition's status can be passed on as it is.
        (_, Some("Unspecified" | "Unknown")) => Readiness::Unspecified,
        _ => bail!(
            "{READY_ANNOTATION} must be \"True\", \"False\", \"Unknown\", \"Unspecified\" or a boolean"
        ),
    })
}

impl Composer<'_> {
    fn add(&mut self, object: &Value, number: usize) -> Result<()> {
        check(object, self.redactor)?;
        if *text(object, "apiVersion") == *special::API_VERSION.as_bytes() {
            let kind = text(object, "kind");
            return self.special.add(&String::from_utf8_lossy(&kind), &through_json(object)?);
        }
        let ready =
            take_annotation(object, READY_ANNOTATION).as_ref().map(readiness).transpose()?;
        let is_composite = || {
            ["apiVersion", "kind"].iter().all(|key| text(object, key) == text(&self.observed, key))
        };
        match take_annotation(object, NAME_ANNOTATION).as_ref().and_then(Value::as_str) {
            Some("") => bail!("it has no name; give the annotation {NAME_ANNOTATION} a value"),
            Some(name) => self.set_resource(name, object, ready, number),
            None if is_composite() => {
                if let Some(ready) = ready {
                    self.request.step.desired(Composite).set_readiness(ready);
                }
                self.merge_status(through_json(object)?.get("status"))
            }
            None => bail!("it has no name; add the annotation {NAME_ANNOTATION}"),
        }
    }

    fn set_resource(
        &mut self,
        name: &str,
        object: &Value,
        ready: Option<Readiness>,
        document: usize,
    ) -> Result<()> {
        let json = to_json(object)?;
        let first = self.composed.get(name);
        let first_ready = first.and_then(|first| first.ready);
        let disagrees = first_ready.zip(ready).is_some_and(|(first, second)| first != second);
        if let Some(first) = first.filter(|first| disagrees || first.json != json) {
            let name = self.redactor.word(name.as_bytes());
            bail!(
                "document {} makes a different resource named {name}; rename one",
                first.document
            );
        }
        let desired = self.request.step.desired(name);
        desired.set_body_json(&json);
        if let Some(ready) = ready {
            desired.set_readiness(ready);
        }
        self.composed
            .insert(name.into(), Composed { document, json, ready: ready.or(first_ready) });
        Ok(())
    }

    fn merge_status(&mut self, status: Option<Value>) -> Result<()> {
        let step = self.request.step;
        let composite =
            self.composite.get_or_insert_with(|| match step.desired(Composite).body() {
                None => Map::object([]),
                body => self.request.document(body),
            });
        let earlier = composite.get("status");
        if [&earlier, &status]
            .into_iter()
            .flatten()
            .any(|status| !status.is_nil() && status.as_map().is_none())
        {
            bail!("the composite's status must be an object");
        }
        let merged = match (earlier, status) {
            (None, None) => return Ok(()),
            (Some(Value::Map(earlier)), Some(Value::Map(status))) => {
                bulkhead_go_template::sprig::merge(&earlier, &status, true);
                return Ok(());
            }
            (Some(earlier), Some(Value::Nil)) => earlier,
            (_, Some(status @ Value::Map(_))) => status,
            (Some(earlier @ Value::Map(_)), _) => earlier,
            _ => Map::object([]),
        };
        if let Value::Map(composite) = composite {
            composite.set(Text::constant("status"), merged);
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let desired = self.request.step.desired(Composite);
        match self.composite {
            Some(composite) => desired.set_body_json(&to_json(&composite)?),
            None if desired.body().is_none() => desired.set_body_json("{}"),
            None => {}
        }
        self.special.finish()
    }
}
