//! Sets its output to all that it sees, and then makes the changes that its input lists.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bulkhead_sdk::{
    Channel, Composite, Condition, ConditionStatus, Criteria, Document, Error, FetchOptions,
    Preparation, Readiness, Result, SecretData, Selector, Sources, Step, Target, Value, json,
};
use serde::Deserialize;

/// Shows whether an instance's memory outlives its request.
static RUNS: AtomicU32 = AtomicU32::new(0);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Input {
    /// A file that `prepare` reads: the reference to open, and a path in that source.
    read: Option<(String, String)>,
    /// References that `prepare` fetches, and that `run` does. Any failure fails the step.
    fetch: (Vec<String>, Vec<String>),
    compose: BTreeMap<String, Value>,
    remove: Vec<String>,
    /// Null takes a key out.
    context: BTreeMap<String, Value>,
    /// The names of ConfigMaps, by the names of the requirements.
    require: BTreeMap<String, String>,
    /// Marks the composite as ready, and sets all else that a response has.
    finish: bool,
}

fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    println!("preparing");
    fetch(preparation.sources(), &preparation.input::<Input>()?.fetch.0)?;
    let Some((reference, path)) = preparation.input::<Input>()?.read else { return Ok(Vec::new()) };
    let content = preparation.sources().open(&reference).and_then(|source| source.read(&path));
    content.map_err(|error| Error::new(format!("{error:?}")).at("/read"))
}

fn run(step: &Step) -> Result<()> {
    step.set_output(&view(step)?)?;
    let input: Input = step.input()?;
    fetch(step.sources(), &input.fetch.1)?;
    for (name, body) in input.compose {
        step.desired(name).set_body(&body)?;
    }
    input.remove.iter().for_each(|name| step.desired(name).remove());
    for (key, value) in input.context {
        match value {
            Value::Null => step.remove_context(&key),
            value => step.set_context(&key, &value)?,
        }
    }
    for (name, object) in input.require {
        let selector = Selector {
            api_version: "v1".into(),
            kind: "ConfigMap".into(),
            criteria: Criteria::Name(object),
            namespace: None,
        };
        step.require_via(Channel::RequiredResources, &name, &selector);
    }
    if input.finish {
        finish(step);
    }
    Ok(())
}

bulkhead_sdk::export!(run, prepare: prepare);

fn fetch(sources: Sources, references: &[String]) -> Result<()> {
    let options = FetchOptions { main: true, allow_insecure: false, login: None };
    let fetched =
        references.iter().try_for_each(|reference| sources.fetch(reference, &options).map(drop));
    fetched.map_err(|error| Error::new(format!("{error:?}")))
}

fn finish(step: &Step) {
    step.desired(Composite).set_readiness(Readiness::Ready);
    step.desired(Composite).set_connection_details(&[("url".into(), b"db://".to_vec())]);
    step.require_schema("bucket", "example.org/v1", "Bucket");
    step.set_ttl(Duration::from_millis(1500));
    step.add_condition(&Condition {
        name: "Mirrored".into(),
        status: ConditionStatus::Met,
        reason: "Done".into(),
        message: None,
        target: Some(Target::CompositeAndClaim),
    });
}

fn view(step: &Step) -> Result<Value> {
    let required = |channel| {
        each(step.required_names(channel), |name| {
            step.required(channel, name)
                .into_iter()
                .flatten()
                .map(|item| item.decode::<Value>())
                .collect()
        })
    };
    Ok(json!({
        "earlierRuns": RUNS.fetch_add(1, Ordering::Relaxed),
        "prepared": String::from_utf8(step.prepared())?,
        "capabilities": step.capabilities(),
        "tag": step.tag(),
        "carriesContext": step.carries(bulkhead_sdk::Section::Context),
        "requiredDetails": step.required_details(Channel::RequiredResources, "a").len(),
        "composite": value(step.observed(Composite).body())?,
        "connectionDetails": texts(step.observed(Composite).connection_details()),
        "observed": each(step.observed_names(), |name| value(step.observed(name).body()))?,
        "desired": each(step.desired_names(), |name| value(step.desired(name).body()))?,
        "context": each(step.context_keys(), |key| value(step.context(key)))?,
        "required": required(Channel::RequiredResources)?,
        "extra": required(Channel::ExtraResources)?,
        "schemas": each(step.schema_names(), |name| value(step.schema(name)))?,
        "credentials": each(step.credential_names(), |name| {
            Ok(texts(step.credential(name).unwrap_or_default()))
        })?,
    }))
}

fn each(names: Vec<String>, read: impl Fn(&str) -> Result<Value>) -> Result<Value> {
    names.iter().map(|name| Ok((name, read(name)?))).collect()
}

fn value(document: Option<Document>) -> Result<Value> {
    document.map_or(Ok(Value::Null), |document| document.decode())
}

fn texts(data: SecretData) -> Value {
    data.iter().map(|(key, value)| (key, String::from_utf8_lossy(value))).collect()
}
