//! The `math`, `map`, `match` and `convert` transforms.

use crate::*;

fn math(r#type: &str, field: &str, operand: i64) -> Value {
    json!({"type": "math", "math": {"type": r#type, field: operand}})
}

#[test]
fn math_multiplies_and_clamps() {
    for (value, step, want) in [
        (json!(3), math("Multiply", "multiply", -2), json!(-6)),
        (json!(0.25), math("Multiply", "multiply", 3), json!(0.75)),
        (json!(1), math("ClampMin", "clampMin", 2), json!(2)),
        (json!(2.5), math("ClampMin", "clampMin", 2), json!(2.5)),
        (json!(3), math("ClampMax", "clampMax", 2), json!(2)),
        (json!(2.5), math("ClampMax", "clampMax", 2), json!(2)),
        (json!(-0.5), math("ClampMin", "clampMin", 0), json!(0)),
        (json!(1e30), math("ClampMax", "clampMax", 2), json!(2)),
    ] {
        assert_eq!(transformed(value, std::slice::from_ref(&step)), want, "{step}");
    }
    assert_fails(
        &transform(json!("3"), &[math("Multiply", "multiply", 2)]),
        "patches[0].transforms[0]: math takes a number, and the value is a string",
    );
}

#[test]
fn an_integer_that_wraps_or_will_be_rounded_is_fatal() {
    let wrapping = [convert("int"), math("Multiply", "multiply", 1 << 32), convert("string")];
    assert_fails(&transform(json!(1_i64 << 32), &wrapping), "the product does not fit");
    assert_fails(&transform(json!(1_i64 << 32), &wrapping[1..]), "the product does not fit");
    assert_fails(&transform(json!(1e19), &[convert("int")]), "the number does not fit");
    assert_fails(&transform(json!("9007199254740993"), &[convert("int")]), "would round");

    let large = json!(3_002_399_751_580_331_i64);
    let tripled = [math("Multiply", "multiply", 3), convert("string")];
    assert_fails(&transform(large.clone(), &tripled[..1]), "would round");
    assert_eq!(transformed(large, &tripled), "9007199254740993");
    assert_eq!(transformed(json!(1e16), &tripled[..1]).as_f64(), Some(3e16));
}

#[test]
fn map_gives_any_value_for_a_string() {
    let map = [json!({"type": "map", "map": {"eu": {"zones": [1]}, "us": "east", "no": null}})];
    assert_eq!(transformed(json!("eu"), &map), json!({"zones": [1]}));
    assert_fails(&transform(json!("asia"), &map), "none of the map's keys (eu, no, us)");
    assert_fails(&transform(json!("no"), &map), "the map gives null");
    assert_fails(&transform(json!(1), &map), "map takes a string, and the value is a number");
}

fn matcher(mut fields: Value) -> [Value; 1] {
    fields["patterns"] = json!([
        {"type": "literal", "literal": "eu-1", "result": {"exact": true}},
        {"type": "regexp", "regexp": r"^eu-\d", "result": 2},
    ]);
    [json!({"type": "match", "match": fields})]
}

#[test]
fn match_takes_the_first_pattern_that_fits() {
    assert_eq!(transformed(json!("eu-1"), &matcher(json!({}))), json!({"exact": true}));
    assert_eq!(transformed(json!("eu-12"), &matcher(json!({}))), 2);
    assert_fails(&transform(json!(true), &matcher(json!({}))), "match takes a string");
}

#[test]
fn match_falls_back_to_null_a_value_or_its_input() {
    let fall_back = |fields| transform(json!("us"), &matcher(fields));
    for (fields, want) in [
        (json!({}), json!(null)),
        (json!({"fallbackTo": "Value", "fallbackValue": [0]}), json!([0])),
        (json!({"fallbackTo": "Input"}), json!("us")),
    ] {
        assert_eq!(fall_back(fields).desired("bucket").get("out"), Some(&want));
    }
    let both = json!({"fallbackTo": "Input", "fallbackValue": 0});
    assert_fails(&fall_back(both), "remove fallbackValue");
    assert_fails(&fall_back(json!({"fallbackTo": "Inpt"})), r#"did you mean "Input"?"#);
}

#[test]
fn convert_goes_between_strings_numbers_and_booleans() {
    for (value, types, want) in [
        (json!("-12"), &["int"][..], json!(-12)),
        (json!("1e3"), &["float64"], json!(1000)),
        (json!("T"), &["bool"], json!(true)),
        (json!("a"), &["string"], json!("a")),
        (json!(true), &["string"], json!("true")),
        (json!(true), &["int64"], json!(1)),
        (json!(false), &["float64"], json!(0)),
        (json!(1e21), &["string"], json!("1000000000000000000000")),
        (json!(-2.9), &["int"], json!(-2)),
        (json!(1), &["bool"], json!(true)),
        (json!(2), &["bool"], json!(false)),
        (json!(1.5), &["int", "bool"], json!(true)),
        (json!(1.5), &["int", "string"], json!("1")),
        (json!(1.5), &["int", "float64"], json!(1)),
    ] {
        let steps = Vec::from_iter(types.iter().map(|to| convert(to)));
        assert_eq!(transformed(value.clone(), &steps), want, "{value} to {types:?}");
    }
}

fn convert_from(format: &str, to: &str) -> Value {
    json!({"type": "convert", "convert": {"toType": to, "format": format}})
}

#[test]
fn convert_reads_quantities_and_json() {
    assert_eq!(transformed(json!("1.5Ki"), &[convert_from("quantity", "float64")]), 1536);
    assert_eq!(
        transformed(json!(r#"{"a": 1}"#), &[convert_from("json", "object")]),
        json!({"a": 1})
    );
    assert_eq!(transformed(json!("[1, null]"), &[convert_from("json", "array")]), json!([1, null]));
}

#[test]
fn a_failed_conversion_does_not_show_the_value() {
    for (step, cause) in [
        (convert("int"), "does not hold a 64-bit integer"),
        (convert("float64"), "does not hold a number"),
        (convert("bool"), "does not hold true or false"),
        (convert("object"), "object and array need json"),
        (convert_from("quantity", "float64"), "does not hold a quantity"),
        (convert_from("json", "array"), "does not hold a JSON array"),
    ] {
        let outcome = transform(json!("hunter2"), &[step]);
        assert_fails(&outcome, cause);
        assert!(!outcome.response().to_string().contains("hunter2"));
    }
    assert_fails(&transform(json!([1]), &[convert("string")]), "the value is a list");
    assert_fails(&transform(json!("NaN"), &[convert("float64")]), "JSON has no NaN");
}
