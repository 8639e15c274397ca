//! Whether JSON fits a Kubernetes type.

use bulkhead_go::quantity;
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
            (Self::Quantity, Value::String(text)) => quantity::parse(text.trim()).is_some(),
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
