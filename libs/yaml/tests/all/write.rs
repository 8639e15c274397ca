//! What is written reads back as it was.

use bulkhead_yaml::{MAX_DEPTH, parse, to_string};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

#[test]
fn the_layout_is_that_of_kubernetes_tools() {
    let long = "word ".repeat(30) + "end";
    let value = json!({"b": [{"c": 1.5, "d": []}, null], "a": {}, "e": "one\ntwo\n", "f": long});
    let wanted = format!("a: {{}}\nb:\n- c: 1.5\n  d: []\n- null\ne: |\n  one\n  two\nf: {long}\n");
    assert_eq!(to_string(&value).unwrap(), wanted);
}

#[test]
fn keys_are_in_natural_order() {
    let keys = ["_z", "B", "a", "a-b", "a2", "a10", "aB", "ab"];
    let value: Value = keys.into_iter().map(|key| (key, 0)).collect();
    assert_eq!(to_string(&value).unwrap(), keys.map(|key| format!("{key}: 0\n")).concat());
}

#[test]
fn text_that_looks_like_something_else_is_quoted() {
    for text in
        "on|No|y|010|089|1e3|0x1F|0o7|1_000|1:30|null|~||true|.inf|2024-01-01|<<|=".split('|')
    {
        assert_eq!(to_string(&json!({text: text})).unwrap(), format!("\"{text}\": \"{text}\"\n"));
    }
}

#[test]
fn the_deepest_value_is_written() {
    let value = (0..MAX_DEPTH).fold(json!(1), |inner, _| json!({"a": inner}));
    assert_eq!(parse("f", &to_string(&value).unwrap()).unwrap()[0].value, value);
}

fn text() -> impl Strategy<Value = String> {
    let pieces: Vec<_> = " |\n|\n|\t|\r|a|on|0|1|_|.|e|x|-|+|:|#|'|\"|\\|---|<<|[|{|,|&|*|!|%|?|>|\0|\u{85}|\u{a0}|\u{2028}|\u{feff}|é"
        .split('|')
        .collect();
    prop::collection::vec(prop::sample::select(pieces), 0..6).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        6 => text().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => prop::sample::select(vec![json!(null), json!(true), json!(0.1), json!(1e-9), json!(1e30)]),
    ];
    scalar.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn values_survive_a_round_trip(value in value()) {
        let value = json!({"a": value});
        let written = to_string(&value).unwrap();
        let read = parse("f", &written).map(|mut documents| documents.remove(0).value);
        prop_assert_eq!(read.map_err(|error| error.to_string()), Ok(value), "{}", written);
    }
}
