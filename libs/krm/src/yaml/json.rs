//! A tree as plain data.

use bulkhead_yaml::quoting::Emitter;
use bulkhead_yaml::scalar::Dialect;
use serde::{Serialize, Serializer};

use crate::yaml::{Node, Type, Value};

/// Keeps the order of keys. A scalar that does not fit its tag, or JSON, is a string.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = match &self.value {
            Value::List(items) => return serializer.collect_seq(items),
            Value::Map(_) => return serializer.collect_map(self.entries()),
            Value::Scalar(text) => text,
        };
        match self.type_of() {
            Type::Null => serializer.serialize_unit(),
            Type::Bool => serializer.serialize_bool(text.eq_ignore_ascii_case("true")),
            Type::Int if let Some(whole) = Dialect::V3.integer(text) => {
                match u64::try_from(whole) {
                    Ok(whole) => serializer.serialize_u64(whole),
                    Err(_) => serializer.serialize_i64(whole as i64),
                }
            }
            Type::Float if let Some(number) = Dialect::V3.float(text).filter(|n| n.is_finite()) => {
                serializer.serialize_f64(number)
            }
            _ => serializer.serialize_str(text),
        }
    }
}

impl Node {
    /// The data, without comments and styles.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("keys are strings")
    }

    /// A tree in block form.
    pub fn from_json(value: &serde_json::Value) -> Self {
        match value {
            serde_json::Value::String(text) => Self::string(text),
            serde_json::Value::Array(items) => Self::list(items.iter().map(Self::from_json)),
            serde_json::Value::Object(members) => {
                Self::map_of(members.iter().map(|(key, value)| (key, Self::from_json(value))))
            }
            scalar => Self::plain(scalar.to_string()),
        }
    }

    /// Puts collections in block form and drops needless quotes, as for a tree read from JSON.
    pub fn restyle(&mut self) {
        self.walk_mut(&mut |node| {
            let is_string = node.type_of() == Type::String;
            let needs_quotes =
                is_string && node.as_str().is_some_and(|text| Emitter::Kyaml.is_ambiguous(text));
            node.style =
                if needs_quotes { crate::yaml::Style::Double } else { crate::yaml::Style::Plain };
        });
    }
}
