//! The order of keys: numbers first, then text in which `a2` comes before `a10`.

use bulkhead_yaml::order::{self, KeyOrder};

use crate::Value;

type Member = (Value, Value);

pub fn sorted(members: Vec<Member>) -> Vec<Member> {
    order::sorted(members, |a, b| precedes(&a.0, &b.0))
}

fn precedes(a: &Value, b: &Value) -> bool {
    let number = |key: &Value| match key {
        Value::Bool(truth) => f64::from(*truth),
        Value::Float(number) => *number,
        _ => key.as_integer().map_or(f64::INFINITY, |number| number as f64),
    };
    match (a.as_str(), b.as_str()) {
        (Some(a), Some(b)) => KeyOrder::V3.precedes(a, b),
        _ => number(a) < number(b),
    }
}
