//! The texts here are those of official KCL.

use bulkhead_kcl_lang::formats::{Style, json, yaml};
use bulkhead_kcl_lang::value::{MAX_DEPTH, Result, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Write = fn(&Value, &Style, &mut String) -> Result<()>;

fn text(write: Write, value: Value, style: Style) -> String {
    let mut out = String::new();
    write(&value, &style, &mut out).unwrap();
    out
}

fn rewrite(write: Write, source: &str, style: Style) -> String {
    text(write, json::read(source).unwrap(), style)
}

#[test]
fn yaml_quotes_what_could_be_misread() {
    for (string, expected) in [
        ("a,b#c", "a,b#c"),
        ("inf", "inf"),
        ("", "''"),
        ("oN", "'oN'"),
        ("5m", "'5m'"),
        ("-a", "'-a'"),
        ("'a", "'''a'"),
        ("a: b", "'a: b'"),
        ("a\tb\x7f", r#""a\tb\x7F""#),
        ("a \nb", r#""a \nb""#),
        ("a\nb", "|-\n  a\n  b"),
        ("a\n", "|\n  a"),
        (" a\n\n", "|2+\n   a\n"),
    ] {
        let written = text(yaml::write, Value::string(string), Style::default());
        assert_eq!(written, format!("{expected}\n"));
    }
}

#[test]
fn collections_are_laid_out_as_official_kcl_does() {
    let source = r#"{"b": [[1, 1e20], {"c": [], "a\nb": {}}], "_a": null}"#;
    let plain = Style::default();
    let short = Style { sort_keys: true, skip_none: true, ..plain };
    let public = Style { skip_private: true, indent: 1, ..plain };
    let cases: [(Write, Style, &str); 4] = [
        (json::write, plain, r#"{"b": [[1, 1e+20], {"c": [], "a\nb": {}}], "_a": null}"#),
        (json::write_compact, short, r#"{"b":[[1,1e+20],{"a\nb":{},"c":[]}]}"#),
        (
            json::write,
            public,
            "{\n \"b\": [\n  [\n   1,\n   1e+20\n  ],\n  {\n   \"c\": [],\n   \"a\\nb\": {}\n  }\n ]\n}",
        ),
        (
            yaml::write,
            plain,
            "b:\n- - 1\n  - 1e20\n- c: []\n  ? |-\n    a\n    b\n  : {}\n_a: null\n",
        ),
    ];
    for (write, style, expected) in cases {
        assert_eq!(rewrite(write, source, style), expected);
    }
}

#[test]
fn a_printed_document_keeps_its_line_end_only_after_a_keys_block() {
    let documents = yaml::read_all("a: |\n  x\n---\n- |\n  x\n---\na: 1\n").unwrap();
    for (trim_blocks, expected) in [
        (false, "a: |\n  x\n\n---\n- |\n  x\n---\na: 1"),
        (true, "a: |\n  x\n---\n- |\n  x\n---\na: 1"),
    ] {
        let style = Style { trim_blocks, ..Style::default() };
        let mut out = String::new();
        yaml::write_stream(&documents, &style, "---", &mut out).unwrap();
        assert_eq!(out, expected);
    }
}

#[test]
fn yaml_scalars_are_those_of_version_1_2() {
    let documents = yaml::read_all("[0x1f, 010, on, True, 1e3, .inf]\n---\n1.50: ~\n");
    assert_eq!(
        text(json::write_compact, Value::list(documents.unwrap()), Style::default()),
        r#"[[31,"010","on",true,1000.0,null],{"1.50":null}]"#
    );
}

#[test]
fn yaml_is_read_as_libyaml_reads_it() {
    for (source, expected) in [
        ("", "null"),
        ("a: |\n  x", r#"{"a":"x"}"#),
        ("a: |\n  x\n ", r#"{"a":"x\n"}"#),
        ("a: _!%:,. x !:,y", r#"{"a":"_!%:,. x !:,y"}"#),
        ("|\n a\u{2029}", "\"a\u{2029}\""),
        ("[!!str, 'a!,', b!,!!str,]", r#"["","a!,","b!",""]"#),
        ("ｋ: 1", r#"{"ｋ":1}"#),
        ("{&k 1: &v [*k], <<: *v, *k : 2}", r#"{"1":2,"<<":[1]}"#),
        ("[&a 1, &a 2, &b 3, *a]", "[1,2,3,2]"),
    ] {
        let value = yaml::read(source).unwrap();
        assert_eq!(text(json::write_compact, value, Style::default()), expected, "{source:?}");
    }
    for (source, cause) in [
        ("a: [", "did not find expected node content at line 2"),
        ("1\n---\n2", "expected one document"),
        ("[!Ref, a]", "cannot have a tag, such as !Ref, at line 1 column 2"),
        ("!!str, a", "did not find expected whitespace"),
        ("!!int a", "not a valid !!int"),
        ("[a]: 1", "expected a string key"),
        ("*a", "unknown anchor"),
        ("&a [*a]", "recursion limit"),
        ("18446744073709551616", "does not fit in 64 bits"),
    ] {
        let message = yaml::read(source).map(drop).unwrap_err().0.message;
        assert!(message.contains(cause), "{source:?}: {message}");
    }
}

#[test]
fn deep_nesting_and_alias_bombs_are_errors() {
    let deep = "[".repeat(1000) + &"]".repeat(1000);
    let level = |n: u8| format!("a{0}: &a{0} [{1}]\n", n + 1, format!("*a{n},").repeat(9));
    let bomb = "a0: &a0 x\n".to_owned() + &(0..20).map(level).collect::<String>();
    assert!(json::read(&deep).is_err());
    assert!(yaml::read(&deep).is_err());
    assert!(yaml::read(&bomb).is_err());
    let value = (0..=MAX_DEPTH).fold(Value::None, |inner, _| Value::list(vec![inner]));
    for write in [json::write, yaml::write] {
        assert!(write(&value, &Style::default(), &mut String::new()).unwrap_err().0.is_limit);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_string_reads_back(string in "([ -~]|[\n :#'-]|[\0-\x1f\u{85}\u{2028}\u{feff}é]){0,6}") {
        let source = serde_json::json!({ &string: [&string] }).to_string();
        prop_assert_eq!(&rewrite(json::write_compact, &source, Style::default()), &source);
        let written = rewrite(yaml::write, &source, Style::default());
        let read = yaml::read(&written).unwrap();
        prop_assert_eq!(text(json::write_compact, read, Style::default()), source);
    }
}
