//! What a guest's changes do to the text.

use bulkhead_krm::list::{Format, List};
use serde_json::{Value, json};

/// Changes an item's data, with sorted keys as most guests hand it back, and gives its new text.
fn changed(yaml: &str, change: impl FnOnce(&mut Value)) -> String {
    let mut list = List::of(None, &[yaml.to_owned()]).unwrap();
    let mut data: Value = serde_json::from_str(&list.get(0, Format::Json).unwrap()).unwrap();
    change(&mut data);
    list.set(0, Format::Json, &data.to_string()).unwrap();
    let text = list.get(0, Format::Yaml).unwrap();
    let reread = List::of(None, std::slice::from_ref(&text)).unwrap().get(0, Format::Json).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&reread).unwrap(), data);
    text
}

#[test]
fn data_that_is_handed_back_unchanged_leaves_the_text_alone() {
    let text = "# top\nz: 0o14 # mode\ny: 'on'\nx: ~\nw: [1.50, {b: 1, a: 2}]\nv: &v\n  u: |\n    t\ns: *v\n1: {}\n";
    assert_eq!(changed(text, |_| {}), text);
}

#[test]
fn a_changed_value_keeps_its_comment_and_quotes_and_a_new_key_goes_last() {
    let text = changed("z: 'old' # why\ny: plain\nx: \"1\"\nw: gone\n", |data| {
        *data = json!({"a": "yes", "x": 2, "y": "010", "z": "new"});
    });
    assert_eq!(text, "z: 'new' # why\ny: \"010\"\nx: 2\na: \"yes\"\n");
}

#[test]
fn comments_follow_the_items_of_a_list() {
    let text =
        "env:\n- name: a # first\n- name: b # second\n  value: x\nargs:\n- p # one\n- q # two\n";
    let text = changed(text, |data| {
        *data = json!({"env": [{"name": "b", "value": "z"}], "args": ["new", "q", "p"]});
    });
    assert_eq!(text, "env:\n- name: b # second\n  value: z\nargs:\n- new\n- q # two\n- p # one\n");
}

#[test]
fn a_change_to_an_anchor_does_not_reach_its_aliases() {
    for text in ["a: &a\n  k: 1\nb: *a\n", "a: &a\n  k: 1\nb:\n  <<: *a\n"] {
        assert_eq!(changed(text, |data| data["a"]["k"] = json!(2)), "a:\n  k: 2\nb:\n  k: 1\n");
    }
}

#[test]
fn items_are_added_removed_and_ordered() {
    let text =
        r#"{"kind": "ResourceList", "items": [{"kind": "A"}, {"kind": "B"}, {"kind": "C"}]}"#;
    let mut list = List::parse(text).unwrap();
    let added =
        list.add(Format::Json, r#"{"kind": "X", "apiVersion": "\ud83d\ude00", "kind": "D"}"#);
    list.remove(0).unwrap();
    list.retain(&[added.unwrap(), 1]).unwrap();
    let list = List::parse(&list.into_yaml(Vec::new())).unwrap();
    let heads: Vec<_> = list.heads().map(|head| head.kind + &head.api_version).collect();
    assert_eq!(heads, ["D😀", "B"]);
}

#[test]
fn bad_text_and_bad_ids_are_refused() {
    let mut list = List::of(None, &["a: 1".to_owned()]).unwrap();
    let deep = "{\"a\":".repeat(10_000);
    for (format, text, cause) in [
        (Format::Json, "[]", "not an object"),
        (Format::Json, "{} {}", "trailing"),
        (Format::Json, &deep, "levels deep"),
        (Format::Yaml, "a: 1\n---\nb: 2", "one document"),
    ] {
        assert!(list.set(0, format, text).unwrap_err().contains(cause), "{cause}");
    }
    assert!(list.retain(&[0, 0]).unwrap_err().contains("twice"));
    assert!(list.remove(7).unwrap_err().contains("id 7"));
    assert!(List::parse("kind: ResourceList\nitems: [3]").unwrap_err().contains("items[0]"));
}
