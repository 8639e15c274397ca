use crate::*;

fn select(source: Value, resolution: &str, found: &[Value]) -> Outcome {
    let policy = json!({"resolution": resolution});
    let spec = json!({"environmentConfigs": [source], "policy": policy, "listEnvironments": true});
    step(spec, &[found]).run(run)
}

fn sort_by_rank(ranks: &[Value]) -> Outcome {
    let named = |(n, rank): (usize, _)| config(&n.to_string(), json!({"rank": rank}));
    let found: Vec<Value> = ranks.iter().enumerate().map(named).collect();
    select(
        by_stage(json!({"mode": "Multiple", "sortByFieldPath": "data.rank"})),
        "Required",
        &found,
    )
}

#[test]
fn finding_nothing_fails_unless_resolution_is_optional() {
    let at_least_two = by_stage(json!({"mode": "Multiple", "minMatch": 2}));
    for source in [reference("a"), by_stage(json!({})), at_least_two] {
        assert_fails(&select(source.clone(), "Required", &[]), "policy.resolution: Optional");
        let outcome = select(source, "Optional", &[]);
        assert!(listed(&outcome).is_empty());
        assert_eq!(outcome.context(ENVIRONMENT)["kind"], "Environment");
    }
}

#[test]
fn optional_does_not_excuse_a_wrong_count() {
    let found = configs(&["a", "b"]);
    assert_fails(&select(reference("a"), "Optional", &found), "2 EnvironmentConfigs are named");
    assert_fails(&select(by_stage(json!({})), "Optional", &found), "among them a, b;");
    let source = by_stage(json!({"mode": "Multiple", "minMatch": 3}));
    assert_fails(&select(source, "Optional", &found), "minMatch asks for 3");
}

#[test]
fn an_unknown_mode_fails_once_it_is_used() {
    let source = by_stage(json!({"mode": "All"}));
    assert_eq!(step(json!({"environmentConfigs": [source]}), &[]).run(run).failure(), None);
    assert_fails(&select(source, "Optional", &[]), "selector.mode: unknown value");
}

#[test]
fn multiple_sorts_by_name_and_then_cuts() {
    let source = by_stage(json!({"mode": "Multiple", "minMatch": 3, "maxMatch": 2}));
    assert_eq!(listed(&select(source, "Required", &configs(&["c", "a", "b"]))), ["a", "b"]);
}

#[test]
fn a_missing_sort_key_is_zero_or_empty() {
    assert_eq!(
        listed(&sort_by_rank(&[json!(10), json!(null), json!(9), json!(-0.5)])),
        ["3", "1", "2", "0"]
    );
    assert_eq!(listed(&sort_by_rank(&[json!("9"), json!("10"), json!(null)])), ["2", "1", "0"]);
}

#[test]
fn keys_that_cannot_be_compared_fail_if_there_are_two() {
    assert_fails(&sort_by_rank(&[json!(1), json!("1")]), "cannot sort by data.rank");
    assert_fails(&sort_by_rank(&[json!(true), json!(null)]), "cannot sort by data.rank");
    assert_eq!(listed(&sort_by_rank(&[json!(true)])), ["0"]);
}

/// The expected orders are what Go's `sort.Slice` gives.
#[test]
fn ties_fall_as_in_go() {
    for (count, expected) in [
        (13, "3 0 7 1 8 5 4 6 10 12 2 9 11"),
        (
            60,
            "30 14 59 48 0 45 44 29 33 3 18 15 7 46 1 53 16 52 50 5 20 8 22 23 38 37 35 31 34 \
             49 19 4 36 21 12 58 57 25 55 6 40 51 42 43 27 10 13 28 47 39 9 41 17 11 54 24 56 \
             2 26 32",
        ),
    ] {
        let ranks: Vec<Value> = (0..count).map(|n| json!((n * n + n / 3) % 5)).collect();
        assert_eq!(listed(&sort_by_rank(&ranks)).join(" "), expected);
    }
}
