//! What `bulkhead validate` hears of an input.

use bulkhead_go_templating::check;

use super::*;

const KEY: &str = "gotemplating.fn.crossplane.io/composition-resource-name";

fn document(annotation: &str) -> String {
    format!("---\nkind: A\nmetadata:\n  annotations:\n    {}\n", annotation.replace("KEY", KEY))
}

fn makes(template: &str) -> Option<String> {
    let found = inline(template).check(check);
    found.assert_finds(&[], &[]);
    found.makes.map(|names| names.join(" "))
}

#[test]
fn names_are_known_as_far_as_they_are_literal() {
    for (annotation, names) in [
        ("KEY: bucket # the only one", "bucket"),
        ("KEY: 'bucket'\r", "bucket"),
        (r#""KEY": "subnet-{{ .a }}-b""#, "subnet-*-b"),
        ("{KEY: bucket, a: b}", "bucket*"),
        ("KEY: a{{ if .a }}-b{{ end }}", "a*"),
        ("{{- if .a }}\n    KEY: a\n{{- else }}\n    KEY: b\n{{- end }}", "a b"),
        (r#"{{ setResourceNameAnnotation "bucket" }}"#, "bucket"),
        (r#"{{ "bucket" | setResourceNameAnnotation }}"#, "bucket"),
        (r#"{{ setResourceNameAnnotation (print "zone-" .a) }}"#, "zone-*"),
        (r#"{{ setResourceNameAnnotation (printf "zone-%d" .a) }}"#, "zone-*"),
        ("KEY: a\n  labels:\n{{ toYaml .a | indent 4 }}", "a"),
    ] {
        assert_eq!(makes(&document(annotation)).as_deref(), Some(names), "{annotation}");
    }
}

#[test]
fn documents_that_are_no_resources_add_no_names() {
    let others = "{{ $a := .a }}{{ define \"labels\" }}a: {{ .a }}{{ end }}\n\
                  ---\nkind: App\nstatus:\n  a: {{ $a }}\n\
                  ---\napiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\nmetadata: {{ $a }}\n";
    assert_eq!(makes(&format!("{others}{}", document("KEY: a"))).as_deref(), Some("a"));
}

#[test]
fn a_name_that_data_could_give_leaves_every_name_possible() {
    for template in [
        document("KEY: {{ .a | quote }}"),
        document("KEY: >-\n      a"),
        document("KEY:\n      a"),
        document("{{ toYaml .a | nindent 4 }}"),
        document("{{ setResourceNameAnnotation .a }}"),
        document(r#"{{ setResourceNameAnnotation (print "a" .a | upper) }}"#),
        document(r#"{{ setResourceNameAnnotation "a" | upper }}"#),
        document("KEY: a") + r#"spec: {{ dict "gotemplating.fn.crossplane.io/x" 1 }}"#,
        document("KEY: a") + "{{ range .a }}{{ . }}{{ end }}",
        document("KEY: a") + "---\n  {{- toYaml .a | nindent 2 }}",
    ] {
        assert_eq!(makes(&template), None, "{template}");
    }
    let from_environment = json!({"source": "Environment", "environment": {"key": "a"}});
    assert_eq!(with_input(from_environment).check(check).makes, None);
}

#[test]
fn a_call_that_must_fail_is_an_error_unless_it_may_be_skipped() {
    let template = r#"{{ define "name" }}{{ end }}{{ if .a }}{{ getHostByName "a" }}{{ end }}
        {{ include "name" . }}{{ include "nmae" . }}"#;
    let place = r#"input.inline.template: template "manifests": "#;
    inline(template).check(check).assert_finds(
        &[&format!(r#"{place}no template is named "nmae"; did you mean "name"?"#)],
        &[&format!("{place}a run that gets here fails: guests have no network")],
    );
}

#[test]
fn fields_that_are_ignored_get_warnings_beside_a_syntax_error() {
    let inline = json!({"template": "{{ if }}", "templates": ["a"]});
    let input = json!({"source": "Inline", "inline": inline, "ttl": "1d", "delims": {"left": "["}});
    let warnings = ["input.delims", "input.inline.templates", "input.ttl"];
    with_input(input).check(check).assert_finds(&["input.inline.template: "], &warnings);
}
