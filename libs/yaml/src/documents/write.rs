//! Writes values in the layout of Kubernetes' tools.

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::order::{self, KeyOrder};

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
                let members = members.iter().map(|(key, value)| (key, Sorted(value))).collect();
                let precedes =
                    |a: &(&String, _), b: &(&String, _)| KeyOrder::Kubernetes.precedes(a.0, b.0);
                serializer.collect_map(order::sorted(members, precedes))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}
