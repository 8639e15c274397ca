//! Runs a KRM function natively.

use std::collections::BTreeMap;

use bulkhead_krm::list::{Format, List};
use serde_json::Value;

use super::resource_list::{RUN, Run};
use super::state::State;
use crate::bindings::problems::Problem;
use crate::krm::{Finding, ResourceList, Severity};
use crate::{Result, pointer};

/// Resources to run a KRM function on. Each is given as YAML, or as a JSON value.
#[derive(Debug, Clone, Default)]
pub struct Package {
    image: String,
    config: Option<String>,
    items: Vec<String>,
    files: BTreeMap<String, Vec<u8>>,
}

impl Package {
    /// No items, and no config.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the name by which the function is asked for.
    #[must_use]
    pub fn image(self, image: &str) -> Self {
        Self { image: image.to_owned(), ..self }
    }

    /// Sets the `functionConfig`.
    #[must_use]
    pub fn config(self, config: impl ToString) -> Self {
        Self { config: Some(config.to_string()), ..self }
    }

    /// Adds an item.
    #[must_use]
    pub fn item(mut self, item: impl ToString) -> Self {
        self.items.push(item.to_string());
        self
    }

    /// Adds a file to the one tree that every source reference opens.
    #[must_use]
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.to_owned(), content.into());
        self
    }

    /// Runs the function. Panics if an item or the config is not one object.
    #[track_caller]
    pub fn run(&self, run: impl FnOnce(&ResourceList) -> Result<()>) -> Transformed {
        let list = List::of(self.config.as_deref(), &self.items).expect("the package is not valid");
        State::new(&Value::Null, &self.files).install();
        RUN.set(Run { image: self.image.clone(), list, findings: Vec::new() });
        let problem = run(&ResourceList(())).err().map(|error| match Problem::from(error) {
            Problem { message, place: None } => message,
            Problem { message, place: Some(at) } => {
                format!("{}: {message}", pointer::to_field_path("functionConfig", &at.pointer))
            }
        });
        let Run { list, findings, .. } = RUN.take();
        Transformed { list, findings, problem }
    }
}

/// What a KRM function made of a [`Package`].
#[derive(Debug)]
pub struct Transformed {
    list: List,
    findings: Vec<Finding>,
    problem: Option<String>,
}

impl Transformed {
    /// Why the function failed, if it did: its first error result, or else the error it returned.
    pub fn failure(&self) -> Option<&str> {
        let error = self.findings.iter().find(|finding| finding.severity == Some(Severity::Error));
        error.map(|finding| finding.message.as_str()).or(self.problem.as_deref())
    }

    /// The results.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The results' messages.
    pub fn messages(&self) -> Vec<&str> {
        self.findings.iter().map(|finding| finding.message.as_str()).collect()
    }

    /// The items' data. Panics if the function failed.
    #[track_caller]
    pub fn items(&self) -> Vec<Value> {
        let decode = |json: &String| serde_json::from_str(json).expect("the list writes JSON");
        self.texts(Format::Json).iter().map(decode).collect()
    }

    /// The text of the item at a position. Panics if the function failed.
    #[track_caller]
    pub fn yaml(&self, position: usize) -> String {
        self.texts(Format::Yaml).swap_remove(position)
    }

    #[track_caller]
    fn texts(&self, format: Format) -> Vec<String> {
        assert_eq!(self.failure(), None, "the function failed");
        let texts = self.list.heads().map(|head| self.list.get(head.id, format));
        texts.collect::<Result<_, _>>().expect("an item cannot be read")
    }
}
