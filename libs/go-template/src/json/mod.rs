//! Go's `encoding/json`, on template values.

mod read;
mod write;

pub use self::read::{Numbers, read, read_from_host};
pub use self::write::{Style, write};
use crate::{List, ListKind, MapKind, Result, Value};

/// What a value becomes on its way to JSON and back through Kubernetes' decoder. Members that are
/// unread stay so.
pub fn round_trip(value: &Value) -> Result<Value> {
    let mut failure = None;
    let mut member = |value: &Value| {
        round_trip(value).unwrap_or_else(|error| {
            failure = Some(error);
            Value::Nil
        })
    };
    let copy = match value {
        Value::Nil | Value::Bool(_) | Value::Int64(_) | Value::String(_) => value.clone(),
        Value::Map(map) if !map.is_nil() => map.copy(MapKind::Any, member),
        Value::List(list) if !list.is_nil() => {
            List::of(ListKind::Any, list.items().iter().map(&mut member))
        }
        _ => read(&write(value, Style::Plain)?, Numbers::Kubernetes)?,
    };
    failure.map_or(Ok(copy), Err)
}
