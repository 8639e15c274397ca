//! Decodes a step's input, with errors that name the field and the likely fix.
//!
//! The SDK and the host share this, so that every input is refused in the same words. An error
//! shows keys and types, and no value, which may be a secret.

pub mod pointer;
mod redact;
mod suggest;

use serde::Deserialize;
use serde_path_to_error::Segment;

pub use redact::{has_login, without_value};
pub use suggest::{nearest, nearest_within, unknown, unknown_value};

/// Why a JSON text does not fit a type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    /// A JSON Pointer to the value at fault.
    pub pointer: String,
    /// The cause, and the likely fix.
    pub message: String,
}

/// Decodes JSON text whose nesting the host has already bounded.
///
/// Give structs `#[serde(deny_unknown_fields)]`, and a misspelt field is refused with the nearest
/// valid name.
pub fn decode<'de, T: Deserialize<'de>>(json: &'de str) -> Result<T, Mismatch> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.disable_recursion_limit();
    serde_path_to_error::deserialize(&mut deserializer).map_err(|error| Mismatch {
        pointer: pointer::from_keys(error.path().iter().filter_map(key)),
        message: explain(error.inner()),
    })
}

fn key(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(index.to_string()),
        Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
        Segment::Unknown => None,
    }
}

fn explain(error: &serde_json::Error) -> String {
    // The position is in JSON that the host wrote, which the user never saw.
    let text = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let text = text.strip_suffix(&position).unwrap_or(&text);
    suggest(text).unwrap_or_else(|| without_value(text))
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`".
fn suggest(text: &str) -> Option<String> {
    let (start, rest) = text.split_once(" `")?;
    let (name, expected) = rest.rsplit_once("`, expected ")?;
    let valid: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    match start {
        "unknown field" => Some(unknown("field", name, &valid)),
        "unknown variant" => Some(unknown_value("value", name, &valid)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Port {
        number: u16,
        protocol: Option<String>,
    }

    fn mismatch(json: &str) -> (String, String) {
        let Mismatch { pointer, message } = decode::<Vec<Port>>(json).unwrap_err();
        (pointer, message)
    }

    #[test]
    fn a_misspelt_field_gets_its_path_and_the_nearest_name() {
        let (pointer, message) = mismatch(r#"[{"number":1},{"number":2,"protocl":"TCP"}]"#);
        assert_eq!(pointer, "/1/protocl");
        assert_eq!(message, r#"unknown field "protocl"; did you mean "protocol"?"#);
    }

    #[test]
    fn a_field_like_no_other_gets_the_valid_names() {
        let (pointer, message) = mismatch(r#"[{"a/b":1}]"#);
        assert_eq!(pointer, "/0/a~1b");
        assert_eq!(message, r#"unknown field "a/b"; use one of: number, protocol"#);
    }

    #[test]
    fn a_wrong_type_gets_its_path_and_no_position() {
        let (pointer, message) = mismatch(r#"[{"number":true}]"#);
        assert_eq!(pointer, "/0/number");
        assert_eq!(message, "invalid type: boolean, expected u16");
    }

    #[test]
    fn no_mismatch_shows_the_value() {
        #[derive(Debug, Deserialize)]
        enum Protocol {
            Tcp,
        }
        let mismatches = [
            decode::<Port>(r#""7531""#).unwrap_err(),
            decode::<Port>(r#""a\", expected 7531 `, expected 7531""#).unwrap_err(),
            decode::<String>("7531").unwrap_err(),
            decode::<String>("0.7531").unwrap_err(),
            decode::<u8>("7531").unwrap_err(),
            decode::<char>(r#""7531""#).unwrap_err(),
            decode::<Protocol>(r#""7531`, expected `7531""#).unwrap_err(),
        ];
        for mismatch in mismatches {
            assert!(!format!("{mismatch:?}").contains("7531"), "{mismatch:?}");
        }
        let misspelt = decode::<Protocol>(r#""TCP""#).unwrap_err();
        assert_eq!(misspelt.message, r#"unknown value "TCP"; did you mean "Tcp"?"#);
    }
}
