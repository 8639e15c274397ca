//! Writes the chosen objects to the context.

use std::collections::BTreeMap;

use bulkhead_sdk::{Document, Result, Step, bail};
use serde_json::value::RawValue;

/// Sets each list under its `into`, and keeps the other members that earlier steps left.
///
/// The objects stay JSON text, since nothing here looks inside them.
pub fn write(step: &Step, key: &str, lists: &[(&str, Vec<Document>)]) -> Result<()> {
    let earlier = step.context(key).map(|earlier| earlier.json());
    let mut kept: BTreeMap<String, &RawValue> = match earlier.as_deref() {
        None | Some("null") => BTreeMap::new(),
        Some(json) if json.starts_with('{') => serde_json::from_str(json)?,
        Some(_) => bail!(
            "the context's {key} is not an object, so nothing can be merged into it; \
             have the earlier step write an object there, or set another spec.context.key"
        ),
    };
    let mut members = Vec::with_capacity(lists.len() + kept.len());
    for (into, objects) in lists {
        kept.remove(*into);
        let objects: Vec<String> = objects.iter().map(Document::json).collect();
        members.push([&serde_json::to_string(into)?, ":[", &objects.join(","), "]"].concat());
    }
    for (name, value) in kept {
        members.push([&serde_json::to_string(&name)?, ":", value.get()].concat());
    }
    step.set_context_json(key, &["{", &members.join(","), "}"].concat());
    Ok(())
}
