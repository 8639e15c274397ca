//! The request as templates see it: protobuf's JSON form, read only as far as they look.

use std::cell::Cell;

use base64::prelude::{BASE64_STANDARD, Engine};
use bulkhead_go_template::json;
use bulkhead_go_template::{Arena, List, ListKind, Map, Value};
use bulkhead_sdk::{
    Channel, Composite, Document, Readiness, SecretData, Section, Step, Subject, pointer,
};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub arena: &'a Arena,
    pub step: Step,
    shown_secrets: &'a Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Observed,
    Desired,
}

impl<'a> Request<'a> {
    pub fn new(arena: &'a Arena, step: Step) -> Self {
        Self { arena, step, shown_secrets: arena.alloc(Cell::new(false)) }
    }

    /// Whether a template has reached credentials, connection details or a Secret.
    pub fn has_shown_secrets(self) -> bool {
        self.shown_secrets.get()
    }

    /// The templates' `.`. What the request lacks is no key of it.
    pub fn value(self) -> Value<'a> {
        let step = self.step;
        let [required, extra] = [Channel::RequiredResources, Channel::ExtraResources]
            .map(|channel| !step.required_names(channel).is_empty());
        let fields = [
            ("context", step.carries(Section::Context)),
            ("credentials", !step.credential_names().is_empty()),
            ("desired", step.carries(Section::Desired)),
            ("extraResources", extra || required),
            ("input", step.input_document().is_some()),
            ("meta", !step.tag().is_empty() || !step.capabilities().is_empty()),
            ("observed", step.carries(Section::Observed)),
            ("requiredResources", required),
            ("requiredSchemas", !step.schema_names().is_empty()),
        ];
        Map::lazy(self.arena, present(fields), move |field| match field {
            "context" => Map::lazy(self.arena, step.context_keys(), move |key| {
                self.document(step.context(key))
            }),
            "credentials" => {
                Map::lazy(self.arena, step.credential_names(), move |name| self.credential(name))
            }
            "desired" => self.state(Side::Desired),
            "extraResources" if extra => self.answers(Channel::ExtraResources),
            "extraResources" | "requiredResources" => self.answers(Channel::RequiredResources),
            "input" => self.document(step.input_document()),
            "meta" => self.meta(),
            "observed" => self.state(Side::Observed),
            _ => Map::lazy(self.arena, step.schema_names(), move |name| {
                Map::object(
                    self.arena,
                    step.schema(name).map(|schema| ("openapiV3", self.document(Some(schema)))),
                )
            }),
        })
    }

    /// An object is read member by member, and so is its `metadata`, for the bulk of `managedFields`.
    pub fn document(self, document: Option<Document>) -> Value<'a> {
        let Some(document) = document else { return Value::Nil };
        let Some(keys) = document.keys() else { return self.parse(document.json()) };
        if keys.iter().any(|key| key == "data")
            && document.json_at("/kind").is_some_and(|kind| kind == "\"Secret\"")
        {
            self.shown_secrets.set(true);
        }
        Map::lazy(self.arena, keys, move |key| match key {
            "metadata" => self.document(document.part("/metadata")),
            _ => document
                .json_at(&pointer::from_keys([key]))
                .map_or(Value::Nil, |json| self.parse(json)),
        })
    }

    fn parse(self, json: String) -> Value<'a> {
        if holds_secret(&json) {
            self.shown_secrets.set(true);
        }
        json::read_from_host(self.arena, self.arena.alloc(json))
    }

    fn meta(self) -> Value<'a> {
        let name = |name: &String| {
            Value::text(self.arena, format!("CAPABILITY_{}", name.to_uppercase().replace('-', "_")))
        };
        let capabilities =
            List::of(self.arena, ListKind::Any, self.step.capabilities().iter().map(name));
        let fields =
            [("capabilities", capabilities), ("tag", Value::text(self.arena, self.step.tag()))];
        Map::object(self.arena, fields.into_iter().filter(|(_, value)| value.is_true()))
    }

    fn state(self, side: Side) -> Value<'a> {
        let names = if side == Side::Observed {
            self.step.observed_names()
        } else {
            self.step.desired_names()
        };
        let fields = [
            ("composite", self.member(side, Composite.into()).is_true()),
            ("resources", !names.is_empty()),
        ];
        Map::lazy(self.arena, present(fields), move |field| match field {
            "composite" => self.member(side, Composite.into()),
            _ => Map::lazy(self.arena, &names, move |name| self.member(side, name.into())),
        })
    }

    fn member(self, side: Side, subject: Subject) -> Value<'a> {
        if side == Side::Observed {
            let observed = self.step.observed(subject);
            return self.resource(
                observed.body(),
                observed.connection_details(),
                Readiness::Unspecified,
            );
        }
        let desired = self.step.desired(subject);
        self.resource(desired.body(), desired.connection_details(), desired.readiness())
    }

    fn resource(self, body: Option<Document>, details: SecretData, ready: Readiness) -> Value<'a> {
        let fields = [
            ("connectionDetails", !details.is_empty()),
            ("ready", ready != Readiness::Unspecified),
            ("resource", body.is_some()),
        ];
        Map::lazy(self.arena, present(fields), move |field| match field {
            "connectionDetails" => self.secret(&details),
            "ready" => if ready == Readiness::Ready { "READY_TRUE" } else { "READY_FALSE" }.into(),
            _ => self.document(body.as_ref().and_then(|body| body.part(""))),
        })
    }

    /// Bytes are base64 in protobuf's JSON.
    pub fn secret(self, data: &SecretData) -> Value<'a> {
        self.shown_secrets.set(true);
        let entry = |(key, value): &(String, Vec<u8>)| {
            (&*self.arena.alloc_str(key), Value::text(self.arena, BASE64_STANDARD.encode(value)))
        };
        Map::object(self.arena, data.iter().map(entry))
    }

    fn credential(self, name: &str) -> Value<'a> {
        let data = self.step.credential(name).filter(|data| !data.is_empty());
        let source = Map::object(self.arena, data.map(|data| ("data", self.secret(&data))));
        Map::object(self.arena, [("credentialData", source)])
    }

    fn answers(self, channel: Channel) -> Value<'a> {
        Map::lazy(self.arena, self.step.required_names(channel), move |name| {
            self.items(channel, name, |body, details, ready| {
                self.resource(Some(body), details, ready)
            })
        })
    }

    /// `{"items": [...]}` for a requirement, or `{}` if nothing matched.
    pub fn items(
        self,
        channel: Channel,
        name: &str,
        item: impl Fn(Document, SecretData, Readiness) -> Value<'a>,
    ) -> Value<'a> {
        let found = self
            .step
            .required(channel, name)
            .into_iter()
            .flatten()
            .zip(self.step.required_details(channel, name));
        let items = List::of(
            self.arena,
            ListKind::Any,
            found.map(|(body, (details, ready))| item(body, details, ready)),
        );
        Map::object(self.arena, items.is_true().then_some(("items", items)))
    }
}

fn holds_secret(json: &str) -> bool {
    let json = json.as_bytes();
    let mut from = 0;
    while let Some(at) = bulkhead_scan::find(json, from, |block| block.equal(b'S')) {
        if json[at..].starts_with(b"Secret\"") && json[..at].ends_with(b"\"kind\":\"") {
            return true;
        }
        from = at + 1;
    }
    false
}

fn present<const N: usize>(
    fields: [(&'static str, bool); N],
) -> impl Iterator<Item = &'static str> {
    fields.into_iter().filter_map(|(name, is_present)| is_present.then_some(name))
}
