//! Field paths, with wildcards.

use crate::*;

fn copy(from: &str, to: &str, base: Value) -> Outcome {
    let input = bucket(json!({"base": {"spec": base}, "patches": [patch("", from, to)]}));
    let spec = json!({"x": "new", "list": ["a", "b"], "map": {"0": "zero", "a.io/b": "c"}});
    step(input, spec).run(run)
}

#[track_caller]
fn written(to: &str, base: Value) -> Value {
    copy("spec.x", to, base).desired("bucket")["spec"].clone()
}

#[test]
fn brackets_read_items_and_keys_with_dots() {
    for (from, want) in [
        ("spec.list[1]", json!("b")),
        ("spec.list[2]", json!(null)),
        ("spec.map[a.io/b]", json!("c")),
        ("spec.map['a.io/b']", json!("c")),
        ("spec.map.0", json!("zero")),
    ] {
        assert_eq!(copy(from, "out", json!({})).desired("bucket")["out"], want, "{from}");
    }
}

#[test]
fn reading_through_the_wrong_shape_fails() {
    for (from, cause) in [
        ("spec.x.y", "spec.x is a string, not an object"),
        ("spec.map[0]", "spec.map is an object, not a list"),
        ("spec.list.0", "spec.list is a list, not an object"),
        ("spec.list[*]", "spec.list is a list, not an object"),
        ("metadata.name.first", "metadata.name is a string, not an object"),
    ] {
        assert_fails(&copy(from, "out", json!({})), cause);
    }
}

#[test]
fn writing_makes_the_objects_and_items_on_the_way() {
    assert_eq!(written("spec.a[2].b", json!({})), json!({"a": [null, null, {"b": "new"}]}));
    assert_eq!(written("spec.a[0][1]", json!({"a": [null]})), json!({"a": [[null, "new"]]}));
    assert_eq!(written("spec[a\"\\b]", json!({"z": 1})), json!({"a\"\\b": "new", "z": 1}));
}

#[test]
fn writing_through_the_wrong_shape_fails() {
    assert_fails(&copy("spec.x", "spec.a.b", json!({"a": 1})), "spec.a is a number, not an object");
    assert_fails(&copy("spec.x", "spec.a.b", json!({"a": null})), "spec.a is null, not an object");
}

#[test]
fn an_index_and_a_path_have_limits() {
    assert_eq!(written("spec.a[1024]", json!({}))["a"][1024], "new");
    assert_fails(&copy("spec.x", "spec.a[1025]", json!({})), "an index may be 1024 at most");
    assert_fails(&copy("spec.x", &["a"; 257].join("."), json!({})), "256 parts at most");
}

#[test]
fn a_malformed_path_fails_once_it_is_reached() {
    assert_fails(&copy("spec..x", "out", json!({})), r#""spec..x" is not a field path"#);
    assert_fails(&copy("spec.x", "spec.a[", json!({})), "unclosed '[' at position 6");
    assert_eq!(copy("spec.absent", "spec.a[", json!({})).failure(), None);
}

#[test]
fn a_wildcard_writes_to_the_fields_that_are_there() {
    assert_eq!(
        written("spec.rules[*].cidr", json!({"rules": [{"cidr": ""}, {}, {"cidr": null}]})),
        json!({"rules": [{"cidr": "new"}, {}, {"cidr": "new"}]})
    );
    assert_eq!(
        written("spec[*][*]", json!({"a": [1, 2], "b.c": {"d": 3}})),
        json!({"a": ["new", "new"], "b.c": {"d": "new"}})
    );
}

#[test]
fn a_wildcard_that_matches_nothing_fails() {
    for base in [json!({}), json!({"rules": []}), json!({"rules": [{}]})] {
        assert_fails(&copy("spec.x", "spec.rules[*].cidr", base), "matches nothing");
    }
    assert_fails(&copy("spec.x", "spec.a[*]", json!({"a": 1})), "[*] needs a list or an object");
}

#[test]
fn a_star_is_a_plain_key_without_brackets_and_in_a_combine_patch() {
    assert_eq!(written("spec.*", json!({"a": 1})), json!({"*": "new", "a": 1}));
    let patch = combine("CombineFromComposite", &["kind"], "%s", "spec[*]");
    let outcome = step(bucket(json!({"patches": [patch]})), json!({})).run(run);
    assert_eq!(outcome.desired("bucket")["spec"], json!({"*": "App"}));
}

#[test]
fn a_wildcard_reaches_a_key_that_is_a_star() {
    assert_eq!(written("spec[*]", json!({"*": 1, "a": 2})), json!({"*": "new", "a": "new"}));
}
