use crate::*;

#[test]
fn it_merges_into_the_environment() {
    let key = "apiextensions.crossplane.io/environment";
    let spec = json!({"context": {"key": key}, "extraResources": [reference("a\"b")]});
    let earlier = json!({"tier": "gold", "a\"b": {"old": true}});
    let outcome = answered(step(spec).context(key, earlier), &named(&["settings"]));
    assert_eq!(outcome.context(key), &json!({"tier": "gold", "a\"b": named(&["settings"])}));
    assert!(outcome.context(KEY).is_null());
}

#[test]
fn an_optional_reference_that_finds_nothing_keeps_what_earlier_steps_found() {
    let sources = [reference("earlier"), reference("new")];
    let spec = json!({"extraResources": sources, "policy": {"resolution": "Optional"}});
    let earlier = json!({"earlier": named(&["a"])});
    assert_eq!(answered(step(spec).context(KEY, earlier.clone()), &[]).context(KEY), &earlier);
}

#[test]
fn an_earlier_value_that_is_no_object_is_neither_replaced_nor_shown() {
    let over =
        |earlier| answered(step_of(&[reference("found")]).context(KEY, earlier), &named(&["a"]));
    let outcome = over(json!("hunter2"));
    assert_fails(&outcome, "is not an object");
    assert!(!outcome.failure().unwrap().contains("hunter2"));
    assert_eq!(found(&over(Value::Null)), ["a"]);
}

#[test]
fn two_sources_with_one_into_fail() {
    for second in [reference("found"), selecting(json!({}))] {
        let outcome = step_of(&[reference("found"), second]).run(run);
        assert_fails(
            &outcome,
            r#"extraResources[1].into: extraResources[0] goes into "found" too"#,
        );
    }
}

#[test]
fn nothing_is_written_until_every_source_has_its_answer() {
    let fixture = step_of(&[reference("a"), reference("b")]);
    let asked = requirements(&fixture.run(run));
    let outcome = fixture.required(asked.keys().next().unwrap(), named(&["settings"])).run(run);
    assert!(outcome.context(KEY).is_null());
    assert_eq!(requirements(&outcome), asked);
}

#[test]
fn it_takes_a_ttl() {
    assert_eq!(step(json!({"ttl": "5m"})).run(run).response()["meta"]["ttl"], "300s");
}
