//! What the inputs of several built-in guests have: a [`ttl`], and field [`Path`]s.

mod path;

use bulkhead_go::time::parse_duration;
use bulkhead_sdk::{Error, Result};

pub use crate::path::Path;

/// Reads the TTL that an input has at a pointer, in nanoseconds. An empty text sets none.
pub fn ttl(text: Option<&str>, at: &str) -> Result<Option<i64>> {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(None) };
    let advice = r#"write one such as "90s" or "1h30m""#;
    let invalid = || Error::new(format!("{text:?} is not a duration; {advice}")).at(at);
    parse_duration(text).map(Some).ok_or_else(invalid)
}

/// Reads a TTL that may stand beside `spec` or in it, as other inputs have it in one place or the other.
pub fn either_ttl(beside_spec: Option<&str>, in_spec: Option<&str>) -> Result<Option<i64>> {
    let is_set = |text: Option<&str>| text.is_some_and(|text| !text.is_empty());
    if is_set(beside_spec) && is_set(in_spec) {
        return Err(Error::new("spec.ttl is set too; keep one").at("/ttl"));
    }
    Ok(ttl(beside_spec, "/ttl")?.or(ttl(in_spec, "/spec/ttl")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ttl_is_a_go_duration_in_one_place() {
        assert_eq!(either_ttl(None, Some("")), Ok(None));
        assert_eq!(either_ttl(Some("1m30s"), Some("")), Ok(Some(90_000_000_000)));
        assert_eq!(either_ttl(None, Some("0")), Ok(Some(0)));
        let refusal = |beside, within| either_ttl(beside, within).unwrap_err().to_string();
        assert!(
            refusal(None, Some("1d")).starts_with(r#"input.spec.ttl: "1d" is not a duration;"#)
        );
        assert_eq!(refusal(Some("1s"), Some("1s")), "input.ttl: spec.ttl is set too; keep one");
    }
}
