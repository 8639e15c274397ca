use super::*;

#[test]
fn values_print_by_their_go_types() {
    assert_renders(&[
        (
            "{{ .count }} {{ .ratio }} {{ .list }} {{ .map }}",
            "3 1.5 [1 a <nil>] map[a: b:map[c:1]]",
        ),
        ("{{ 1e21 }} {{ 0x1F }} {{ 017 }} {{ 'a' }} {{ 1+2i }}", "1e+21 31 15 97 (1+2i)"),
        (r#"{{ printf "%T %T %s" .count 3 .count }}"#, "int64 int %!s(int64=3)"),
        (
            r#"{{ print 1 2 "a" 3 }} {{ "<a b>" | html }} {{ "a b&" | urlquery }}"#,
            "1 2a3 &lt;a b&gt; a+b%26",
        ),
    ]);
}

#[test]
fn a_missing_key_has_missing_fields_and_a_null_has_none() {
    assert_renders(&[(
        "{{ .absent.a.b }} {{ .null }} {{ (.null).a }}",
        "<no value> <no value> <no value>",
    )]);
    assert_fails(&[
        ("{{ .null.a }}", "nil has no field"),
        ("{{ upper .absent }}", "expected string"),
    ]);
}

#[test]
fn control_structures_and_variables_nest() {
    assert_renders(&[
        ("{{ with .null }}a{{ else with .count }}{{ . }}{{ end }}", "3"),
        (
            "{{ range $k, $v := .map }}{{ $k }}{{ end }}{{ range .absent }}{{ else }}!{{ end }}",
            "ab!",
        ),
        (
            "{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ else if gt . 2 }}{{ break }}{{ end }}{{ . }}{{ end }}",
            "02",
        ),
        ("{{ $x := 1 }}{{ if 1 }}{{ $x = 2 }}{{ $x := 3 }}{{ end }}{{ $x }}", "2"),
        (r#"{{ or 0 "a" (fail "no") }}{{ and 0 (fail "no") }}"#, "a0"),
        (
            r#"a {{- /* c */ -}} {{ block "b" 7 }}{{ $ }}{{ end }}{{ template "b" }}"#,
            "a7<no value>",
        ),
    ]);
}

#[test]
fn only_constants_change_their_type() {
    assert_renders(&[(r#"{{ repeat 2.0 "a" }} {{ eq .count 3 }}"#, "aa true")]);
    assert_fails(&[
        ("{{ until .count }}", "expected int, got int64; convert it with int"),
        ("{{ eq .ratio 1 }}", "incompatible types"),
    ]);
}

#[test]
fn mistakes_in_syntax_are_named() {
    assert_fails(&[
        ("{{ toYml . }}", r#"did you mean "toYaml"?"#),
        ("{{ .a-b }}", "read such a key with index"),
        ("{{ $y }}", "undefined variable $y"),
        ("{{ if 1 }}", "has no end"),
        ("{{ break }}", "outside a range"),
        (r#"{{ env "HOME" }}"#, "not defined"),
    ]);
}

#[test]
fn what_cannot_end_well_fails() {
    assert_fails(&[
        (r#"{{ template "text" . }}"#, "too deeply"),
        (r#"{{ include "text" . }}"#, "too deeply"),
        ("{{ until 1000000000 }}", "would not fit in memory"),
        (r#"{{ set . "self" . | mustToJson }}"#, "holds itself"),
        (r#"{{ getHostByName "localhost" }}"#, "no network"),
        (&format!("{{{{ {} }}}}", "(".repeat(100_000)), "nested more than"),
    ]);
}
