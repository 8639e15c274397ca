//! The `ApplyReplacements` config. As in Go, unknown fields are ignored and null is as nothing.

use std::fmt;

use bulkhead_sdk::krm::{Reference, ResourceList};
use bulkhead_sdk::{Error, Result, Value, bail, decode_input};
use serde::Deserialize;

use crate::resource;

const KIND: &str = "ApplyReplacements";
const API_VERSION: &str = "fn.kpt.dev/v1alpha1";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    replacements: Vec<Replacement>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Replacement {
    pub source: Option<Source>,
    pub source_value: Option<String>,
    pub targets: Option<Vec<Target>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Source {
    #[serde(flatten)]
    pub id: Id,
    pub field_path: String,
    pub options: Options,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Target {
    pub select: Option<Selector>,
    pub reject: Vec<Selector>,
    pub field_paths: Vec<String>,
    pub options: Options,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    #[serde(flatten)]
    pub id: Id,
    pub annotation_selector: String,
    pub label_selector: String,
}

/// An empty part fits any resource.
#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Id {
    group: String,
    version: String,
    kind: String,
    name: String,
    namespace: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Options {
    pub delimiter: String,
    pub index: i64,
    pub create: bool,
}

pub fn read(list: &ResourceList) -> Result<Vec<Replacement>> {
    let mut config: Value = list.config()?;
    drop_nulls(&mut config);
    if config.as_object().is_none_or(|members| members.is_empty()) {
        bail!("FunctionConfig is missing. Expect `{KIND}`");
    }
    let [kind, api_version] = ["kind", "apiVersion"].map(|key| config[key].as_str().unwrap_or(""));
    if (kind, api_version) != (KIND, API_VERSION) {
        bail!(
            "received functionConfig of kind {kind} and apiVersion {api_version}, only \
             functionConfig of kind {KIND} and apiVersion {API_VERSION} is supported"
        );
    }
    let config: Config = decode_input(&config.to_string()).map_err(|error| {
        Error::new(format!("unable to convert functionConfig to replacements:\n{error}"))
    })?;
    Ok(config.replacements)
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(members) => members.retain(|_, member| {
            drop_nulls(member);
            !member.is_null()
        }),
        _ => {}
    }
}

impl Id {
    /// Its kind, version, group, name and namespace.
    pub fn parts(&self) -> [&str; 5] {
        [&self.kind, &self.version, &self.group, &self.name, &self.namespace]
    }

    pub fn selects(&self, resource: &Reference) -> bool {
        let fits = |asked: &str, own: &str| asked.is_empty() || asked == own;
        let namespace = if resource.namespace.is_empty() { "default" } else { &resource.namespace };
        fits(&self.name, &resource.name) && fits(&self.kind, &resource.kind) && {
            let (group, version) = resource::group_version(resource);
            fits(&self.namespace, namespace)
                && fits(&self.group, group)
                && fits(&self.version, version)
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { group, version, kind, name, namespace } = self;
        out.write_str(&resource::kustomize_id([kind, version, group, name, namespace]))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.id)?;
        if !self.field_path.is_empty() {
            write!(out, ":{}", self.field_path)?;
        }
        let Options { delimiter, index, create } = &self.options;
        if !delimiter.is_empty() || *create {
            write!(out, ":{delimiter}({index}), create={create}")?;
        }
        Ok(())
    }
}
