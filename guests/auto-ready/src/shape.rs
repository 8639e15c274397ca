//! Whether JSON fits a Kubernetes type.

use bulkhead_go::time::Timestamp;
use serde_json::Value;

/// The type of a field.
pub enum Shape {
    Flag,
    Integer,
    Text,
    IntegerOrText,
    Time,
    /// An amount, such as `500m` or `10Gi`.
    Quantity,
    List(&'static Shape),
    Map(&'static Shape),
    /// Each shape, with the names of the fields that have it. Other fields may hold anything.
    Object(&'static [(Shape, &'static str)]),
}

impl Shape {
    /// Null fits every shape.
    pub fn admits(&self, value: &Value) -> bool {
        match (self, value) {
            (_, Value::Null)
            | (Self::Flag, Value::Bool(_))
            | (Self::Text | Self::IntegerOrText, Value::String(_))
            | (Self::Quantity, Value::Number(_)) => true,
            (Self::Integer | Self::IntegerOrText, Value::Number(number)) => {
                number.as_f64().is_some_and(|number| number.fract() == 0.0)
            }
            (Self::Time, Value::String(text)) => Timestamp::parse(text).is_some(),
            (Self::Quantity, Value::String(text)) => is_quantity(text.trim()),
            (Self::List(shape), Value::Array(items)) => items.iter().all(|v| shape.admits(v)),
            (Self::Map(shape), Value::Object(members)) => members.values().all(|v| shape.admits(v)),
            (Self::Object(fields), Value::Object(members)) => {
                fields.iter().all(|(shape, names)| {
                    names.split(' ').filter_map(|name| members.get(name)).all(|v| shape.admits(v))
                })
            }
            _ => false,
        }
    }
}

fn is_quantity(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let rest = text.strip_prefix(['+', '-']).unwrap_or(text).trim_start_matches(is_digit);
    let suffix = rest.strip_prefix('.').map_or(rest, |rest| rest.trim_start_matches(is_digit));
    let is_unit = matches!(suffix, "" | "n" | "u" | "m" | "k" | "M" | "G" | "T" | "P" | "E")
        || matches!(suffix, "Ki" | "Mi" | "Gi" | "Ti" | "Pi" | "Ei");
    let is_exponent = || suffix.strip_prefix(['e', 'E']).is_some_and(|n| n.parse::<i64>().is_ok());
    !text.is_empty() && (is_unit || is_exponent())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantity_is_a_number_and_a_suffix() {
        for text in ["1", "250m", "1.5Gi", "-2k", ".5", "12e6", "1E", "1E-3"] {
            assert!(is_quantity(text), "{text}");
        }
        for text in ["", "lots", "1 Gi", "1K", "1gi", "1.2.3", "1e"] {
            assert!(!is_quantity(text), "{text}");
        }
    }
}
