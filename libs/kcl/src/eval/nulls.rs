//! The nulls of decoded JSON and YAML, which from KCL 0.13 on count as `key = None`.

use crate::value::{Arena, Dict, Merge, Value};

/// A copy in which each null overrides what it is merged into. The decoders bound the depth.
pub(crate) fn overriding<'a>(arena: &'a Arena, decoded: Value<'a>) -> Value<'a> {
    match decoded {
        Value::List(items) => {
            let items = arena.alloc_slice_copy(items);
            items.iter_mut().for_each(|item| *item = overriding(arena, *item));
            Value::List(items)
        }
        Value::Dict(dict) => {
            let entries = arena.alloc_slice_copy(dict.entries());
            for entry in entries.iter_mut() {
                match entry.value {
                    Value::None => entry.merge = Merge::Override,
                    value => entry.value = overriding(arena, value),
                }
            }
            Value::Dict(Dict::new(arena, entries))
        }
        scalar => scalar,
    }
}
