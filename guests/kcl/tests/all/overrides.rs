use super::*;

#[test]
fn overrides_edit_the_program() {
    let schema = "schema A:\n    x: int = 1\n    y?: int\n";
    for (program, change, expected) in [
        ("a = 1", "a=2", json!(2)),
        ("a = 1", "a=my-app", json!("my-app")),
        ("a = 1", "a=two words ${a}", json!("two words ${a}")),
        ("a = [1]", "a+=[2]", json!([1, 2])),
        ("a = {x = 1}", "a:{y = 2}", json!({"x": 1, "y": 2})),
        ("b = 1", "a.x.y=2", json!({"x": {"y": 2}})),
        ("a = {x = 1, y = x}", "a.x=5", json!({"x": 5, "y": 5})),
        ("a = {x = 1, y = 2}", "a.x-", json!({"y": 2})),
        ("a = {b.c = 1, b.d = 2}", "a.b.c=5", json!({"b": {"c": 5, "d": 2}})),
        ("a = {b.c = 1, b.d = 2}", "a.b=5", json!({"b": 5})),
        ("a = {b = {c = 1}}", "a.b.d.e=5", json!({"b": {"c": 1, "d": {"e": 5}}})),
        ("a = {l = [1]}", "a.l+=[2]", json!({"l": [1, 2]})),
        ("a = {'x.y' = 1}", "a[\"x.y\"]=2", json!({"x.y": 2})),
        ("a = {\n    if True:\n        x = 1  # note\n}", "a.x=2", json!({"x": 2})),
        ("a: A {x = 2}", "a.y=3", json!({"x": 2, "y": 3})),
        ("a = A {x = 2}", "a.x-", json!({"x": 1})),
        ("_b = 1\n_b = 2\na = _b", "_b=3", json!(3)),
    ] {
        let source = format!("{schema}{program}\n{}", showing("a"));
        let outcome =
            run_spec(json!({"source": source, "config": {"overrides": [change]}}), json!({}));
        assert_eq!(outcome.failure(), None, "{program} with {change}");
        assert_eq!(shown(&outcome), expected, "{program} with {change}");
    }
}
