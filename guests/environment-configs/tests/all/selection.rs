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

#[test]
fn ties_keep_their_order_with_a_warning_where_go_may_not_keep_it() {
    for (count, warnings) in [(12, &[][..]), (14, &["BulkheadTiedOrder"])] {
        let outcome = sort_by_rank(&Vec::from_iter((0..count).map(|n| json!(n % 2))));
        let evens_then_odds = (0..count).step_by(2).chain((1..count).step_by(2));
        assert_eq!(listed(&outcome), Vec::from_iter(evens_then_odds.map(|n| n.to_string())));
        assert_eq!(reasons(&outcome), warnings);
    }
}

#[test]
fn many_configs_get_no_warning_if_they_are_in_order_or_have_no_ties() {
    for rank in [|n: i32| n / 5, |n: i32| -n] {
        let outcome = sort_by_rank(&Vec::from_iter((0..20).map(|n| json!(rank(n)))));
        assert_eq!(reasons(&outcome), [""; 0]);
    }
}
