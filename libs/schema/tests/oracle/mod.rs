//! What must hold for any schema and value. `make fuzz` uses it too.

use bulkhead_schema::Schema;
use serde_json::{Value, json};

/// The bytes are a component, or a schema and then a value on each further line. Says whether they
/// held a schema.
pub fn check(bytes: &[u8]) -> bool {
    if let Ok(schema) = Schema::of_component(bytes) {
        return schema.is_some();
    }
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let Ok(schema) = Schema::parse(lines.next().unwrap_or_default()) else { return false };
    // `$ref` and `$id` would mean something else one level down.
    let text = schema.value().to_string();
    let negated = json!({"not": schema.value()}).to_string();
    let negated = Schema::parse(negated.as_bytes()).ok().filter(|_| !text.contains("\"$ref\""));
    for value in lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()) {
        let verdict = schema.check(&value);
        if let Err(mismatch) = &verdict {
            assert!(value.pointer(&mismatch.pointer).is_some(), "{}", mismatch.pointer);
        }
        let is_opposite = |negated: &Schema| negated.check(&value).is_err();
        assert!(verdict.is_err() || negated.as_ref().is_none_or(is_opposite));
    }
    true
}
