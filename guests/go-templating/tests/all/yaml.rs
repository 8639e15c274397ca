use super::*;

fn read(yaml: &str) -> Value {
    inline(&format!("{OUT}{yaml}")).run(run).desired("out")["spec"].clone()
}

#[test]
fn rendered_text_is_yaml_1_1() {
    assert_eq!(
        read("spec:\n- yes\n- 010\n- 1_0\n- 2024-01-02\n- ~"),
        json!([true, 8, 10, "2024-01-02", null])
    );
    assert_eq!(read("spec: {on: 1, a: 1, a: 2, b: !!str 3}"), json!({"true": 1, "a": 2, "b": "3"}));
    assert_eq!(
        read("x: &x {a: 1}\r\nspec:\r\n  a: 2\r\n  <<: *x\r\n  b: |\r\n    c"),
        json!({"a": 1, "b": "c\n"})
    );
}

#[test]
fn from_yaml_is_yaml_1_2() {
    assert_renders(&[
        (r#"{{ fromYaml "[yes, 2024-01-02]" }}"#, "[yes 2024-01-02 00:00:00 +0000 UTC]"),
        (r#"{{ (fromYaml "a: |\n  x").a }}|{{ index (fromYaml "80: http") 80 }}"#, "x|http"),
    ]);
    assert_fails(&[(r#"{{ fromYaml "a: 1\na: 2" }}"#, "key twice")]);
}

#[test]
fn to_yaml_has_the_layout_of_go() {
    assert_renders(&[
        (
            r#"{{ dict "a10" (list (dict "k" (list 1))) "a9" "x\ny\n" | toYaml }}"#,
            "a9: |\n    x\n    y\na10:\n    - k:\n        - 1\n",
        ),
        (
            r#"{{ list "on" "1:30" "a: b" "" nil dict | toYaml }}"#,
            "- \"on\"\n- \"1:30\"\n- 'a: b'\n- \"\"\n- null\n- {}\n",
        ),
    ]);
}

#[test]
fn bad_yaml_is_shown_with_the_lines_around_it() {
    let outcome = inline(&format!("{OUT}---\na: 1\nb: c: d\ne: 2")).run(run);
    assert_failure(&outcome, "    5 | ---\n    6 | a: ***\n>   7 | b: ***: ***\n    8 | e: ***");
}

#[test]
fn bad_yaml_shows_no_secret() {
    let template = r#"a: {{ (getCredentialData . "db").password | toString }}: x"#;
    let request = json!({
        "credentials": {"db": {"credentialData": {"data": {"password": "aHVudGVyMg=="}}}},
        "input": {"source": "Inline", "inline": {"template": template}},
    });
    let outcome = Fixture::from_request(request).prepare(prepare).run(run);
    assert!(outcome.failure().unwrap().ends_with("1 | a: ***: ***"), "{outcome:?}");
}

#[test]
fn aliases_of_aliases_are_bounded() {
    let levels: String =
        (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    assert_failure(&inline(&format!("a0: &a0 1\n{levels}")).run(run), "aliases copy more than");
}
