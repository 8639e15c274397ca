use std::fs;
use std::os::unix::fs::symlink;

use bulkhead_krm::yaml::Node;
use serde_json::{Value, json};

use crate::harness::{Folder, kptfile, resource};

fn status(folder: &Folder) -> Value {
    Node::parse(&folder.read("Kptfile")).unwrap().to_json()["status"].clone()
}

#[test]
fn the_kptfile_takes_kpts_order_and_keeps_its_comments() {
    let head =
        "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: app\npipeline:\n  mutators:\n";
    let step = "  - name: 'first' # why\n    image: append\n    configMap: {z: a, text: 'b'}\n";
    let folder = Folder::with(&[("Kptfile", &format!("{head}{step}"))]);
    folder.run("render @").succeeds();
    let tidy = "  - image: append\n    configMap: {z: a, text: 'b'}\n    name: first # why\n";
    assert!(
        folder.read("Kptfile").starts_with(&format!("{head}{tidy}")),
        "{}",
        folder.read("Kptfile")
    );
}

#[test]
fn subpackages_render_in_either_order() {
    let appends = |annotations, text| {
        kptfile(annotations, &[&format!("image: append, configMap: {{text: {text}}}")])
    };
    let pod = resource("Pod", "a");
    for (annotations, trail, order) in [
        ("", "cbr", ["app/b/in/c", "app/b", "app/d", "app"]),
        ("kpt.dev/bfs-rendering: 'true'", "rbc", ["app", "app/b", "app/d", "app/b/in/c"]),
    ] {
        let folder = Folder::with(&[
            ("Kptfile", &appends(annotations, "r")),
            ("a.yaml", &pod),
            ("b/Kptfile", &appends("", "b")),
            ("b/in/c/Kptfile", &appends("", "c")),
            ("b/in/c/a.yaml", &pod),
            ("d/Kptfile", &kptfile("", &["image: add, configMap: {name: new}"])),
        ]);
        let stderr = folder.run("render @").succeeds().stderr;
        let packages =
            stderr.lines().filter_map(|line| line.strip_prefix("Package \"")?.strip_suffix("\":"));
        assert_eq!(packages.collect::<Vec<_>>(), order);
        assert_eq!(
            [folder.field("a.yaml", &["trail"]), folder.field("b/in/c/a.yaml", &["trail"])],
            ["r", trail]
        );
        assert!(folder.path("d/secret_new.yaml").exists());
    }
}

#[test]
fn a_function_changes_the_config_of_a_later_one() {
    let steps = [
        "exec: sed s/early/late/",
        "image: append, configPath: ./config.yaml, selectors: [{kind: Pod}]",
    ];
    let config = format!("{}data:\n  text: early\n", resource("ConfigMap", "config"));
    let folder = Folder::with(&[
        ("Kptfile", &kptfile("", &steps)),
        ("config.yaml", &config),
        ("a.yaml", &resource("Pod", "a")),
    ]);
    folder.run("render @").fails_with("--allow-exec");
    folder.run("render @ --allow-exec").succeeds();
    assert_eq!(folder.field("a.yaml", &["trail"]), "late");
}

#[test]
fn a_condition_sees_what_is_selected() {
    let steps = [
        "image: x/append, configMap: {text: a}, when: Pod",
        "image: x/append, configMap: {text: b}, when: Kptfile, selectors: [{kind: Pod}]",
    ];
    let folder =
        Folder::with(&[("Kptfile", &kptfile("", &steps)), ("a.yaml", &resource("Pod", "a"))]);
    assert!(folder.run("render @").succeeds().stderr.contains("executed 1 function(s)"));
    assert_eq!(folder.field("a.yaml", &["trail"]), "a");
    let skipped =
        json!({"image": "x/append:latest", "exitCode": 0, "when": "Kptfile", "skipped": true});
    assert_eq!(status(&folder)["renderStatus"]["mutationSteps"][1], skipped);
}

#[test]
fn a_failure_writes_only_the_status_unless_told_otherwise() {
    for (annotations, trail) in [("a: b", ""), ("kpt.dev/save-on-render-failure: 'true'", "a")] {
        let before = kptfile(
            annotations,
            &["image: append, configMap: {text: a}", "image: x/fail, name: gate"],
        );
        let folder = Folder::with(&[("Kptfile", &before), ("a.yaml", &resource("Pod", "a"))]);
        folder.run("render @").fails_with("it is wrong");
        assert_eq!(folder.field("a.yaml", &["trail"]), trail);
        assert!(folder.read("Kptfile").starts_with(&before));
        assert_eq!(status(&folder)["conditions"][0]["reason"], "RenderFailed");
        assert_eq!(status(&folder)["renderStatus"]["errorSummary"], "gate: exit code 1");
    }
}

#[test]
fn a_validator_changes_nothing_and_a_second_render_neither() {
    let before = kptfile("", &[]) + "  validators:\n  - image: drop\n";
    let folder = Folder::with(&[("Kptfile", &before), ("a.yaml", &resource("Pod", "a"))]);
    folder.run("render @").succeeds();
    let rendered = folder.read("Kptfile");
    folder.run("render @").succeeds();
    assert_eq!([folder.read("Kptfile"), folder.read("a.yaml")], [rendered, resource("Pod", "a")]);
    assert_eq!(status(&folder)["renderStatus"]["validationSteps"][0]["exitCode"], 0);
}

#[test]
fn a_config_ref_picks_exactly_one_resource_of_the_package_as_it_is_by_then() {
    let package = |reference: &str| {
        let step = format!("image: append, configRef: {{{reference}}}, selectors: [{{kind: Pod}}]");
        let config = |namespace: &str, text: &str| {
            let metadata = format!("{{name: config, namespace: {namespace}}}");
            format!(
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata:\n  text: {text}\n"
            )
        };
        Folder::with(&[
            ("Kptfile", &kptfile("", &["exec: sed s/early/late/", &step])),
            ("configs.yaml", &[config("one", "other"), config("two", "early")].join("---\n")),
            ("a.yaml", &resource("Pod", "a")),
            ("in/Kptfile", &kptfile("", &[])),
            ("in/config.yaml", &config("three", "foreign")),
        ])
    };
    let folder = package("kind: ConfigMap, name: config, namespace: two");
    folder.run("render @ --allow-exec").succeeds();
    assert_eq!(folder.field("a.yaml", &["trail"]), "late");

    for (reference, cause) in [
        ("kind: ConfigMap, name: config", "several resources"),
        ("kind: ConfigMap, name: config, namespace: three", "no resource"),
    ] {
        let folder = package(reference);
        folder.run("render @ --allow-exec").fails_with(cause);
        assert_eq!(folder.read("a.yaml"), resource("Pod", "a"));
    }
}

#[test]
fn a_faulty_kptfile_is_refused() {
    for (step, cause) in [
        (
            "image: a, selector: []",
            "line 8: field selector not found in type v1.Function, which has: image,",
        ),
        ("image: a, configMap: {b: []}", "!!seq into string, at pipeline.mutators[0].configMap.b"),
        ("image: a, configPath: ../secret.yaml", "must not be outside the package"),
        ("image: ../a.wasm", "must not be outside the package"),
        ("name: a", "must specify a function"),
        ("image: a, configRef: {name: b}", "`kind` and `name`"),
        ("image: a, configRef: {kind: B, name: b}, configMap: {a: b}", "only one of"),
    ] {
        let before = kptfile("", &[step]);
        let folder = Folder::with(&[("Kptfile", &before)]);
        folder.run("render @").fails_with(cause);
        assert_eq!(folder.read("Kptfile"), before);
    }
}

#[test]
fn the_package_context_is_generated_once() {
    let folder = Folder::with(&[("Kptfile", &kptfile("", &["image: builtins/gen-pkg-context"]))]);
    for _ in 0..2 {
        folder.run("render @").succeeds();
        assert_eq!(folder.field("package-context.yaml", &["data", "name"]), "app");
    }
}

#[test]
fn the_status_names_the_subpackage_that_failed() {
    for (annotations, way) in [
        ("", "pkg ./a:\n\tpkg ./a/b:\n\tpipeline.run:"),
        ("kpt.dev/bfs-rendering: 'true'", "pkg .:\n\tpipeline.run: pkg ./a/b:"),
    ] {
        let folder = Folder::with(&[
            ("Kptfile", &kptfile(annotations, &[])),
            ("a/Kptfile", &kptfile("", &[])),
            ("a/b/Kptfile", &kptfile("", &["image: fail"])),
        ]);
        folder.run("render @").fails_with("it is wrong");
        let message = format!("pkg.render: {way} already handled error");
        assert_eq!(status(&folder)["conditions"][0]["message"], message);
    }
}

#[test]
fn a_file_that_cannot_be_read_ends_an_earlier_success() {
    for (file, shown, recorded) in [
        (
            "db/a.yaml",
            "If db/a.yaml holds no resources, list it in .krmignore.",
            "pkg .: db/a.yaml: line 1",
        ),
        (
            "db/Kptfile",
            "db\" can't be read.\n\nDetails:\nyaml: line 1",
            "error reading Kptfile at \"./db\": yaml: line 1",
        ),
    ] {
        let folder = Folder::with(&[("Kptfile", &kptfile("", &[])), (file, &kptfile("", &[]))]);
        folder.run("render @").succeeds();
        fs::write(folder.path(file), "a: b: c\n").unwrap();
        folder.run("render @ -o unwrap").fails_with(shown);
        assert_eq!(status(&folder)["conditions"][0]["status"], "True");
        folder.run("render @").fails_with(shown);
        let message = status(&folder)["conditions"][0]["message"].take();
        assert!(message.as_str().unwrap().contains(recorded), "{message}");
    }
}

#[test]
fn an_absolute_path_starts_from_the_package() {
    let moves = |path| {
        let config = format!("configMap: {{config.kubernetes.io/path: {path}}}");
        Folder::with(&[
            (
                "Kptfile",
                &kptfile("", &[&format!("image: annotate, {config}, selectors: [{{kind: Pod}}]")]),
            ),
            ("a.yaml", &resource("Pod", "a")),
        ])
    };
    let folder = moves("/in/b.yaml");
    folder.run("render @").succeeds();
    assert_eq!(folder.read("in/b.yaml"), resource("Pod", "a"));
    moves("/../b.yaml").run("render @").fails_with("outside of package");
}

#[test]
fn a_config_that_is_a_link_is_refused_as_one() {
    let folder = Folder::with(&[
        ("Kptfile", &kptfile("", &["image: append, configPath: link.yaml"])),
        ("../outside.yaml", &resource("ConfigMap", "a")),
    ]);
    symlink("../outside.yaml", folder.path("link.yaml")).unwrap();
    folder.run("render @").fails_with("Reason: it is a link");
}

#[test]
fn a_faulty_condition_is_named() {
    let folder = Folder::with(&[("Kptfile", &kptfile("", &["image: x/append, when: '?'"]))]);
    folder.run("render @").fails_with("cannot evaluate `when: ?` of \"x/append:latest\": no kind");
}
