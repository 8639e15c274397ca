//! Reads and writes items, and what the functions ask of them.

use std::collections::BTreeMap;

use bulkhead_krm::yaml::Node;
use bulkhead_sdk::krm::{File, Finding, Item, Reference, ResourceList};
use bulkhead_sdk::{Error, Result};
use serde::Deserialize;

pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

pub type Strings = BTreeMap<String, String>;

/// The function's config. None is as an empty one.
pub fn config(list: &ResourceList) -> Result<Node> {
    Ok(list.config_yaml().map_or(Ok(Node::map()), |text| Node::parse(&text))?)
}

pub fn is_empty(config: &Node) -> bool {
    config.entries().next().is_none()
}

/// The members of a mapping as text, whatever their types.
pub fn strings(map: Option<&Node>) -> Strings {
    let members = map.into_iter().flat_map(Node::entries);
    members.map(|(key, value)| (key.to_owned(), value.text_at(&[]).to_owned())).collect()
}

/// Changes an item's tree. Only one is held at a time, so a large package needs little memory.
pub fn edit<T>(item: &Item, change: impl FnOnce(&mut Node) -> Result<T>) -> Result<T> {
    let before = item.yaml();
    let mut tree = Node::parse(&before)?;
    let outcome = change(&mut tree)?;
    let after = tree.to_string();
    if after != before {
        item.set_yaml(&after);
    }
    Ok(outcome)
}

/// An item's annotations, for less than its tree would cost.
pub fn annotations(item: &Item) -> Result<Strings> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Option<Metadata>,
    }
    #[derive(Deserialize)]
    struct Metadata {
        annotations: Option<BTreeMap<String, serde_json::Value>>,
    }
    let all = item
        .decode::<Object>()?
        .metadata
        .and_then(|metadata| metadata.annotations)
        .unwrap_or_default();
    let text = |(key, value)| match value {
        serde_json::Value::Null => (key, String::new()),
        serde_json::Value::String(text) => (key, text),
        other => (key, other.to_string()),
    };
    Ok(all.into_iter().map(text).collect())
}

/// By the value of [`LOCAL_CONFIG`], as kpt's Go SDK reads it.
pub fn is_local(annotation: &str) -> bool {
    !matches!(annotation, "" | "false")
}

pub fn reference(object: &Node) -> Reference {
    let text = |path: &[&str]| object.text_at(path).to_owned();
    Reference {
        api_version: text(&["apiVersion"]),
        kind: text(&["kind"]),
        name: text(&["metadata", "name"]),
        namespace: text(&["metadata", "namespace"]),
    }
}

pub fn group_version(reference: &Reference) -> (&str, &str) {
    reference.api_version.split_once('/').unwrap_or(("", &reference.api_version))
}

/// As kpt's Go SDK compares: a part that is empty on either side fits.
pub fn is_gvk(reference: &Reference, group: &str, version: &str, kind: &str) -> bool {
    let (own_group, own_version) = group_version(reference);
    let pairs = [(own_group, group), (own_version, version), (&reference.kind, kind)];
    pairs.iter().all(|(own, asked)| own.is_empty() || asked.is_empty() || own == asked)
}

/// As kustomize's messages name a resource, or a selector: `Kind.version.group/name.namespace`.
pub fn kustomize_id(parts: [&str; 5]) -> String {
    let blanks = ["[noKind]", "[noVer]", "[noGrp]", "[noName]", "[noNs]"];
    let [kind, version, group, name, namespace] =
        std::array::from_fn(|at| if parts[at].is_empty() { blanks[at] } else { parts[at] });
    format!("{kind}.{version}.{group}/{name}.{namespace}")
}

/// kpt's Go SDK hands the items back in this order.
pub fn sort(list: &ResourceList) {
    let mut items = list.items();
    items.sort_by_cached_key(|item| {
        let Reference { api_version, kind, namespace, name } = item.reference();
        format!("{api_version} {kind} {namespace} {name}")
    });
    list.retain(items.iter().map(Item::id));
}

/// Sets the string under a path of keys, which is made if it is missing.
pub fn set_text(root: &mut Node, path: &[&str], text: &str) -> Result<()> {
    let Some((key, above)) = path.split_last() else { return Ok(()) };
    let no_map = || Error::new(format!("{} is not a mapping", above.join(".")));
    let map = root.ensure_path(above).ok_or_else(no_map)?;
    match map.get_mut(key) {
        Some(value) => value.set_string(text),
        None => _ = map.set(key, Node::string(text)),
    }
    Ok(())
}

/// The items of the list under a key.
pub fn items_mut<'a>(
    node: &'a mut Node,
    key: &str,
) -> impl Iterator<Item = &'a mut Node> + use<'a> {
    node.get_mut(key).and_then(Node::as_list_mut).into_iter().flatten()
}

/// A result that names an item's file, but not its place in that.
pub fn in_file(finding: Finding, item: &Item) -> Finding {
    Finding { file: item.file().map(|file| File { path: file.path.clone(), index: 0 }), ..finding }
}
