//! The `string` transform.

use crate::*;

fn string(r#type: &str, field: &str, setting: Value) -> Value {
    json!({"type": "string", "string": {"type": r#type, field: setting}})
}

fn conversion(name: &str) -> Value {
    string("Convert", "convert", json!(name))
}

#[test]
fn format_has_the_verbs_of_go() {
    for (value, pattern, want) in [
        (json!("a"), "%s-%%", "a-%"),
        (json!("a\"b"), "%q", r#""a\"b""#),
        (json!("abc"), "%-4.2s|", "ab  |"),
        (json!("hi"), "%X", "6869"),
        (json!(true), "%t", "true"),
        (json!(20), "%vGi", "20Gi"),
        (json!(123_456_789_012_i64), "%v", "123456789012"),
        (json!(123_456_789_012_i64), "%.0f", "123456789012"),
        (json!(2.5), "%07.2f", "0002.50"),
        (json!({"b": [1, null], "a": "x"}), "%v", "map[a:x b:[1 <nil>]]"),
        (json!(1), "%T", "float64"),
    ] {
        let outcome = transform(value, &[format(pattern)]);
        assert_eq!(outcome.desired("bucket")["out"], want);
        assert_eq!(outcome.warnings(), [""; 0], "{pattern}");
    }
}

#[test]
fn a_whole_number_prints_as_an_integer_unless_the_verb_is_for_floats() {
    for (value, pattern, want) in [
        (json!(255), "%04d %[1]x %[1]s", "0255 ff 255"),
        (json!(255), "%.1f %.1[1]e %[1]g", "255.0 2.6e+02 255"),
        (json!(1e20), "%d", "100000000000000000000"),
        (json!(2.5e21), "%v", "2.5e+21"),
        (json!([12_345_678, {"a": 1e9}]), "%v", "[12345678 map[a:1000000000]]"),
        (json!(2.5), "%s", "2.5"),
        (json!(true), "%5s", " true"),
    ] {
        assert_eq!(transformed(value, &[format(pattern)]), want);
    }
    assert_eq!(transformed(json!(255), &[convert("int"), format("%.1f %[1]s")]), "255.0 255");
    assert_eq!(transformed(json!(123_456_789_012_i64), &[conversion("ToUpper")]), "123456789012");
}

#[test]
fn a_format_that_does_not_fit_is_fatal_and_does_not_show_the_value() {
    for pattern in ["%d", "%s%s", "b", "%s%", "%[2]s"] {
        let outcome = transform(json!("hunter2"), &[format(pattern)]);
        assert_fails(&outcome, "does not fit its values (a string)");
        assert!(!outcome.response().to_string().contains("hunter2"));
    }
    for (value, pattern) in [(json!(2.5), "%d"), (json!(65), "%q"), (json!(null), "%s")] {
        assert_fails(&transform(value, &[format(pattern)]), "does not fit");
    }
    let input = bucket(json!({"patches": [combine("CombineFromComposite", &["kind"], "%d", "a")]}));
    assert_fails(&step(input, json!({})).run(run), "patches[0].combine.string: fmt");
}

#[test]
fn convert_changes_case_encodes_and_hashes() {
    for (value, name, want) in [
        (json!("größe"), "ToUpper", "GRÖßE"),
        (json!("ÄB"), "ToLower", "äb"),
        (json!({"b": "<", "a": 1.5}), "ToJson", r#"{"a":1.5,"b":"\u003c"}"#),
        (json!(12), "ToBase64", "MTI="),
        (json!("YW\nJj"), "FromBase64", "abc"),
        (json!("abc"), "ToAdler32", "38600999"),
        (json!("abc"), "ToSha1", "a9993e364706816aba3e25717850c26c9cd0d89d"),
        (
            json!("abc"),
            "ToSha256",
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        ),
        (
            json!("abc"),
            "ToSha512",
            "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a\
             2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f",
        ),
    ] {
        assert_eq!(transformed(value, &[conversion(name)]), want, "{name}");
    }
    assert_fails(&transform(json!("YQ"), &[conversion("FromBase64")]), "not base64 with padding");
}

#[test]
fn anything_but_a_string_is_hashed_as_json() {
    let hash = [conversion("ToSha256")];
    assert_eq!(transformed(json!({"a": [1]}), &hash), transformed(json!(r#"{"a":[1]}"#), &hash));
}

#[test]
fn bytes_that_are_not_text_pass_between_transforms_but_cannot_be_written() {
    let decode = conversion("FromBase64");
    assert_eq!(transformed(json!("/w=="), &[decode.clone(), conversion("ToBase64")]), "/w==");
    assert_fails(&transform(json!("/w=="), &[decode]), "not UTF-8 text");
}

#[test]
fn trimming_takes_off_one_copy_and_replacing_changes_all() {
    assert_eq!(transformed(json!("aaba"), &[string("TrimPrefix", "trim", json!("a"))]), "aba");
    assert_eq!(transformed(json!(100), &[string("TrimSuffix", "trim", json!("0"))]), "10");
    let replace = string("Replace", "replace", json!({"search": ".", "replace": "--"}));
    assert_eq!(transformed(json!("a.b.c"), &[replace]), "a--b--c");
}

#[test]
fn regexp_gives_the_match_or_a_group() {
    let find = |text: &str, group: Value| {
        let regexp = json!({"match": r"iam::(\d+)(x)?", "group": group});
        transform(json!(text), &[string("Regexp", "regexp", regexp)])
    };
    for (group, want) in [(json!(null), "iam::42"), (json!(1), "42"), (json!(2), "")] {
        assert_eq!(find("arn:iam::42:role", group).desired("bucket")["out"], want);
    }
    assert_fails(&find("arn", json!(0)), "does not match");
    assert_fails(&find("iam::1", json!(3)), "has no group 3; its last is 2");
    assert_fails(&find("iam::1", json!(-1)), "has no group -1");
}

#[test]
fn join_puts_its_separator_between_items_only() {
    let join = |separator| [string("Join", "join", json!({"separator": separator}))];
    for (separator, want) in [(",", "a,1,true"), ("", "a1true"), (", ", "a, 1, true")] {
        assert_eq!(transformed(json!(["a", 1, true]), &join(separator)), want);
    }
    assert_eq!(transformed(json!([]), &join(",")), "");
    assert_fails(&transform(json!("a"), &join(",")), "Join takes a list");
}
