//! The YAML stream, in the form of `crossplane render`.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use bulkhead_proto::v1::{self, Severity};
use bytes::Bytes;
use serde_json::{Value, json};

use crate::render::composition::Step;
use crate::render::object::Object;
use crate::render::{Args, conditions, object};

/// For the documents that are not resources.
const API_VERSION: &str = "render.crossplane.io/v1beta1";

pub(crate) struct Rendered {
    /// What Crossplane would apply to the XR.
    pub xr: Value,
    /// In the order of their names in the pipeline.
    pub composed: Vec<Value>,
    pub events: Vec<Event>,
    pub context: Option<Bytes>,
}

/// What Crossplane would record on the XR.
pub(crate) struct Event {
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
}

impl Event {
    /// The reason for a result that gives none.
    pub const COMPOSE: &str = "ComposeResources";

    pub fn normal(reason: &str, message: impl Into<String>) -> Self {
        Self { is_warning: false, reason: reason.into(), message: message.into() }
    }

    pub fn from_result(step: &Step, result: &v1::Result) -> Self {
        let remark = match result.severity() {
            Severity::Unspecified => " returned a result of unknown severity (assuming warning)",
            _ => "",
        };
        Self {
            is_warning: result.severity() != Severity::Normal,
            reason: if result.reason().is_empty() { Self::COMPOSE } else { result.reason() }.into(),
            message: format!("Pipeline step {:?}{remark}: {}", step.name, result.message),
        }
    }

    fn to_document(&self) -> Value {
        json!({
            "apiVersion": API_VERSION,
            "kind": "Result",
            "severity": if self.is_warning { "Warning" } else { "Normal" },
            "reason": self.reason,
            "message": self.message,
        })
    }
}

pub(crate) fn write(
    args: &Args,
    given_xr: Value,
    rendered: Rendered,
    mut stdout: impl Write,
) -> Result<()> {
    let mut xr = if args.include_full_xr { given_xr } else { Value::Null };
    merge(&mut xr, rendered.xr);

    let mut documents = vec![xr];
    documents.extend(rendered.composed);
    documents.iter_mut().for_each(conditions::fix_times);
    if args.include_function_results {
        documents.extend(rendered.events.iter().map(Event::to_document));
    }
    if args.include_context && rendered.context.is_some() {
        let fields =
            object::decode(rendered.context.as_ref()).context("cannot read the context")?;
        documents.push(json!({"apiVersion": API_VERSION, "kind": "Context", "fields": fields}));
    }

    let mut stream = String::new();
    for document in &documents {
        stream.push_str("---\n");
        stream.push_str(&bulkhead_yaml::to_string(document)?);
    }
    match stdout.write_all(stream.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

/// Whether a document of the stream is other than the XR, a result or the context.
pub(crate) fn is_composed(document: &Value, xr: &Value) -> bool {
    let identity = [Value::api_version, Value::kind, Value::namespace, Value::name];
    document.api_version() != API_VERSION && identity.iter().any(|part| part(document) != part(xr))
}

fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) => *base = over,
    }
}
