//! Schemas and values, as guests' authors and users write them.

use bulkhead_schema::{SECTION, Schema};
use serde_json::{Value, json};

fn parse(schema: &Value) -> Result<Schema, String> {
    Schema::parse(schema.to_string().as_bytes()).map_err(|error| error.to_string())
}

fn complaint(schema: &Value, value: &Value) -> Option<String> {
    let mismatch = parse(schema).unwrap().check(value).err()?;
    Some(format!("{}: {}", mismatch.pointer, mismatch.message))
}

#[test]
fn each_keyword_takes_one_value_and_refuses_another() {
    let cases = json!([
        [{"type": "integer"}, 1.0, 1.5, ": expected integer, not number"],
        [{"type": ["number", "null"]}, 1, "1", ": expected number or null, not string"],
        [{"const": {"a": [1.0]}}, {"a": [1]}, {"a": [2]}, r#": expected one of [{"a":[1.0]}]"#],
        [{"enum": ["small"]}, "small", "smal", r#": unknown value "smal"; did you mean "small"?"#],
        [{"enum": ["small"]}, "small", "hunter2", ": unknown value; use one of: small"],
        [{"minimum": 1}, 1, 0, ": expected at least 1"],
        [{"maximum": 1}, "not a number", 2, ": expected at most 1"],
        [{"exclusiveMinimum": 1}, 2, 1, ": expected more than 1"],
        [{"exclusiveMaximum": 1}, 0, 1, ": expected less than 1"],
        [{"multipleOf": 0.1}, 0.3, 0.35, ": expected a multiple of 0.1"],
        [{"maxLength": 2}, "éé", "abc", ": expected at most 2 characters, not 3"],
        [{"pattern": "^[a-z]{1,253}$"}, "a", "A", ": expected text that matches ^[a-z]{1,253}$"],
        [{"minItems": 1}, [1], [], ": expected at least 1 items, not 0"],
        [{"prefixItems": [true], "items": false}, [1], [1, 2], "/1: no value is allowed here"],
        [{"uniqueItems": true}, [1, "1"], [[1], [1]], "/1: it repeats an earlier item"],
        [{"required": ["a"]}, {"a": null}, {}, r#": missing field "a""#],
        [{"maxProperties": 0}, {}, {"a": 1}, ": expected at most 0 fields, not 1"],
        [{"propertyNames": {"maxLength": 1}}, {"a": 1}, {"a/b": 1},
            "/a~1b: expected at most 1 characters, not 3"],
        [{"properties": {"zones": true}, "required": ["zones"], "additionalProperties": false},
            {"zones": 1}, {"zone": 1}, r#"/zone: unknown field "zone"; did you mean "zones"?"#],
        [{"patternProperties": {"^x": true}, "additionalProperties": {"type": "null"}},
            {"xa": 1}, {"a": 1}, "/a: expected null, not integer"],
        [{"allOf": [{"minimum": 1}, {"maximum": 2}]}, 2, 3, ": expected at most 2"],
        [{"anyOf": [{"minimum": 1}, {"minimum": 2}]}, 2, 0,
            ": it fits 0 of the 2 forms in the schema's anyOf"],
        [{"oneOf": [{"minimum": 1}, {"minimum": 2}]}, 1, 2,
            ": it fits 2 of the 2 forms in the schema's oneOf"],
        [{"not": {"const": 1}}, 2, 1, r#": it has a form that the schema's "not" rules out"#],
        [{"if": {"minimum": 5}, "then": {"maximum": 6}, "else": false}, 6, 7, ": expected at most 6"],
        [{"type": "array", "items": {"$ref": "#"}}, [[]], [[1]], "/0/0: expected array, not integer"],
    ]);
    for [schema, good, bad, message] in serde_json::from_value::<Vec<[Value; 4]>>(cases).unwrap() {
        assert_eq!(complaint(&schema, &good), None, "{schema}");
        assert_eq!(complaint(&schema, &bad).as_deref(), message.as_str(), "{schema}");
    }
}

#[test]
fn a_schema_that_would_not_be_applied_in_full_is_refused() {
    let cases = [
        (json!({"items": {"requird": []}}), "schema.items.requird: Bulkhead does not know"),
        (json!({"unevaluatedProperties": false}), "does not know the keyword"),
        (json!({"type": "int"}), "schema.type: expected one or a list of: array,"),
        (json!({"required": true}), "expected a list of field names"),
        (json!({"items": [true]}), "expected a schema"),
        (json!({"pattern": "(?=a)"}), "schema.pattern: look-around"),
        (json!({"$ref": "other.json"}), "name a schema in this file"),
        (json!({"$ref": "#/default", "default": {"pattern": "a"}}), "name a schema in this file"),
        (json!({"not": {"$id": "other"}}), "only the top"),
    ];
    for (schema, expected) in cases {
        let error = parse(&schema).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    assert!(parse(&json!({"x-kubernetes-int-or-string": true, "format": "uri"})).is_ok());
}

#[test]
fn endless_and_exponential_schemas_end_in_an_error() {
    let mut doubling = json!({"$ref": "#/$defs/0", "$defs": {"60": false}});
    for level in 0..60 {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        doubling["$defs"][level.to_string()] = json!({"anyOf": [next, next]});
    }
    let wide_search = json!({"not": {"pattern": "(a?){900}b"}});
    for schema in [json!({"$ref": "#"}), json!({"not": {"$ref": "#"}}), doubling, wide_search] {
        let complaint = complaint(&schema, &"a".repeat(100_000).into()).unwrap();
        assert!(complaint.contains("takes over 1000000 steps"), "{complaint}");
    }
}

#[test]
fn only_the_outermost_component_has_a_say() {
    let component = |id: u8, content: &[u8]| {
        [b"\0asm\x0d\0\x01\0", &[id, content.len() as u8][..], content].concat()
    };
    let inner = component(0, &[&[SECTION.len() as u8], SECTION.as_bytes(), b"false"].concat());
    assert_eq!(Schema::of_component(&inner).unwrap().unwrap().value(), false);
    assert!(Schema::of_component(&component(4, &inner)).unwrap().is_none());
    assert!(Schema::of_component(&inner[..20]).is_err());
}
