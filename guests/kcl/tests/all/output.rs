use super::*;

const A: &str = "{kind = 'A', metadata.name = 'a'}";
const B: &str = "{kind = 'B', metadata.name = 'b'}";

#[test]
fn items_are_found_in_each_form_of_output() {
    for source in [
        format!("other = 1\nitems = [{A}, None, Undefined, {B}]"),
        format!("[{A}, {B}]"),
        format!("kind = 'List'\nitems = [{{items = [{A}, {B}]}}]"),
        format!("import manifests\nmanifests.yaml_stream([{A}, {B}])"),
        format!("[{A}, {{apiVersion = 'krm.kcl.dev/v1alpha1', kind = 'KCLRun'}}, {B}]"),
    ] {
        assert_eq!(names(&run(&source)), ["a", "b"], "{source}");
    }
    assert_eq!(names(&run(A)), ["a"]);
    assert_eq!(names(&run("items = []")), [""; 0]);
}

#[test]
fn what_is_no_resource_is_fatal() {
    assert_fails(&run(&format!("items = {A}")), &["items is a dict", "make it a list"]);
    assert_fails(&run("items = [[{a = 1}]]"), &["items[0] is a list"]);
    assert_fails(
        &run("items = [{metadata.annotations = 'a'}]"),
        &["items[0].metadata.annotations"],
    );
}

#[test]
fn empty_metadata_and_kustomize_s_notes_are_taken_out() {
    let outcome =
        run("items = [{a = 1, metadata.annotations = {'config.kubernetes.io/index' = '3'}}]");
    assert_eq!(outcome.desired(""), &json!({"a": 1}));
}

#[test]
fn a_merge_key_merges() {
    let outcome = run(&showing("{a = 1, '<<' = [{a = 2, b = 2}, {a = 3, c = 3}], b = 4}"));
    assert_eq!(shown(&outcome), json!({"a": 2, "b": 4, "c": 3}));
}

#[test]
fn a_block_of_text_that_ends_an_item_loses_a_line_end() {
    let texts = |text: &str, after: &str| {
        let item = |name| format!("{{metadata.name = '{name}', data.lines = ['{text}']}}");
        let outcome = run(&format!("items = [{}, {}]\n{after}", item("a"), item("b")));
        let texts = ["a", "b"].map(|name| outcome.desired(name)["data"]["lines"][0].clone());
        (texts, outcome.warnings().join(""))
    };
    let (both, warning) = texts(r"x\n\n", "");
    assert_eq!(both, ["x\n", "x\n"]);
    assert!(
        warning.contains("data.lines[0] of items[0] (a), data.lines[0] of items[1]"),
        "{warning}"
    );
    assert_eq!(texts(r"x\n", "later = 1").0, ["x", "x\n"]);
    assert_eq!(texts(r"😀\n", "").0, ["😀\n", "😀"]);
    assert_eq!(texts(r"x \n", ""), ([json!("x \n"), json!("x \n")], String::new()));
}

fn annotated(kind: &str, name: &str, annotations: &str) -> String {
    format!("{{kind = '{kind}', metadata = {{name = '{name}', annotations = {{{annotations}}}}}}}")
}

fn crossplane_s(kind: &str, name: &str, annotation: &str) -> String {
    annotated(kind, name, &format!("'crossplane.io/composition-resource-name' = '{annotation}'"))
}

#[test]
fn the_function_s_annotations_are_used_and_taken_out() {
    let annotations = "'krm.kcl.dev/composition-resource-name' = 'db', 'krm.kcl.dev/ready' = 'True', \
                       'crossplane.io/external-name' = 'mine', unset = None";
    let outcome = run(&annotated("A", "a", annotations));
    let left = json!({"crossplane.io/external-name": "mine", "unset": ""});
    assert_eq!(outcome.desired("db")["metadata"]["annotations"], left);
    assert_eq!(outcome.response()["desired"]["resources"]["db"]["ready"], "READY_TRUE");
    assert_fails(&run(&annotated("A", "a", "'krm.kcl.dev/ready' = 'yes'")), &["(A/a)", "\"yes\""]);
}

#[test]
fn an_annotation_that_is_no_string_disables_them_all() {
    let outcome =
        run(&annotated("A", "a", "'krm.kcl.dev/composition-resource-name' = 'db', n = 1"));
    assert_eq!(
        (names(&outcome), reasons(&outcome)),
        (vec!["a"], vec!["BulkheadAnnotationIgnored"])
    );
}

#[test]
fn crossplane_s_annotation_decides_only_where_a_name_clashes_or_is_missing() {
    let items = [
        crossplane_s("A", "alone", "unused"),
        crossplane_s("B", "twice", "second"),
        annotated("C", "twice", ""),
        crossplane_s("D", "", "fourth"),
    ];
    let outcome = run(&format!("items = [{}]", items.join(", ")));
    assert_eq!(names(&outcome), ["alone", "fourth", "second", "twice"]);
    assert_eq!(reasons(&outcome), [""; 0]);
}

#[test]
fn a_remaining_clash_names_both_and_a_missing_name_gets_a_warning() {
    let clash = run(&format!("items = [{A}, {}]", crossplane_s("B", "", "a")));
    assert_fails(&clash, &["items[0] (A/a) and items[1] (B) are both named \"a\""]);
    let unnamed = run("items = [{kind = 'A'}]");
    assert_eq!((names(&unnamed), reasons(&unnamed)), (vec![""], vec!["BulkheadUnnamedResource"]));
}
