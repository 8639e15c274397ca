use super::*;

#[test]
fn files_join_in_order_without_hidden_ones() {
    let outcome = with_input(json!({"source": "FileSystem", "fileSystem": {"dirPath": "t"}}))
        .file("t/a/first.yaml", "\u{feff}{{ $size := 2 }}")
        .file("t/b.yaml", format!("{OUT}size: {{{{ $size }}}}"))
        .file("t/.hidden/c.yaml", "{{")
        .run(run);
    assert_eq!(outcome.desired("out")["size"], 2);
}

#[test]
fn a_folder_in_a_registry_is_fetched() {
    let input = json!({"source": "FileSystem", "fileSystem": {"dirPath": "oci://a.example/t:1"}});
    let pushed = with_input(input.clone());
    let pushed = pushed.remote_file("oci://a.example/t:1", "b/c.yaml", format!("{OUT}size: 2"));
    assert_eq!(pushed.run(run).desired("out")["size"], 2);
    assert_failure(&with_input(input).run(run), "input.fileSystem.dirPath: cannot fetch");
}

#[test]
fn a_folder_with_no_templates_is_an_error() {
    let from = |path| with_input(json!({"source": "FileSystem", "fileSystem": {"dirPath": path}}));
    let pulled = from("oci://a.example/t:1").remote_file("oci://a.example/t:1", "t/.keep", "");
    for case in [pulled, from("t").file("t/.keep", "")] {
        assert_failure(&case.run(run), "input.fileSystem.dirPath: the folder holds no files");
    }
}

#[test]
fn a_template_can_come_from_the_environment() {
    let input = json!({"source": "Environment", "environment": {"key": "t"}, "delims": {"left": "[[", "right": "]]"}});
    let environment = json!({"t": format!("{OUT}size: [[ add 1 1 ]]")});
    let outcome = with_input(input.clone())
        .context("apiextensions.crossplane.io/environment", environment)
        .run(run);
    assert_eq!(outcome.desired("out")["size"], 2);
    assert_failure(&with_input(input).run(run), "there is no environment");
}

#[test]
fn an_error_names_its_file_or_item_and_its_template() {
    let failing = "{{ define `d` }}\n {{ fail `no` }}{{ end }}{{ include `d` . }}";
    let files = with_input(json!({"source": "FileSystem", "fileSystem": {"dirPath": "t"}}));
    let outcome = files.file("t/a", "\n\n").file("t/b", failing).run(run);
    assert_failure(&outcome, r#"t/b:2:5: template "d": error calling fail: no"#);
    let items = with_input(json!({"source": "Inline", "inline": {"templates": ["", failing]}}));
    assert_failure(&items.run(run), "input.inline.templates[1]: ");
}

#[test]
fn options_are_checked_and_the_last_wins() {
    let with_options = |options| {
        with_input(
            json!({"source": "Inline", "inline": {"template": "# {{ .a }}"}, "options": options}),
        )
        .run(run)
    };
    assert_failure(&with_options(json!(["missingkey=error"])), r#"no entry for key "a""#);
    assert_eq!(with_options(json!(["missingkey=error", "missingkey=zero"])).failure(), None);
    assert_failure(&with_options(json!(["strict"])), "input.options[0]: unknown option");
}

#[test]
fn a_missing_folder_says_which_path_was_tried() {
    for (path, wanted) in [
        ("templates", "there is no <source-dir>/templates, "),
        ("templates", r#"for that directory itself, write ".""#),
        ("templates/aws/", r#"did you mean "./aws"?"#),
        ("/templates", "no such file or folder"),
    ] {
        let input = json!({"source": "FileSystem", "fileSystem": {"dirPath": path}});
        assert_failure(&with_input(input).file("aws/a.yaml", "").run(run), wanted);
    }
}
