//! Turns rendered documents into desired state.

use std::collections::BTreeSet;

use bulkhead_go::time::parse_duration;
use bulkhead_go_template::json::{self, Style};
use bulkhead_go_template::yaml::Document;
use bulkhead_go_template::{Map, Value};
use bulkhead_sdk::{Composite, Error, Readiness, Result, bail};

use crate::request::Request;
use crate::special::{self, Special};
use crate::warning::Loss;

pub const NAME_ANNOTATION: &str = "gotemplating.fn.crossplane.io/composition-resource-name";
const READY_ANNOTATION: &str = "gotemplating.fn.crossplane.io/ready";
const TTL_ANNOTATION: &str = "gotemplating.fn.crossplane.io/ttl";

struct Composer<'a> {
    request: Request<'a>,
    observed: Value<'a>,
    /// The desired composite, once a document has changed its status.
    composite: Option<Value<'a>>,
    composite_ready: Option<Readiness>,
    /// The names that earlier steps made, sorted.
    earlier: Vec<String>,
    names: BTreeSet<&'a str>,
    special: Special<'a>,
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
    let earlier = step.desired_names();
    for name in &earlier {
        let earlier = step.desired(name);
        if earlier.body().is_none() {
            earlier.set_body_json("{}");
        }
        if !earlier.connection_details().is_empty() {
            earlier.set_connection_details(&[]);
            let message =
                format!("this step drops the connection details that an earlier one gave {name:?}");
            Loss::ConnectionDetailsDropped.report(step, message);
        }
    }
    let special = Special::new(request);
    let mut composer = Composer {
        request,
        observed,
        composite: None,
        composite_ready: None,
        earlier,
        names: BTreeSet::new(),
        special,
    };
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
    match annotations.entries().into_iter().find(|(_, value)| value.as_bytes().is_none()) {
        Some((key, _)) => {
            bail!("the annotation {} must be a string; put it in quotes", key.escape_ascii())
        }
        None => Ok(()),
    }
}

fn take_annotation<'a>(object: Value<'a>, key: &str) -> Option<&'a str> {
    let annotations = annotations(object)?;
    let value = annotations.get(key)?.as_str();
    annotations.as_map()?.remove(key.as_bytes());
    value
}

impl<'a> Composer<'a> {
    fn add(&mut self, object: Value<'a>) -> Result<()> {
        check(object)?;
        if text(object, "apiVersion") == special::API_VERSION {
            return self.special.add(text(object, "kind"), self.through_json(object)?);
        }
        let ready = match take_annotation(object, READY_ANNOTATION) {
            None => None,
            Some("True") => Some(Readiness::Ready),
            Some("False") => Some(Readiness::NotReady),
            Some("Unspecified") => Some(Readiness::Unspecified),
            Some(_) => bail!("{READY_ANNOTATION} must be \"True\", \"False\" or \"Unspecified\""),
        };
        let is_composite = || {
            ["apiVersion", "kind"].iter().all(|key| text(object, key) == text(self.observed, key))
        };
        match take_annotation(object, NAME_ANNOTATION) {
            Some(name) => self.set_resource(name, object, ready),
            None if is_composite() => {
                self.composite_ready = ready.or(self.composite_ready);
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
        let step = self.request.step;
        let desired = self.request.step.desired(name);
        let is_repeated = !self.names.insert(name);
        if is_repeated {
            Loss::DuplicateName
                .report(step, format!("two documents are named {name:?}; only the last counts"));
        }
        desired.set_body_json(&to_json(object)?);
        if ready.is_some()
            || is_repeated
            || self.earlier.binary_search_by_key(&name, |earlier| earlier).is_ok()
        {
            desired.set_readiness(ready.unwrap_or(Readiness::Unspecified));
        }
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
        let step = self.request.step;
        let desired = self.request.step.desired(Composite);
        match self.composite {
            Some(composite) => desired.set_body_json(&to_json(composite)?),
            None if desired.body().is_none() => desired.set_body_json("{}"),
            None => {}
        }
        if self.composite_ready.is_none() && desired.readiness() != Readiness::Unspecified {
            let message = "this step resets the readiness that an earlier one gave the composite; set it in this step or a later one";
            Loss::ReadinessReset.report(step, message);
        }
        desired.set_readiness(self.composite_ready.unwrap_or(Readiness::Unspecified));
        self.special.finish()
    }
}
