use bulkhead_sdk::json;
use bulkhead_sdk::testing::Transformed;

use crate::{LOCAL, arguments, assert_fails, run};

fn evaluate(expression: &str) -> Transformed {
    let items = [LOCAL, "kind: Deployment\nspec: {replicas: 3, paused: false}\n"];
    run("builtins/when", arguments(json!({"expression": expression})), &items)
}

#[test]
fn a_condition_reads_the_resources_as_yaml_types_them() {
    for (expression, answer) in [
        ("resources.exists(r, r.kind == 'Deployment' && r.spec.replicas + 1 == 4)", "true"),
        ("resources.all(r, has(r.metadata))", "false"),
        ("size(resources) == 2 && !resources[1].spec.paused", "true"),
    ] {
        assert_eq!(evaluate(expression).findings()[0].message, answer, "{expression}");
    }
}

#[test]
fn a_faulty_condition_fails_with_its_place() {
    assert_fails(&evaluate("true && resource"), "line 1, column 9");
    assert_fails(&evaluate("resources[0].spec.paused == true"), "spec");
    assert_fails(&evaluate("size(resources)"), "bool");
}
