//! Damaged schemas and values end in a verdict.

#[path = "../../../tests/.fuzz/mutator.rs"]
mod mutator;
mod oracle;

use serde_json::json;

#[test]
fn mutants_of_schemas() {
    let object = json!({
        "type": ["object", "null"],
        "required": ["a"],
        "properties": {"a": {"pattern": "^[a-z]{1,9}(b|c)*$", "maxLength": 5}, "n": {"multipleOf": 0.5}},
        "patternProperties": {"^x": {"enum": ["small", 1, [2]]}},
        "propertyNames": {"minLength": 1},
        "additionalProperties": false,
    });
    let recursive = json!({
        "$defs": {"t": {"anyOf": [{"const": 1}, {"items": {"$ref": "#/$defs/t"}, "uniqueItems": true}]}},
        "if": {"minItems": 1},
        "then": {"prefixItems": [{"$ref": "#"}]},
        "oneOf": [{"$ref": "#/$defs/t"}, {"not": {"maximum": 3}}],
    });
    let values = r#"{"a":"ab","n":1.5,"x~/":"smal"}
[[1,[1]],1,"é"]
{"a":"b","b":{}}
7"#;
    let object = format!("{object}\n{values}");
    let recursive = format!("{recursive}\n{values}");
    let component = b"\0asm\x0d\0\x01\0\x01\x08\0asm\x01\0\0\0\0\x18\x15bulkhead:input-schema{}";
    let words = [
        "$ref",
        "allOf",
        "anyOf",
        "oneOf",
        "not",
        "if",
        "else",
        "items",
        "enum",
        "const",
        "pattern",
        "properties",
        "patternProperties",
        "x-a",
        "default",
        "minimum",
        "0",
        "-1",
        "1e308",
        "1e-320",
        "18446744073709551615",
        "true",
        "null",
        "{}",
        "[]",
        "#",
        "~",
        "é",
        "\\\\",
        "{1000}",
        "(",
        "\\u0000",
    ];
    let samples = [object.as_bytes(), recursive.as_bytes(), component];
    mutator::run(&samples, &words, 3000, oracle::check);
}
