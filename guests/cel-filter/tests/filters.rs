//! The guest as a whole, on a stand-in for the host.

use bulkhead_cel_filter::{prepare, run};
use bulkhead_sdk::testing::{Fixture, Outcome};
use bulkhead_sdk::{Value, json};

const ALL: [&str; 4] = ["db", "db-replica", "old-queue", "queue"];

fn answer(input: Value) -> Outcome {
    let fixture = Fixture::new().composite(json!({"spec": {"replicas": 1}})).input(input);
    let fixture = ALL.iter().fold(fixture, |fixture, name| fixture.desired(name, json!({})));
    fixture.prepare(prepare).run(run)
}

fn input(filters: &[(&str, &str)]) -> Value {
    let filters = filters.iter().map(|(name, it)| json!({"name": name, "expression": it}));
    json!({"filters": Value::from_iter(filters)})
}

fn kept(filters: &[(&str, &str)]) -> Vec<&'static str> {
    let outcome = answer(input(filters));
    ALL.into_iter().filter(|name| !outcome.desired(name).is_null()).collect()
}

#[test]
fn any_false_filter_drops_what_it_names() {
    let many = "observed.composite.resource.spec.replicas > 1";
    assert_eq!(kept(&[("db-replica", many), (".*", "true")]), ["db", "old-queue", "queue"]);
    assert_eq!(kept(&[]), ALL);
}

#[test]
fn a_name_is_a_pattern_that_is_anchored_as_a_whole() {
    let dropping = |name| kept(&[(name, "false")]);
    assert_eq!(dropping("db"), ALL[1..]);
    assert_eq!(dropping("d.*"), ALL[2..]);
    assert_eq!(dropping("(db|queue)"), ALL[1..3]);
    assert_eq!(dropping("db|queue"), ALL[1..3]);
    assert_eq!(dropping(""), ALL);
}

#[test]
fn expressions_see_what_earlier_filters_drop() {
    assert_eq!(kept(&[("db", "false"), ("queue", "'db' in desired.resources")]), ALL[1..]);
}

#[test]
fn a_failure_names_its_place_and_drops_nothing() {
    for (input, start) in [
        (
            input(&[("db", "false"), ("none", "context.a == 1")]),
            "input.filters[1].expression: no such",
        ),
        (input(&[("db", "1 +")]), "input.filters[0].expression: expected a value"),
        (input(&[("(", "true")]), "input.filters[0].name: invalid regular expression"),
        (input(&[("a)|(b", "true")]), "input.filters[0].name: invalid regular expression"),
        (json!({"ttl": "soon"}), r#"input.ttl: "soon" is not a duration"#),
        (json!({"filters": [{"name": "db"}]}), "input.filters[0].expression: expected a value"),
        (json!({"filter": []}), r#"input.filter: unknown field "filter"; did you mean "filters"?"#),
    ] {
        let outcome = answer(input);
        assert!(outcome.failure().unwrap().starts_with(start), "{outcome:?}");
        assert!(outcome.response()["desired"]["resources"]["db"].is_object());
    }
}

#[test]
fn the_input_may_set_the_ttl() {
    assert_eq!(answer(json!({"ttl": "1m30s"})).response()["meta"]["ttl"], "90s");
}
