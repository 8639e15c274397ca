//! Writes values in the layout of Kubernetes' tools.

use serde::{Serialize, Serializer};
use serde_json::Value;

/// Why a value cannot be written.
pub type WriteError = serde_saphyr::SerializeError;

/// Writes one document, with no `---` before it. Keys are sorted, and a string that YAML 1.1 or 1.2
/// would read as something else, such as `on`, `010` or `1e3`, is in quotes.
pub fn to_string(value: &Value) -> Result<String, WriteError> {
    let options = serde_saphyr::ser_options! {
        compact_list_indent: true,
        // A line of text stays one line, for grep and diff.
        folded_wrap_chars: usize::MAX,
    };
    serde_saphyr::to_string_with_options(&Sorted(value), options)
}

struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            Value::Object(members) => {
                let mut members: Vec<_> =
                    members.iter().map(|(key, value)| (key, Sorted(value))).collect();
                members.sort_by_cached_key(|(key, _)| pieces(key));
                serializer.collect_map(members)
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

/// A part of a key. Kubernetes' tools put punctuation before numbers and numbers before letters, and
/// `a2` before `a10`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Punctuation(char),
    Number { value: u128, digits: usize },
    Letter(char),
}

fn pieces(key: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for c in key.chars() {
        match (c.to_digit(10), pieces.last_mut()) {
            (Some(digit), Some(Piece::Number { value, digits })) => {
                *value = value.saturating_mul(10).saturating_add(digit.into());
                *digits += 1;
            }
            (Some(digit), _) => pieces.push(Piece::Number { value: digit.into(), digits: 1 }),
            (None, _) if c.is_alphabetic() => pieces.push(Piece::Letter(c)),
            (None, _) => pieces.push(Piece::Punctuation(c)),
        }
    }
    pieces
}
