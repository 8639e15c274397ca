//! Gives each field of a schema its text from `package/descriptions/GROUP.yaml`.
//!
//! A key there is the end of a field's path, without list indexes: `policy.toFieldPath` describes that
//! field wherever it stands. The longest key that fits wins.

use std::path::Path;

use serde_json::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../package/descriptions");

/// Panics if a field has no description.
pub fn describe(schema: &mut Value, group: &str) {
    let name = format!("{group}.yaml");
    let text = std::fs::read_to_string(Path::new(FOLDER).join(&name)).unwrap_or_default();
    let mut documents = bulkhead_yaml::parse(&name, &text).expect("the descriptions are YAML");
    let descriptions = documents.pop().map(|document| document.value).unwrap_or_default();
    let mut missing = Vec::new();
    fill(schema, &[], &descriptions, &mut missing);
    assert!(
        missing.is_empty(),
        "describe these fields in package/descriptions/{name}, and run `make crds`: {missing:?}"
    );
}

fn fill(schema: &mut Value, path: &[&str], descriptions: &Value, missing: &mut Vec<String>) {
    for key in ["items", "additionalProperties"] {
        if let Some(member) = schema.get_mut(key) {
            fill(member, path, descriptions, missing);
        }
    }
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (name, field) in fields.into_iter().flatten() {
        let path = [path, &[name]].concat();
        let mut ends = (0..path.len()).map(|start| path[start..].join("."));
        match ends.find_map(|end| descriptions.get(end)) {
            Some(description) => field["description"] = description.clone(),
            None => missing.push(path.join(".")),
        }
        fill(field, &path, descriptions, missing);
    }
}
