//! Runs a guest natively, against a stand-in for the host.
//!
//! Requests and responses are in protobuf's JSON form, as `grpcurl` prints them. The stand-in sets
//! no limits, and panics where the host would end the run. [`Package`] is for KRM functions.

mod canonical;
mod checked;
pub(crate) mod host;
mod package;
pub(crate) mod resource_list;
mod state;

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub use self::checked::Checked;
pub use self::package::{Package, Transformed};
use self::state::State;
use crate::{Preparation, Result, Step};

/// A guest's `prepare` function.
type Prepare = fn(&Preparation) -> Result<Vec<u8>>;

/// A request to run a guest on.
#[derive(Debug, Clone, Default)]
pub struct Fixture {
    request: Value,
    files: BTreeMap<String, Vec<u8>>,
    prepare: Option<Prepare>,
}

impl Fixture {
    /// An empty request.
    pub fn new() -> Self {
        Self::default()
    }

    /// A whole `RunFunctionRequest`.
    pub fn from_request(request: Value) -> Self {
        Self { request, ..Self::default() }
    }

    /// Sets the step's input.
    #[must_use]
    pub fn input(mut self, input: Value) -> Self {
        self.request["input"] = input;
        self
    }

    /// Sets the observed composite resource.
    #[must_use]
    pub fn composite(mut self, body: Value) -> Self {
        self.request["observed"]["composite"]["resource"] = body;
        self
    }

    /// Adds a composed resource that exists.
    #[must_use]
    pub fn observed(mut self, name: &str, body: Value) -> Self {
        self.request["observed"]["resources"][name]["resource"] = body;
        self
    }

    /// Adds a composed resource that an earlier step made.
    #[must_use]
    pub fn desired(mut self, name: &str, body: Value) -> Self {
        self.request["desired"]["resources"][name]["resource"] = body;
        self
    }

    /// Puts a value in the context.
    #[must_use]
    pub fn context(mut self, key: &str, value: Value) -> Self {
        self.request["context"][key] = value;
        self
    }

    /// Answers a requirement.
    #[must_use]
    pub fn required(mut self, name: &str, objects: impl IntoIterator<Item = Value>) -> Self {
        let items = objects.into_iter().map(|object| json!({"resource": object}));
        self.request["requiredResources"][name]["items"] = items.collect();
        self
    }

    /// Adds a file to the one tree that every source reference opens.
    #[must_use]
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.to_owned(), content.into());
        self
    }

    /// Adds a file to the tree that exactly this reference fetches.
    #[must_use]
    pub fn remote_file(self, reference: &str, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.file(&(host::sources::remote_tree(reference) + path), content)
    }

    /// Calls the guest's `prepare` before each run.
    #[must_use]
    pub fn prepare(mut self, prepare: Prepare) -> Self {
        self.prepare = Some(prepare);
        self
    }

    /// Runs the guest.
    pub fn run(&self, run: impl FnOnce(&Step) -> Result<()>) -> Outcome {
        State::new(&self.request, &self.files).install();
        let prepared = self.prepare.map_or(Ok(Vec::new()), |prepare| {
            prepare(&Preparation::new(self.request.get("input").map(canonical::json)))
        });
        let ended = prepared.and_then(|prepared| {
            State::with(|state| state.prepared = prepared);
            run(&Step::new())
        });
        Outcome(State::take().into_response(ended.err()))
    }
}

/// What a guest answered.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome(Value);

impl Outcome {
    /// The whole `RunFunctionResponse`.
    pub fn response(&self) -> &Value {
        &self.0
    }

    /// The message of the Fatal result, if the step failed.
    pub fn failure(&self) -> Option<&str> {
        self.messages("SEVERITY_FATAL").next()
    }

    /// The messages of the Warning results.
    pub fn warnings(&self) -> Vec<&str> {
        self.messages("SEVERITY_WARNING").collect()
    }

    /// A desired composed resource, or null. Panics if the step failed.
    #[track_caller]
    pub fn desired(&self, name: &str) -> &Value {
        &self.success()["desired"]["resources"][name]["resource"]
    }

    /// The desired composite resource, or null. Panics if the step failed.
    #[track_caller]
    pub fn desired_composite(&self) -> &Value {
        &self.success()["desired"]["composite"]["resource"]
    }

    /// A value in the context, or null. Panics if the step failed.
    #[track_caller]
    pub fn context(&self, key: &str) -> &Value {
        &self.success()["context"][key]
    }

    #[track_caller]
    fn success(&self) -> &Value {
        assert_eq!(self.failure(), None, "the step failed");
        &self.0
    }

    fn messages(&self, severity: &'static str) -> impl Iterator<Item = &str> {
        let results = self.0["results"].as_array().into_iter().flatten();
        results.filter(move |r| r["severity"] == severity).filter_map(|r| r["message"].as_str())
    }
}
