//! The request and the response of the run on this thread.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Error;

thread_local! {
    static CURRENT: RefCell<Option<State>> = const { RefCell::new(None) };
}

pub struct State {
    pub request: Value,
    pub response: Value,
    pub files: BTreeMap<String, Vec<u8>>,
    pub prepared: Vec<u8>,
}

impl State {
    pub fn new(request: &Value, files: &BTreeMap<String, Vec<u8>>) -> Self {
        let response = pass_through(request);
        Self { request: request.clone(), response, files: files.clone(), prepared: Vec::new() }
    }

    pub fn install(self) {
        CURRENT.set(Some(self));
    }

    pub fn with<T>(use_state: impl FnOnce(&mut Self) -> T) -> T {
        CURRENT.with_borrow_mut(|state| use_state(state.as_mut().expect("a Fixture is running")))
    }

    pub fn take() -> Self {
        CURRENT.take().expect("a Fixture is running")
    }

    pub fn append(&mut self, list: &str, item: Value) {
        match &mut self.response[list] {
            Value::Array(items) => items.push(item),
            missing => *missing = json!([item]),
        }
    }

    pub fn into_response(mut self, error: Option<Error>) -> Value {
        if let Some(error) = error {
            let fatal = json!({"severity": "SEVERITY_FATAL", "message": error.to_string()});
            self.append("results", fatal);
        }
        let mut results = self.response["results"].as_array().into_iter().flatten();
        if !results.any(|result| result["severity"] == "SEVERITY_FATAL") {
            return self.response;
        }
        let mut failed = pass_through(&self.request);
        copy(&self.response, ["results", "requirements"], &mut failed);
        failed
    }
}

fn pass_through(request: &Value) -> Value {
    let tag = request["meta"]["tag"].as_str().unwrap_or_default();
    let mut response = json!({"meta": {"tag": tag, "ttl": "60s"}});
    copy(request, ["desired", "context"], &mut response);
    response
}

fn copy(from: &Value, fields: [&str; 2], to: &mut Value) {
    for field in fields {
        if let Some(value) = from.get(field) {
            to[field] = value.clone();
        }
    }
}
