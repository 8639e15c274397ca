use crate::harness::{Folder, kptfile, resource};

#[test]
fn only_selected_resources_reach_the_function_and_all_keep_their_places() {
    let [a, b, c] = [resource("Pod", "a"), resource("Service", "b"), resource("Pod", "c")];
    let folder = Folder::with(&[("all.yaml", &format!("{a}---\n{b}---\n{c}"))]);
    let ended =
        folder.run("eval @ -i append --match-kind Pod --exclude-name a -- text=on").succeeds();
    assert!(ended.stderr.contains("on 1 resource(s)"));
    assert_eq!(folder.read("all.yaml"), format!("{a}---\n{b}---\n{c}trail: \"on\"\n"));
}

#[test]
fn a_function_can_add_move_and_delete() {
    let folder =
        Folder::with(&[("a.yaml", &resource("Pod", "a")), ("notes.yaml", "# nothing yet\n")]);
    folder.run("eval @ -i add -- name=new").succeeds();
    assert_eq!(folder.read("secret_new.yaml"), resource("Secret", "new"));
    folder
        .run("eval @ -i annotate --match-name a -- config.kubernetes.io/path=in/b.yaml")
        .succeeds();
    assert_eq!(folder.read("in/b.yaml"), resource("Pod", "a"));
    folder.run("eval @ -i drop").succeeds();
    let exists = ["a.yaml", "in/b.yaml", "secret_new.yaml", "notes.yaml"]
        .map(|path| folder.path(path).exists());
    assert_eq!(exists, [false, false, false, true]);
}

#[test]
fn a_failure_is_shown_and_saved() {
    let folder = Folder::with(&[("a.yaml", &resource("Pod", "a"))]);
    folder
        .run("eval @ -i x/fail --results-dir @/../out")
        .fails_with("    [error]: it is wrong\n  Exit code: 1\n");
    let item = "  - image: x/fail\n    exitCode: 1\n    results:\n      - message: it is wrong\n        severity: error\n";
    assert!(folder.read("../out/results.yaml").ends_with(&format!("exitCode: 1\nitems:\n{item}")));
}

#[test]
fn mistakes_name_the_way_out() {
    let folder = Folder::with(&[("a.yaml", &resource("Pod", "a"))]);
    folder.run("eval @ -i starlark").fails_with("Built in are: append, drop.");
    folder.run("eval @ -i append -m").fails_with("use --exclude-meta-resources");
    folder.run("eval @ -i append --match-labels a").fails_with("separated by =");
    folder.run("eval @ --exec cat").fails_with("--allow-exec");
}

#[test]
fn exec_functions_run_when_allowed() {
    let folder = Folder::with(&[("a.yaml", &resource("Pod", "old"))]);
    folder.run("eval @ --allow-exec --exec 'sed s/old/new/'").succeeds();
    folder.run("eval @ --allow-exec --exec true").fails_with("printed nothing");
    let failing = r#"eval @ --allow-exec --exec 'sh -c "printf \\\\033no >&2; exit 3"'"#;
    folder.run(failing).fails_with("\\u{1b}no\n  Exit code: 3");
    assert_eq!(folder.read("a.yaml"), resource("Pod", "new"));
}

#[test]
fn saving_twice_keeps_one_step() {
    let folder = Folder::with(&[("Kptfile", &kptfile("", &[]))]);
    folder.run("eval @ -i x/append -s -t mutator -- text=a").succeeds();
    folder.run("eval @ -i x/append -s -t mutator --match-kind Pod -- text=b").succeeds();
    let step = "    - image: x/append\n      configMap:\n        text: b\n      selectors:\n        - kind: Pod\n";
    assert!(folder.read("Kptfile").ends_with(&format!("# ours\npipeline:\n  mutators:\n{step}")));
}

#[test]
fn flags_take_the_forms_that_kpt_allows() {
    let folder = Folder::with(&[("Kptfile", &kptfile("", &[])), ("a.yaml", &resource("Pod", "a"))]);
    folder.run("eval @ --exec cat --allow-exec=false").fails_with("--allow-exec");
    folder.run("render --allow-exec @ --allow-network=true").succeeds();
    folder.run("eval @ -i x/append --save=true -t mutator -o '' -- text=a").succeeds();
    folder.run("eval @ -i x/append -st validator").succeeds();
    assert_eq!(folder.field("a.yaml", &["trail"]), "a");
    assert_eq!(folder.read("Kptfile").matches("- image: x/append").count(), 2);
}

#[test]
fn an_exec_function_gets_its_variables() {
    let folder = Folder::with(&[("a.yaml", &resource("Pod", "old"))]);
    folder.run(r#"eval @ --allow-exec -e TO=new --exec "sh -c 'sed s/old/$TO/'""#).succeeds();
    assert_eq!(folder.read("a.yaml"), resource("Pod", "new"));
}

#[test]
fn a_document_that_is_no_resource_is_placed() {
    let folder = Folder::with(&[("a.yaml", &(resource("Pod", "a") + "---\nreplicas: 3\n"))]);
    folder
        .run("eval @ -i append")
        .fails_with("`apiVersion`\nComplete document 2 of a.yaml, or list the file in .krmignore.");
}
