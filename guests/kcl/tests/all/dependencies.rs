use super::*;

/// Files are `(reference, path, text)`. With no reference, one is in the source directory.
fn fetching(spec: Value, files: &[(&str, &str, &str)]) -> Outcome {
    let add = |fixture: Fixture, &(reference, path, text): &(&str, &str, &str)| match reference {
        "" => fixture.file(path, text),
        _ => fixture.remote_file(reference, path, text),
    };
    files.iter().fold(request(spec, json!({})), add).run(bulkhead_kcl::run)
}

fn importing(name: &str) -> String {
    format!("import {name}\n{}", showing(&format!("{name}.found")))
}

const APP: &str = "oci://r.test/app:1";
const FOUND: &str = "found = True";

#[test]
fn each_way_to_write_a_dependency_names_its_source() {
    for (written, reference) in [
        ("'1.31'", "oci://ghcr.io/kcl-lang/my-lib?tag=1.31"),
        ("{ package = 'k8s', version = '1.31' }", "oci://ghcr.io/kcl-lang/k8s?tag=1.31"),
        ("{ oci = 'oci://r.test:5000/a/b', tag = '2' }", "oci://r.test:5000/a/b?tag=2"),
        ("{ oci = 'oci://r.test/a?tag=2', version = '0.1.0' }", "oci://r.test/a?tag=2"),
        ("{ repo = 'team/a', tag = '2' }", "oci://ghcr.io/team/a?tag=2"),
        ("{ git = 'https://g.test/a' }", "git::https://g.test/a"),
        ("{ git = 'git://g.test/a', tag = 'a&b' }", "git::https://g.test/a?ref=a%26b"),
        ("{ git = 'https://g.test/a', commit = 'abc1234' }", "git::https://g.test/a?ref=abc1234"),
        ("{ git = 'https://g.test/a', branch = 'x' }", "git::https://g.test/a?ref=refs/heads/x"),
    ] {
        let spec =
            json!({"source": importing("my_lib"), "dependencies": format!("my-lib = {written}")});
        assert_eq!(shown(&fetching(spec, &[(reference, "a.k", FOUND)])), true, "{written}");
    }
}

#[test]
fn a_package_is_found_by_its_name_and_version() {
    let git = "git::https://g.test/all";
    let files = [
        (git, "a/kcl.mod", "not TOML ("),
        (git, "k/10/kcl.mod", "[package]\nname = 'k8s'\nversion = '1.10.0'"),
        (git, "k/10/a.k", "found = 10"),
        (git, "k/9/kcl.mod", "[package]\nname = 'k8s'\nversion = '1.9.0'"),
        (git, "k/9/a.k", "found = 9"),
    ];
    let with = |fields: &str| {
        let dependencies = format!("k8s = {{ git = 'https://g.test/all', {fields} }}");
        fetching(json!({"source": importing("k8s"), "dependencies": dependencies}), &files)
    };
    assert_eq!(shown(&with("package = 'k8s'")), 10);
    assert_eq!(shown(&with("package = 'k8s', version = '1.9.0'")), 9);
    assert_eq!(shown(&with("version = '1.9.0'")), 9);
    assert_fails(&with("package = 'k9s'"), &["spec.dependencies", "has the name k9s"]);
}

#[test]
fn the_last_dependency_that_is_followed_wins() {
    let (one, two) = ("oci://r.test/m?tag=1", "oci://r.test/m?tag=2");
    for other in ["a", "z"] {
        let manifest = format!(
            "[dependencies]\nm = {{ oci = '{two}' }}\n{other} = {{ oci = 'oci://r.test/other' }}"
        );
        let files = [
            (APP, "kcl.mod", &manifest[..]),
            (APP, "main.k", &importing("m")),
            ("oci://r.test/other", "kcl.mod", &format!("[dependencies]\nm = {{ oci = '{one}' }}")),
            (one, "m.k", "found = 1"),
            (two, "m.k", "found = 2"),
        ];
        let spec = json!({"source": APP, "dependencies": format!("m = {{ oci = '{two}' }}")});
        assert_eq!(shown(&fetching(spec, &files)), 1, "{other}");
    }
}

#[test]
fn the_lock_file_gives_what_kcl_mod_leaves_open() {
    let manifest = "[dependencies]\na = { oci = 'oci://r.test/a' }\nb = { git = 'https://g.test/b' }\n\
                    c = { oci = 'oci://r.test/c', tag = '2' }\nd = { oci = 'oci://r.test/moved' }";
    let lock = "[dependencies.a]\nreg = 'r.test'\nrepo = 'a'\noci_tag = '1'\n\
                [dependencies.b]\nurl = 'https://g.test/b'\ncommit = 'abc1234'\n\
                [dependencies.c]\nreg = 'r.test'\nrepo = 'c'\noci_tag = '1'\n\
                [dependencies.d]\nreg = 'r.test'\nrepo = 'd'\noci_tag = '1'";
    let files = [
        (APP, "kcl.mod", manifest),
        (APP, "kcl.mod.lock", lock),
        (APP, "main.k", &importing("a")),
        ("oci://r.test/a?tag=1", "a.k", FOUND),
        ("git::https://g.test/b?ref=abc1234", "b.k", ""),
        ("oci://r.test/c?tag=2", "c.k", ""),
        ("oci://r.test/moved", "d.k", ""),
    ];
    assert_eq!(shown(&fetching(json!({"source": APP}), &files)), true);
}

#[test]
fn vendored_modules_stand_in_for_downloads_on_request() {
    let files = [
        ("", "app/kcl.mod", "[dependencies]\na = '1.0'"),
        ("", "app/kcl.mod.lock", "[dependencies.b]\nfull_name = 'b_3.0'"),
        ("", "app/main.k", &importing("b")),
        ("", "app/vendor/a_1.0/kcl.mod", "[dependencies]\nb = '2.0'"),
        ("", "app/vendor/b_3.0/b.k", FOUND),
    ];
    let with = |vendor| fetching(json!({"source": "./app", "config": {"vendor": vendor}}), &files);
    assert_eq!(shown(&with(true)), true);
    assert_fails(&with(false), &["cannot get the dependency a:"]);
}

#[test]
fn a_fetched_module_has_its_settings_its_files_and_its_entries() {
    let main = format!(
        "import file\n{}",
        showing(
            "[base, option('stage'), file.read(file.modpath() + '/a.txt'), file.exists('secret')]"
        )
    );
    let manifest = "[dependencies]\nmy-lib = { path = 'lib' }\n\
                    [profile]\nentries = ['${my-lib:KCL_MOD}/base.k', 'main.k']";
    let files = [
        (APP, "kcl.mod", manifest),
        (APP, "kcl.yaml", "kcl_options: [{key: stage, value: prod}]"),
        (APP, "lib/base.k", "base = 1"),
        (APP, "main.k", &main),
        (APP, "a.txt", "text"),
        ("", "secret", ""),
    ];
    assert_eq!(shown(&fetching(json!({"source": APP}), &files)), json!([1, "prod", "text", false]));
}

#[test]
fn a_fetched_module_names_no_path_outside_itself() {
    for path in ["../lib", "/lib"] {
        let manifest = format!("[dependencies]\nlib = {{ path = '{path}' }}");
        let files = [
            (APP, "kcl.mod", &manifest[..]),
            (APP, "a.k", &importing("lib")),
            ("", "lib/a.k", FOUND),
        ];
        assert_fails(&fetching(json!({"source": APP}), &files), &["leads out of the source"]);
    }
}

#[test]
fn an_error_names_the_way_to_a_dependency_and_quotes_no_password() {
    let with = |dependencies: &str| {
        let files = [("oci://r.test/a", "kcl.mod", "[dependencies]\nb = '1'")];
        fetching(json!({"source": "items = []", "dependencies": dependencies}), &files)
    };
    assert_fails(&with("a = { oci = 'oci://r.test/a' }"), &["the dependency b of a:"]);
    assert_fails(&with("\na = 1.31"), &["spec.dependencies", "line 2", "a version in quotes"]);
    let wrong = with("a = { git = 'https://me:secret@g.test/a', tag = 1 }");
    assert!(!wrong.failure().unwrap().contains("secret"));
}
