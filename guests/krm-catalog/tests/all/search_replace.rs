//! search-replace.

use super::*;

const POD: &str =
    "spec:\n  containers:\n  - image: 'web:1' # pinned\n    args: [a, b]\n  - image: db:1\n";

fn search(data: Value) -> Transformed {
    run("search-replace", arguments(data), &[POD])
}

#[test]
fn a_search_changes_nothing() {
    let done = search(json!({"by-path": "**.image"}));
    assert_eq!(
        done.messages(),
        [r#"Matched field value "'web:1' # pinned""#, r#"Matched field value "db:1""#]
    );
    assert_eq!(fields(&done), ["spec.containers[0].image", "spec.containers[1].image"]);
    assert_eq!(done.yaml(0), POD);
    assert_eq!(search(json!({"put-value": "x"})).messages(), ["no matches"]);
}

#[test]
fn groups_fill_values_and_comments() {
    let data = json!({"by-value-regex": "(db):(.*)", "put-value": "${1}:2", "put-comment": "kpt-set: ${1}:${tag}"});
    assert_eq!(search(data).yaml(0), POD.replace("db:1", "db:2 # kpt-set: db:${tag}"));
    let done = search(json!({"by-value-regex": "db", "put-value": "${1}"}));
    assert_fails(&done, "unable to resolve capture groups");
}

#[test]
fn a_plain_path_makes_its_field() {
    let done = search(json!({"by-path": "spec.limits.cpu", "put-value": "4"}));
    assert_eq!(done.yaml(0), format!("{POD}  limits:\n    cpu: 4\n"));
}

#[test]
fn a_list_takes_a_comment_on_its_key() {
    let done = search(json!({"by-path": "**.args", "put-comment": "kpt-set: ${args}"}));
    assert_eq!(done.yaml(0), POD.replace("[a, b]", "# kpt-set: ${args}\n    - a\n    - b"));
    assert_eq!(done.messages(), [r#"Mutated field value to "[a, b]""#]);
}

#[test]
fn files_are_chosen_by_a_glob() {
    let item =
        |path| json!({"a": "x", "metadata": {"annotations": {"config.kubernetes.io/path": path}}});
    let items = ["s.yaml", "sub/s.yaml", "other.yaml"].map(item);
    let config = arguments(json!({"by-file-path": "**/s.yaml", "by-value": "x", "put-value": "z"}));
    let items = run("search-replace", config, &items).items();
    assert_eq!(Vec::from_iter(items.iter().map(|item| &item["a"])), ["z", "z", "x"]);
}

#[test]
fn bad_arguments_are_refused() {
    assert_fails(&search(json!({"by-name": "x"})), "invalid matcher");
    assert_fails(&search(json!({"by-value": "x", "by-value-regex": "x"})), "only one of");
    assert_fails(&search(json!({"by-value-regex": "("})), "error parsing regexp");
}
