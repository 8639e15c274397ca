//! kustomize's field specs, and the config of the functions that are built on them.

use bulkhead_krm::yaml::{Node, Value};
use bulkhead_sdk::krm::{Item, Reference, ResourceList};
use bulkhead_sdk::{Error, Result, bail, decode_input};
use serde::Deserialize;

use crate::lookup::split_escaped;
use crate::resource::{self, Strings};

/// A field, in the resources of some kinds. An empty part fits any.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FieldSpec {
    group: String,
    version: String,
    pub kind: String,
    /// Keys with `/` between. It goes through lists.
    pub path: String,
    create: bool,
}

/// The group, version and kind of the resources that hold a pod's template in `spec.template`.
pub const WORKLOADS: [[&str; 3]; 5] = [
    ["", "v1", "ReplicationController"],
    ["", "", "Deployment"],
    ["", "", "ReplicaSet"],
    ["", "", "DaemonSet"],
    ["batch", "", "Job"],
];

/// Gets a field and the keys that lead to it. One that was just made is null.
pub type Visit<'a> = &'a mut dyn FnMut(&mut Node, &[String]) -> Result<()>;

impl FieldSpec {
    /// A field that is made if it is missing.
    pub fn made([group, version, kind]: [&str; 3], path: &str) -> Self {
        let [group, version, kind, path] = [group, version, kind, path].map(str::to_owned);
        Self { group, version, kind, path, create: true }
    }

    /// A field that is changed only if it is there.
    pub fn found(gvk: [&str; 3], path: &str) -> Self {
        Self { create: false, ..Self::made(gvk, path) }
    }

    pub fn visit(&self, item: &Item, root: &mut Node, visit: Visit) -> Result<()> {
        let reference @ Reference { kind, name, namespace, .. } = item.reference();
        let (group, version) = resource::group_version(reference);
        let parts = [(&self.kind, kind.as_str()), (&self.group, group), (&self.version, version)];
        if parts.iter().any(|(asked, own)| !asked.is_empty() && asked != own) {
            return Ok(());
        }
        let path = split_escaped(&self.path, '/')?;
        self.descend(root, &path, 0, visit).map_err(|error| {
            let id = resource::kustomize_id([kind, version, group, name, namespace]);
            Error::new(format!("considering field '{}' of object {id}: {error}", self.path))
        })
    }

    fn descend(&self, node: &mut Node, path: &[String], depth: usize, visit: Visit) -> Result<()> {
        let Some(step) = path.get(depth) else { return visit(node, path) };
        if node.is_null() {
            return Ok(());
        }
        match &mut node.value {
            Value::List(items) => {
                return items
                    .iter_mut()
                    .try_for_each(|item| self.descend(item, path, depth, visit));
            }
            Value::Map(_) => {}
            Value::Scalar(_) => bail!("expected sequence or mapping node"),
        }
        let key = step.strip_suffix("[]").unwrap_or(step);
        if key.is_empty() {
            bail!("cannot set or create an empty field name");
        }
        let makes = self.create && key == step;
        if makes && node.get(key).is_none_or(Node::is_null) {
            node.set(key, if depth + 1 < path.len() { Node::map() } else { Node::default() });
        }
        match node.get_mut(key).filter(|field| makes || !field.is_null()) {
            Some(field) => self.descend(field, path, depth + 1, visit),
            None => Ok(()),
        }
    }
}

/// Sets members of a mapping that a spec names.
pub fn set_members(map: &mut Node, members: &Strings) -> Result<()> {
    if map.ensure_path(&[]).is_none() {
        bail!("expected a mapping");
    }
    members.iter().try_for_each(|(key, value)| resource::set_text(map, &[key], value))
}

/// What a function's config is called.
pub struct Names {
    /// The kind, and the one that early releases had.
    pub kinds: [&'static str; 2],
    /// The field of more field specs.
    pub fields: &'static str,
    /// The message for a config of another kind.
    pub refusal: &'static str,
}

pub enum Config {
    /// A ConfigMap's `data`.
    Data(Strings),
    /// The function's own kind, with its field specs.
    Own(Node, Vec<FieldSpec>),
}

impl Config {
    pub fn read(list: &ResourceList, names: &Names) -> Result<Self> {
        let config = resource::config(list)?;
        match (config.text_at(&["apiVersion"]), config.text_at(&["kind"])) {
            ("v1", "ConfigMap") => return Ok(Self::Data(resource::strings(config.get("data")))),
            ("fn.kpt.dev/v1alpha1", kind) if names.kinds.contains(&kind) => {}
            _ => bail!("{}", names.refusal),
        }
        let given = |key| Some((key, config.get(key).filter(|specs| !specs.is_null())?));
        let specs = match (given(names.fields), given("fieldSpecs")) {
            (Some(_), Some(_)) => {
                bail!("`fieldSpecs` has been deprecated, please rename it to `{}`", names.fields)
            }
            (Some((key, specs)), None) | (None, Some((key, specs))) => {
                decode_input(&serde_json::to_string(specs)?)
                    .map_err(|error| Error::new(format!("{key}: {}", error.message())))?
            }
            (None, None) => Vec::new(),
        };
        Ok(Self::Own(config, specs))
    }

    /// The labels or annotations, which the own kind has under `key`, and the field specs.
    pub fn members(self, key: &str) -> (Strings, Vec<FieldSpec>) {
        match self {
            Self::Data(data) => (data, Vec::new()),
            Self::Own(config, specs) => (resource::strings(config.get(key)), specs),
        }
    }
}
