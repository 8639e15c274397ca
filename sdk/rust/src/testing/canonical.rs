//! JSON as it crosses the real host, where every number is a 64-bit float.

use serde::Deserialize;
use serde_json::Value;

/// The text that the host would write for a value.
pub fn json(value: &Value) -> String {
    match value {
        Value::Number(number) => match number.as_f64().expect("JSON numbers fit a float") {
            zero if zero == 0.0 => zero.to_string(),
            other => ryu_js::Buffer::new().format_finite(other).to_owned(),
        },
        Value::Array(items) => {
            format!("[{}]", items.iter().map(json).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(key, _)| *key);
            let member =
                |(key, value): (&String, _)| format!("{}:{}", json(&key[..].into()), json(value));
            format!("{{{}}}", members.into_iter().map(member).collect::<Vec<_>>().join(","))
        }
        other => other.to_string(),
    }
}

/// The value that the host would keep for a guest's text.
pub fn parse(text: &str) -> Value {
    read(&json(&read(text)))
}

fn read(text: &str) -> Value {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    Value::deserialize(&mut deserializer)
        .and_then(|value| deserializer.end().map(|()| value))
        .expect("the guest hands back valid JSON")
}

/// The same for text that must be an object.
pub fn parse_object(text: &str) -> Value {
    let value = parse(text);
    assert!(value.is_object(), "the guest hands back a JSON object");
    value
}
