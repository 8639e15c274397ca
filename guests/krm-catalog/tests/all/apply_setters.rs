//! apply-setters.

use super::*;

fn set(data: Value, item: &str) -> Transformed {
    run("apply-setters", arguments(data), &[item])
}

#[test]
fn a_value_takes_its_type_from_its_text_and_keeps_its_quotes() {
    let item = "a: one # kpt-set: ${x}\nb: 'one' # kpt-set: ${x}\nc:\n- one # kpt-set: ${none}\nd: one # kpt-set: ${y}\n";
    let done = set(json!({"x": "2", "none": ""}), item);
    assert_eq!(
        done.yaml(0),
        item.replacen("one ", "2 ", 1).replace("'one'", "'2'").replace("- one", "- \"\"")
    );
    assert_eq!(fields(&done), ["a", "b", "c[0]"]);
    assert_eq!(done.messages()[0], "set field value to \"2\"");
}

#[test]
fn setters_that_are_not_given_are_read_from_the_value() {
    let item = "image: host:5000/web:1.0 # kpt-set: ${repo}:${tag}\n";
    assert_eq!(set(json!({"tag": "2.0"}), item).yaml(0), item.replace("1.0", "2.0"));
    let done = set(json!({"tag": "2.0"}), "image: web # kpt-set: ${repo}:${tag}");
    assert_fails(&done, "failed to apply setters: values for setters [${repo}] must be provided");
}

#[test]
fn a_list_is_emptied_and_filled_again() {
    let full = "env: # kpt-set: ${env}\n- a\n- b\n";
    let empty = "env: [] # kpt-set: ${env}\n";
    assert_eq!(set(json!({"env": ""}), full).yaml(0), empty);
    assert_eq!(set(json!({"env": "[a, b]"}), empty).yaml(0), full);
    assert_fails(&set(json!({"env": "a"}), full), "must be an array of values, but found \"a\"");
    assert_fails(&set(json!({"a": "[]"}), "l: [] # kpt-set: x${a}"), "invalid setter pattern");
}

#[test]
fn no_match_fails_only_the_first_release() {
    assert_eq!(set(json!({"x": "1"}), LOCAL).messages(), ["no matches for input setter(s)"]);
    assert_fails(&run("apply-setters:v0.1", arguments(json!({"x": "1"})), &[LOCAL]), "no matches");
}
