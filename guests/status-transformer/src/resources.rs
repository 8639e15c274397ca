//! The resources that a matcher can select, and their conditions.

use std::borrow::Cow;
use std::cell::OnceCell;

use bulkhead_scan::json::{inside_quotes, items, members, unescape};
use bulkhead_sdk::{Composite, Observed, Step};

use crate::plan::Fallible;

/// The context key under which extra-resources puts what it fetched.
const EXTRA_RESOURCES: &str = "apiextensions.crossplane.io/extra-resources";

pub struct Resources {
    pub composite: Resource,
    pub composed: Vec<Resource>,
    /// Empty until a matcher asks for them.
    pub extra: Vec<Resource>,
    has_read_extra: bool,
}

pub struct Resource {
    pub name: String,
    observed: Option<Observed>,
    /// The JSON text of `status.conditions`, which is read when it is first needed.
    conditions: OnceCell<Option<String>>,
}

#[derive(Default)]
pub struct Condition<'a> {
    pub status: Cow<'a, str>,
    pub reason: Cow<'a, str>,
    pub message: Cow<'a, str>,
}

impl Resources {
    pub fn new(step: &Step) -> Self {
        let unread = |observed, name| Resource {
            name,
            observed: Some(observed),
            conditions: OnceCell::new(),
        };
        let names = step.observed_names().into_iter();
        Self {
            composite: unread(step.observed(Composite), String::new()),
            composed: names.map(|name| unread(step.observed(&name), name)).collect(),
            extra: Vec::new(),
            has_read_extra: false,
        }
    }

    pub fn read_extra(&mut self, step: &Step) -> Fallible<()> {
        if std::mem::replace(&mut self.has_read_extra, true) {
            return Ok(());
        }
        let Some(document) = step.context(EXTRA_RESOURCES) else { return Ok(()) };
        self.extra = extra_resources(&document.json()).ok_or_else(|| {
            format!(
                "the context key {EXTRA_RESOURCES:?} is not a map of lists of objects; \
                 let only extra-resources write it"
            )
        })?;
        Ok(())
    }
}

impl Resource {
    /// The first condition of a type. Each is read by itself, so a malformed one hides no other.
    pub fn condition(&self, of_type: &str) -> Condition<'_> {
        let read = || self.observed.as_ref()?.body()?.json_at("/status/conditions");
        let list = self.conditions.get_or_init(read).as_deref().filter(|list| *list != "null");
        let list = list.unwrap_or("[]");
        if !list.starts_with('[') {
            return Condition::default();
        }
        match items(list).find(|condition| text(condition, "type") == of_type) {
            Some(found) => Condition {
                status: text(found, "status"),
                reason: text(found, "reason"),
                message: text(found, "message"),
            },
            None => Condition { status: "Unknown".into(), ..Condition::default() },
        }
    }
}

fn extra_resources(lists: &str) -> Option<Vec<Resource>> {
    let mut resources = Vec::new();
    for (into, list) in members(opening(lists, '{')?) {
        for object in items(opening(list, '[')?) {
            resources.push(extra_resource(&unescape(into), opening(object, '{')?));
        }
    }
    Some(resources)
}

fn extra_resource(into: &str, object: &str) -> Resource {
    let api_version = text(object, "apiVersion");
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    let kind = text(object, "kind");
    let metadata = member(object, "metadata").unwrap_or_default();
    let namespace = text(metadata, "namespace");
    let name = text(metadata, "name");
    let conditions = member(object, "status").and_then(|status| member(status, "conditions"));
    Resource {
        name: format!("extra-resource.{into}.{group}.{kind}.{namespace}.{name}"),
        observed: None,
        conditions: conditions.map(str::to_owned).into(),
    }
}

/// The JSON text, if it opens with that bracket.
fn opening(json: &str, bracket: char) -> Option<&str> {
    json.starts_with(bracket).then_some(json)
}

fn member<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    members(opening(object, '{')?).find(|(name, _)| *name == key).map(|(_, value)| value)
}

/// Empty unless the member is a string.
fn text<'a>(object: &'a str, key: &str) -> Cow<'a, str> {
    member(object, key).and_then(inside_quotes).map(unescape).unwrap_or_default()
}
