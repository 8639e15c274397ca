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
    for source in ["items = []", "items = None", "other = 1\nitems = None"] {
        assert_eq!(names(&run(source)), [""; 0], "{source}");
    }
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
fn empty_annotations_and_kustomize_s_notes_are_taken_out() {
    let outcome = run(&annotated("A", "a", "'config.kubernetes.io/index' = '3'"));
    assert_eq!(outcome.desired("a"), &json!({"kind": "A", "metadata": {"name": "a"}}));
}

#[test]
fn a_merge_key_merges() {
    let outcome = run(&showing("{a = 1, '<<' = [{a = 2, b = 2}, {a = 3, c = 3}], b = 4}"));
    assert_eq!(shown(&outcome), json!({"a": 2, "b": 4, "c": 3}));
}

#[test]
fn a_text_that_ends_an_item_keeps_its_line_end() {
    let item = |name| format!(r"{{metadata.name = '{name}', data.lines = ['x\ny\n']}}");
    let outcome = run(&format!("items = [{}, {}]", item("a"), item("b")));
    for name in ["a", "b"] {
        assert_eq!(outcome.desired(name)["data"]["lines"][0], "x\ny\n");
    }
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
    assert_fails(
        &run(&annotated("A", "a", "'krm.kcl.dev/ready' = 'yes'")),
        &["(A/a)", "a boolean"],
    );
}

#[test]
fn the_annotations_work_beside_one_that_is_no_string_and_ready_takes_a_boolean() {
    let annotations =
        "'krm.kcl.dev/composition-resource-name' = 'db', n = 1, 'krm.kcl.dev/ready' = False";
    for target in ["Default", "Resources"] {
        let spec = json!({"source": annotated("A", "a", annotations), "target": target});
        let outcome = run_spec(spec, json!({}));
        assert_eq!(outcome.desired("db")["metadata"]["annotations"], json!({"n": 1}));
        assert_eq!(outcome.response()["desired"]["resources"]["db"]["ready"], "READY_FALSE");
    }
    let numbered = annotated("A", "a", "'krm.kcl.dev/composition-resource-name' = 1");
    assert_fails(&run(&numbered), &["(A/a)", "use str()"]);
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
fn a_remaining_clash_names_both_and_a_missing_name_is_fatal() {
    let clash = run(&format!("items = [{A}, {}]", crossplane_s("B", "", "a")));
    assert_fails(&clash, &["items[0] (A/a) and items[1] (B) are both named \"a\""]);
    assert_fails(&run("items = [{kind = 'A'}]"), &["items[0] (A) has no name", "metadata.name"]);
    assert_fails(&run(&format!("bucket = {A}")), &["has no name", "a variable named items"]);
}
