use super::*;

const ANNOTATION: &str = "bulkhead.fn.crossplane.io/kcl-version";

fn run_as(version: &str, source: &str) -> Outcome {
    let input =
        json!({"metadata": {"annotations": {ANNOTATION: version}}, "spec": {"source": source}});
    request(json!({}), json!({})).input(input).run(bulkhead_kcl::run)
}

/// Each string, with what kcl-lib 0.12.3 makes of it, and what 0.12.5 and 0.13.2 do.
const LONG_STRINGS: [(&str, &str, &str); 8] = [
    ("''' x '''", " x ", "x "),
    ("'''\n  a\n    b ${1}\n  '''", "\n  a\n    b 1\n  ", "a\n  b 1\n"),
    ("r'''\n  q\\n'''", "\n  q\\n", "q\\n"),
    ("'''\n${1}\nx'''", "\n1\nx", "1\nx"),
    ("'''\\\n  a\n  b'''", "  a\n  b", "a\nb"),
    ("'''\\na'''", "\na", "a"),
    ("'''a\\\n   b'''", "a   b", "a   b"),
    ("'''a\n  b\\tc'''", "a\n  b\tc", "a\n  b\tc"),
];

#[test]
fn the_version_decides_what_a_long_string_is() {
    for (written, kept, dedented) in LONG_STRINGS {
        let source = showing(written);
        assert_eq!(shown(&run_as("0.12.3", &source)), kept);
        assert_eq!(shown(&run_as("0.12.5", &source)), dedented);
        assert_eq!(shown(&run_as("0.13", &source)), dedented);
    }
}

#[test]
fn with_no_version_a_long_string_is_refused_if_the_releases_differ_on_it() {
    for (written, kept, dedented) in LONG_STRINGS {
        let outcome = run(&showing(written));
        if kept == dedented {
            assert_eq!(shown(&outcome), kept);
        } else {
            assert_fails(&outcome, &["prog.k:2:", ANNOTATION, "--kcl-version"]);
        }
    }
}

#[test]
fn a_docstring_needs_no_version_but_a_lambda_s_result_does() {
    let doc = "'''\n    Text.\n    '''";
    let source = format!(
        "{doc}\nschema S:\n    {doc}\n    a: int = 1\nf = lambda {{\n    {doc}\n    S {{}}\n}}\n"
    );
    assert_eq!(shown(&run(&(source + &showing("f().a")))), 1);
    assert_fails(&run(&format!("f = lambda {{\n    {doc}\n}}\n{}", showing("f()"))), &[ANNOTATION]);
}

#[test]
fn a_long_string_in_an_imported_file_is_refused_too() {
    let fixture = request(json!({"source": "./app"}), json!({}))
        .file("app/main.k", format!("import texts\n{}", showing("texts.script")))
        .file("app/texts/texts.k", "\nscript = ''' --force'''");
    assert_fails(&fixture.run(bulkhead_kcl::run), &["app/texts/texts.k:2:10", ANNOTATION]);
}

#[test]
fn a_decoded_null_overrides_a_default_only_from_0_13_on() {
    let source = "import json\nschema S:\n    a?: int = 1\n".to_owned()
        + &showing("S {**json.decode('{\"a\": null}')}.a == None");
    for (version, is_overridden) in [("0.12.3", false), ("0.12.5", false), ("0.13", true)] {
        assert_eq!(shown(&run_as(version, &source)), is_overridden, "{version}");
    }
}

#[test]
fn an_unknown_version_is_refused_with_the_known_ones() {
    assert_fails(&run_as("0.12.4", "items = []"), &["kcl-version", "0.12.3", "0.12.5", "0.13"]);
}
