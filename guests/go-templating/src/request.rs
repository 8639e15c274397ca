//! The request as templates see it: protobuf's JSON form, read only as far as they look.

use base64::prelude::{BASE64_STANDARD, Engine};
use bulkhead_go_template::json;
use bulkhead_go_template::{List, ListKind, Map, MapKind, Value};
use bulkhead_sdk::{
    Channel, Composite, Document, Readiness, SecretData, Section, Step, Subject, pointer,
};

#[derive(Clone, Copy)]
pub struct Request {
    pub step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Observed,
    Desired,
}

impl Request {
    /// The templates' `.`. What the request lacks is no key of it.
    pub fn value(self) -> Value {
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
        Map::lazy(present(fields), move |field| match field {
            "context" => {
                Map::lazy(step.context_keys(), move |key| self.document(step.context(key)))
            }
            "credentials" => Map::lazy(step.credential_names(), move |name| self.credential(name)),
            "desired" => self.state(Side::Desired),
            "extraResources" if extra => self.answers(Channel::ExtraResources),
            "extraResources" | "requiredResources" => self.answers(Channel::RequiredResources),
            "input" => self.document(step.input_document()),
            "meta" => self.meta(),
            "observed" => self.state(Side::Observed),
            _ => Map::lazy(step.schema_names(), move |name| {
                Map::object(
                    step.schema(name).map(|schema| ("openapiV3", self.document(Some(schema)))),
                )
            }),
        })
    }

    /// An object is read member by member, and so is its `metadata`, for the bulk of `managedFields`.
    pub fn document(self, document: Option<Document>) -> Value {
        let Some(document) = document else { return Value::Nil };
        let Some(keys) = document.keys() else { return json::read_from_host(document.json()) };
        Map::lazy(keys, move |key| match key {
            "metadata" => self.document(document.part("/metadata")),
            _ => document
                .json_at(&pointer::from_keys([key]))
                .map_or(Value::Nil, json::read_from_host),
        })
    }

    fn meta(self) -> Value {
        let name = |name: &String| {
            Value::text(format!("CAPABILITY_{}", name.to_uppercase().replace('-', "_")))
        };
        let capabilities = List::of(ListKind::Any, self.step.capabilities().iter().map(name));
        let fields = [("capabilities", capabilities), ("tag", Value::text(self.step.tag()))];
        Map::object(fields.into_iter().filter(|(_, value)| value.is_true()))
    }

    fn state(self, side: Side) -> Value {
        let names = if side == Side::Observed {
            self.step.observed_names()
        } else {
            self.step.desired_names()
        };
        let fields = [
            ("composite", self.member(side, Composite.into()).is_true()),
            ("resources", !names.is_empty()),
        ];
        Map::lazy(present(fields), move |field| match field {
            "composite" => self.member(side, Composite.into()),
            _ => Map::lazy(names.iter().map(String::as_str), move |name| {
                self.member(side, name.into())
            }),
        })
    }

    fn member(self, side: Side, subject: Subject) -> Value {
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

    fn resource(self, body: Option<Document>, details: SecretData, ready: Readiness) -> Value {
        let fields = [
            ("connectionDetails", !details.is_empty()),
            ("ready", ready != Readiness::Unspecified),
            ("resource", body.is_some()),
        ];
        Map::lazy(present(fields), move |field| match field {
            "connectionDetails" => self.secret(&details),
            "ready" => if ready == Readiness::Ready { "READY_TRUE" } else { "READY_FALSE" }.into(),
            _ => self.document(body.as_ref().and_then(|body| body.part(""))),
        })
    }

    /// Bytes are base64 in protobuf's JSON.
    pub fn secret(self, data: &SecretData) -> Value {
        let entry = |(key, value): &(String, Vec<u8>)| {
            (key.as_str().into(), Value::text(BASE64_STANDARD.encode(value)))
        };
        Map::of(MapKind::Any, data.iter().map(entry))
    }

    fn credential(self, name: &str) -> Value {
        let data = self.step.credential(name).filter(|data| !data.is_empty());
        let source = Map::object(data.map(|data| ("data", self.secret(&data))));
        Map::object([("credentialData", source)])
    }

    fn answers(self, channel: Channel) -> Value {
        Map::lazy(self.step.required_names(channel), move |name| {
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
        item: impl Fn(Document, SecretData, Readiness) -> Value,
    ) -> Value {
        let found = self
            .step
            .required(channel, name)
            .into_iter()
            .flatten()
            .zip(self.step.required_details(channel, name));
        let items = List::of(
            ListKind::Any,
            found.map(|(body, (details, ready))| item(body, details, ready)),
        );
        Map::object(items.is_true().then_some(("items", items)))
    }
}

fn present<const N: usize>(
    fields: [(&'static str, bool); N],
) -> impl Iterator<Item = &'static str> {
    fields.into_iter().filter_map(|(name, is_present)| is_present.then_some(name))
}
