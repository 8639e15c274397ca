use super::*;

fn local(spec: Value, files: &[(&str, &str)]) -> Outcome {
    let add = |fixture: Fixture, (path, text): &(&str, &str)| fixture.file(path, *text);
    files.iter().fold(request(spec, json!({})), add).run(bulkhead_kcl::run)
}

#[test]
fn a_folder_is_a_package_and_may_import_others() {
    let main = format!("import sizes\n{}", showing("[sizes.large, region, option('stage')]"));
    let files =
        [("app/a.k", "region = 'eu'"), ("app/main.k", &main), ("app/sizes/s.k", "large = 9")];
    let spec = json!({"source": "./app", "config": {"arguments": ["stage=prod", "params=1"]}});
    assert_eq!(shown(&local(spec, &files)), json!([9, "eu", "prod"]));
}

#[test]
fn a_missing_source_and_an_error_in_a_file_are_named() {
    let files = [("app/main.k", "a = 1\nb = c")];
    assert_fails(&local(json!({"source": "./other"}), &files), &["cannot open ./other"]);
    assert_fails(&local(json!({"source": "./app/main.k"}), &files), &["app/main.k:2:5"]);
}

#[test]
fn kcl_mod_gives_entries_and_local_dependencies() {
    let manifest = "\u{feff}[package]\r\nname = 'app'\r\n[dependencies]\r\nmy-lib = { path = '../lib' }\r\n\
                    [profile]\r\nentries = ['${KCL_MOD}/src/main.k']\r\n";
    let main = format!("import my_lib\n{}", showing("my_lib.size"));
    let files = [
        ("app/kcl.mod", manifest),
        ("app/unused.k", "not KCL ("),
        ("app/src/main.k", &main),
        ("lib/kcl.mod", "[dependencies]\nbase = { path = '../base' }"),
        ("lib/lib.k", "import base\nsize = base.size + 1"),
        ("base/kcl.mod", "[dependencies]\nmy-lib = { path = '../lib' }"),
        ("base/base.k", "size = 1"),
    ];
    assert_eq!(shown(&local(json!({"source": "./app"}), &files)), 2);
}

#[test]
fn a_settings_file_gives_options_and_flags() {
    let settings = "kcl_cli_configs: {disable_none: true, debug: 1}\n\
                    kcl_options: [{key: a, value: {b: 1}}, {key: c, value: text}]";
    let source = showing("[option('a'), option('c'), None]");
    let spec = json!({"source": source, "config": {"settings": ["kcl.yaml"]}});
    assert_eq!(shown(&local(spec.clone(), &[("kcl.yaml", settings)])), json!([{"b": 1}, "text"]));
    assert_fails(&local(spec, &[("kcl.yaml", "kcl_options: 1")]), &["kcl.yaml", "kcl_options"]);
}

#[test]
fn the_file_module_sees_only_the_program_s_folder() {
    let seen =
        "[file.exists(f) for f in ['app/data.txt', 'secret.txt', 'app/../secret.txt', 'app2/x']]";
    let main = format!("import file\n{}", showing(seen));
    let files =
        [("app/main.k", &main[..]), ("app/data.txt", ""), ("secret.txt", ""), ("app2/x", "")];
    assert_eq!(
        shown(&local(json!({"source": "./app"}), &files)),
        json!([true, false, false, false])
    );
    assert_eq!(shown(&local(json!({"source": main}), &files)), json!([false, false, false, false]));
}

#[test]
fn a_glob_passes_through_the_folders_above_the_program() {
    let main = format!("import file\n{}", showing("file.glob(file.modpath() + '/*.txt')"));
    let files = [("team/app/main.k", &main[..]), ("team/app/a.txt", "")];
    assert_eq!(shown(&local(json!({"source": "./team/app"}), &files)), json!(["team/app/a.txt"]));
}

#[test]
fn an_inline_program_imports_from_the_source_directory_but_is_no_part_of_its_module() {
    let files = [("kcl.mod", "[profile]\ndisable_none = true"), ("lib/lib.k", "size = 1")];
    let source = format!("import lib\n{}", showing("[lib.size, None]"));
    assert_eq!(shown(&local(json!({"source": source}), &files)), json!([1, null]));
}

#[test]
fn a_mistaken_path_says_what_was_tried_and_what_to_write() {
    for (source, words) in [
        ("./mod", &["there is no <source-dir>/mod, ", r#"write ".""#][..]),
        ("./mod/main.k", &[r#"did you mean "./main.k"?"#]),
        ("main.k", &["is read as a program", r#"did you mean "./main.k"?"#]),
        ("other/main.k\n", &[r#"did you mean "./other/main.k"?"#]),
        ("lib", &[r#"did you mean "./lib"?"#]),
        ("size", &["'size' is not defined"]),
    ] {
        let files = [("main.k", "a = 1"), ("lib/lib.k", "")];
        assert_fails(&local(json!({"source": source}), &files), words);
    }
}

#[test]
fn a_folder_s_own_settings_file_applies_unless_another_is_named() {
    let main = showing("option('stage')");
    let files = [
        (
            "app/kcl.yaml",
            "kcl_cli_configs: {files: [main.k]}\nkcl_options: [{key: stage, value: own}]",
        ),
        ("app/main.k", &main),
        ("app/unused.k", "not KCL ("),
        ("other.yaml", "kcl_options: [{key: stage, value: other}]"),
    ];
    assert_eq!(shown(&local(json!({"source": "./app"}), &files)), "own");
    let spec = json!({"source": "./app/main.k", "config": {"settings": ["other.yaml"]}});
    assert_eq!(shown(&local(spec, &files)), "other");
}

#[test]
fn an_error_in_kcl_mod_has_its_line_and_no_password() {
    for manifest in [
        "[dependencies]\nlib = { git = 'https://user:hunter2@g.test/a' ",
        "\ndependencies = 'https://user:hunter2@g.test/a'",
    ] {
        let files = [("app/kcl.mod", manifest), ("app/main.k", "items = []")];
        let outcome = local(json!({"source": "./app"}), &files);
        assert_fails(&outcome, &["kcl.mod", "line 2"]);
        assert!(!outcome.failure().unwrap().contains("hunter2"), "{outcome:?}");
    }
}

#[test]
fn an_address_that_cannot_be_fetched_is_not_quoted_as_a_program() {
    for source in ["ssh://user:hunter2@g.test/a", "user:hunter2@g.test/a", "//user:hunter2@g.test"]
    {
        let outcome = local(json!({"source": source}), &[]);
        assert_fails(&outcome, &["input.spec.source", "git::https://"]);
        assert!(!outcome.failure().unwrap().contains("hunter2"), "{outcome:?}");
    }
    assert_fails(&run("url='ssh://user@g.test'+missing"), &["missing"]);
}
