//! The nulls of decoded JSON and YAML, which from KCL 0.13 on count as `key = None`.

use crate::value::{Entry, Merge, Value};

/// Lets each null override what it is merged into. The decoders bound the depth.
pub(crate) fn let_override(decoded: &Value) {
    match decoded {
        Value::List(list) => list.items().iter().for_each(let_override),
        Value::Dict(dict) => {
            for entry in dict.iter() {
                match entry.value {
                    Value::None => dict.put(Entry { merge: Merge::Override, ..entry }),
                    value => let_override(&value),
                }
            }
        }
        _ => {}
    }
}
