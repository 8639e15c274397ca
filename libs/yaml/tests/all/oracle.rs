//! What must hold for any file. `make fuzz` uses it too.

use bulkhead_yaml::{Position, decode_text, parse, to_string};
use serde_json::Value;

/// What is read is written so that it reads the same. Says whether the bytes were YAML.
pub fn check(bytes: &[u8]) -> bool {
    let Ok(text) = decode_text("file", bytes) else { return false };
    let documents = match parse("file", &text) {
        Ok(documents) => documents,
        Err(error) => {
            assert!(error.to_string().starts_with("file:"));
            return false;
        }
    };
    for document in documents {
        let written = to_string(&document.value).unwrap();
        let read = parse("written", &written).unwrap_or_else(|error| panic!("{error}\n{written}"));
        let read: Vec<&Value> = read.iter().map(|document| &document.value).collect();
        assert_eq!(read, [&document.value], "{written}");
        for key in document.value.as_object().into_iter().flat_map(|members| members.keys()) {
            let place = document.position_in_text(&text, [key], Position { line: 2, column: 2 });
            assert!(place.is_none_or(|place| place.line <= text.len()));
        }
    }
    true
}
