//! Reading gives what `kubectl` would send to a cluster.

use bulkhead_yaml::{Cause, MAX_DEPTH, MAX_FILE_BYTES, Position, decode, parse, read_file};
use serde_json::{Value, json};

fn values(text: &str) -> Vec<Value> {
    parse("f.yaml", text).unwrap().into_iter().map(|document| document.value).collect()
}

fn scalar(text: &str) -> Value {
    values(&format!("a: {text}\n"))[0]["a"].clone()
}

fn error(text: &str) -> String {
    parse("f.yaml", text).unwrap_err().to_string()
}

#[test]
fn unquoted_scalars_follow_yaml_1_1() {
    let cases = json!({
        "yes": true, "On": true, "Y": true, "NO": false, "off": false, "n": false,
        "": null, "~": null, "Null": null,
        "010": 8, "0o17": 15, "0x1F": 31, "-0b11": -3, "1_000": 1000, "+7": 7, "0": 0, "089": 89,
        "1e3": 1000, "1.0": 1, "1.": 1, ".5": 0.5, "-1.5e-3": -0.0015, "1_0.5": 10.5,
        "-9223372036854775808": i64::MIN, "18446744073709551615": u64::MAX, "1e30": 1e30,
    });
    for (text, value) in cases.as_object().unwrap() {
        assert_eq!(scalar(text), *value, "{text}");
    }
}

#[test]
fn what_kubernetes_does_not_resolve_is_text() {
    let texts = "yEs nULL 2024-01-01 2024-01-01T00:00:00Z 1:30 1.2.3 1e999 0x 0x+1 ++1 -inf nan _1 . 10Gi =";
    for text in texts.split(' ') {
        assert_eq!(scalar(text), text);
    }
}

#[test]
fn quotes_and_tags_decide_the_type() {
    assert_eq!(scalar("'on'"), "on");
    assert_eq!(scalar("\"010\""), "010");
    assert_eq!(scalar("|-\n  1"), "1");
    assert_eq!(scalar("!!str 1e3"), "1e3");
    assert_eq!(scalar("!!int '12'"), 12);
    assert_eq!(scalar("!!binary aGk="), "hi");
    assert_eq!(scalar("!Ref 12"), "12");
    assert_eq!(error("a: !!int hunter2"), "f.yaml:1:10: this value is not a valid !!int");
}

#[test]
fn keys_become_the_text_of_their_value_and_the_last_one_wins() {
    assert_eq!(
        values("on: 1\n'off': 2\n0x10: 3\na: 4\na: 5"),
        [json!({"true": 1, "off": 2, "16": 3, "a": 5})]
    );
}

#[test]
fn merges_apply_where_they_stand() {
    let text = "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {<<: [*a, *b], r: 3}\nd: {p: 0, <<: *a, '<<': 4}";
    let value = &values(text)[0];
    assert_eq!(value["c"], json!({"p": 1, "q": 1, "r": 3}));
    assert_eq!(value["d"], json!({"p": 1, "q": 1, "<<": 4}));
}

#[test]
fn files_read_alike_however_they_are_saved() {
    let text =
        "# head\n---\n---\na: é # tail\nb: |\n  x\n  z\n...\n---\n# nothing\n---\nc: []\n---\n";
    let wanted = [json!({"a": "é", "b": "x\nz\n"}), json!({"c": []})];
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), windows.as_bytes(), &utf16] {
        let read: Vec<_> =
            decode("f", bytes).unwrap().into_iter().map(|document| document.value).collect();
        assert_eq!(read, wanted);
    }
    assert_eq!(values("a: |\n  no line break"), [json!({"a": "no line break"})]);
    assert!(values("").is_empty());
}

#[test]
fn json_is_read_too() {
    let text = "{\n\t\"a\":[1,true,null],\n\t\"b\":\t\"\\ud83d\\ude00\\/\"\n}";
    assert_eq!(values(text), [json!({"a": [1, true, null], "b": "😀/"})]);
}

#[test]
fn errors_give_the_place_and_no_value() {
    for (text, start) in [
        ("a: 1\n---\npassword: hunter2: x\n", "f.yaml:3:18: invalid YAML: "),
        ("password: *hunter2", "f.yaml:1:11: invalid YAML: "),
        ("password: \"hunter2", "f.yaml:1:11: invalid YAML: "),
        ("a: {{ hunter2 }}", "f.yaml:1:5: a key must be"),
        ("a:\n  <<: hunter2", "f.yaml:2:3: the merge key"),
        ("a: &a [*a]", "f.yaml:1:8: this alias refers"),
        ("é: -.inf", "f.yaml:1:4: JSON has no infinity"),
    ] {
        let error = error(text);
        assert!(error.starts_with(start) && !error.contains("hunter2"), "{error}");
    }
    let latin1 = decode("f.yaml", b"a: 1\nb: caf\xe9").unwrap_err();
    assert_eq!(latin1.to_string(), "f.yaml:2:7: this is not valid UTF-8; save the file as UTF-8");
}

#[test]
fn a_path_leads_to_its_place() {
    let mut document =
        parse("f", "---\na: 1\n---\nitems:\n- x: 1\n- z:\n    w: 2\n").unwrap().remove(1);
    assert_eq!(document.position(["items", "1", "z", "w"]), Position { line: 7, column: 5 });
    assert_eq!(document.position(["items", "1", "missing"]), Position { line: 6, column: 3 });
    let items = document.take_items("items").unwrap();
    assert_eq!((&items[0].value, items[0].start().line), (&json!({"x": 1}), 5));
}

#[test]
fn nesting_is_limited_also_through_aliases() {
    let nested =
        |depth: usize, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(parse("f", &nested(MAX_DEPTH, "")).is_ok());
    let stacked = format!("a: &a {}\nb: {}", nested(150, ""), nested(150, "*a"));
    for text in [nested(MAX_DEPTH + 1, ""), nested(100_000, ""), "- ".repeat(100_000), stacked] {
        assert!(matches!(parse("f", &text).unwrap_err().cause, Cause::TooDeep));
    }
}

#[test]
fn alias_expansion_is_limited() {
    let mut text = format!("a0: &a0 {}\n", "x".repeat(10_000));
    for level in 1..30 {
        text += &format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1);
    }
    assert!(matches!(parse("f", &text).unwrap_err().cause, Cause::TooManyAliases));
}

#[test]
fn a_file_must_exist_and_be_of_a_sane_size() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(matches!(read_file(file.path()).unwrap_err().cause, Cause::TooLarge));
    let missing = read_file("missing.yaml".as_ref()).unwrap_err().to_string();
    assert!(missing.starts_with("missing.yaml: cannot read it: "), "{missing}");
}
