//! Go's `encoding/json`, on template values.

mod read;
mod write;

pub use self::read::{Numbers, read, read_from_host};
pub use self::write::{Style, write};
use crate::{Arena, List, ListKind, MapKind, Result, Value};

/// What a value becomes on its way to JSON and back through Kubernetes' decoder. Members that are
/// unread stay so.
pub fn round_trip<'a>(arena: &'a Arena, value: Value<'a>) -> Result<Value<'a>> {
    let mut failure = None;
    let mut member = |value| {
        round_trip(arena, value).unwrap_or_else(|error| {
            failure = Some(error);
            Value::Nil
        })
    };
    let copy = match value {
        Value::Nil | Value::Bool(_) | Value::Int64(_) | Value::String(_) => value,
        Value::Map(map) if !map.is_nil() => map.copy(arena, MapKind::Any, member),
        Value::List(list) if !list.is_nil() => {
            List::of(arena, ListKind::Any, list.items().map(&mut member))
        }
        _ => read(arena, arena.alloc_str(&write(value, Style::Plain)?), Numbers::Kubernetes)?,
    };
    failure.map_or(Ok(copy), Err)
}
