//! Whole reconciles, under a model of Crossplane's requirements loop.

use serde_json::Map;

use crate::*;

const MAX_CALLS: usize = 6;

fn cluster() -> Vec<Value> {
    let labelled = |name: &str, labels: Value, data: Value| json!({"metadata": {"name": name, "labels": labels}, "data": data});
    vec![
        labelled("cluster", json!({}), json!({"region": "north", "size": 3})),
        labelled("north", json!({"region": "north"}), json!({"cidr": "10.1", "stage": "dev"})),
        labelled("south", json!({"region": "south"}), json!({"cidr": "10.2", "region": "north"})),
        labelled("dev", json!({"stage": "dev"}), json!({"debug": true})),
        labelled("prod", json!({"stage": "prod"}), json!({"replicas": 3})),
    ]
}

fn fetch(selector: &Value) -> Value {
    let fits = |config: &Value| match selector["matchLabels"]["labels"].as_object() {
        Some(labels) => {
            labels.iter().all(|(key, value)| config["metadata"]["labels"][key] == *value)
        }
        None => config["metadata"]["name"] == selector["matchName"],
    };
    let items = cluster().into_iter().filter(fits).map(|config| json!({"resource": config}));
    json!({"items": Value::from_iter(items)})
}

fn request(stage: &str, sources: Value) -> Value {
    json!({
        "input": {"spec": {"environmentConfigs": sources, "listEnvironments": true}},
        "observed": {"composite": {"resource": {"spec": {"stage": stage}}}},
    })
}

/// Opens with answers to the last reconcile's requirements, which stay in each later call.
fn reconcile(mut request: Value, last: Option<&Outcome>) -> Outcome {
    let seeded = last.map(requirements).unwrap_or_default();
    let mut asked = Map::new();
    for _ in 0..MAX_CALLS {
        let answers = seeded.iter().chain(&asked).map(|(name, selector)| (name, fetch(selector)));
        request["requiredResources"] = answers.collect();
        let outcome = Fixture::from_request(request.clone()).prepare(prepare).run(run);
        if outcome.failure().is_some() || requirements(&outcome) == asked {
            return outcome;
        }
        asked = requirements(&outcome);
        if let Some(context) = outcome.response().get("context") {
            request["context"] = context.clone();
        }
    }
    panic!("the requirements never settled");
}

fn by_environment(key: &str, policy: &str) -> Value {
    let matcher = json!({
        "key": key,
        "type": "FromEnvironmentFieldPath",
        "valueFromFieldPath": key,
        "fromFieldPathPolicy": policy,
    });
    json!({"type": "Selector", "selector": {"matchLabels": [matcher]}})
}

#[test]
fn a_move_to_another_stage_leaves_nothing_of_the_last() {
    let sources = json!([by_stage(json!({}))]);
    let dev = reconcile(request("dev", sources.clone()), None);
    let prod = reconcile(request("prod", sources), Some(&dev));
    assert_eq!(prod.context(ENVIRONMENT)["replicas"], 3);
    assert!(prod.context(ENVIRONMENT)["debug"].is_null());
}

#[test]
fn an_answer_to_an_edited_source_causes_no_error() {
    let nothing_found =
        reconcile(request("test", json!([by_stage(json!({"mode": "Multiple"}))])), None);
    let edited = reconcile(request("test", json!([reference("cluster")])), Some(&nothing_found));
    assert_eq!(listed(&edited), ["cluster"]);
}

#[test]
fn a_source_that_is_now_skipped_ignores_its_last_answer() {
    let sources = json!([reference("dev"), by_environment("region", "Optional")]);
    let mut in_the_north = request("dev", sources.clone());
    in_the_north["context"] = json!({ENVIRONMENT: {"region": "north"}});
    let last = reconcile(in_the_north, None);
    assert_eq!(listed(&last), ["dev", "north"]);
    assert_eq!(listed(&reconcile(request("dev", sources), Some(&last))), ["dev"]);
}

#[test]
fn a_label_comes_from_the_defaults_and_not_from_the_config_that_it_selects() {
    let mut request = request("dev", json!([by_environment("region", "Required")]));
    request["input"]["spec"]["defaultData"] = json!({"region": "south"});
    assert_eq!(listed(&reconcile(request, None)), ["south"]);
}

#[test]
fn a_label_comes_from_the_configs_listed_before_it() {
    for policy in ["Required", "Optional"] {
        let sources = [
            reference("cluster"),
            by_environment("region", policy),
            by_environment("stage", policy),
        ];
        let mut request = request("prod", json!(sources));
        request["context"] = json!({ENVIRONMENT: {"region": "south", "stage": "prod"}});
        let outcome = reconcile(request, None);
        assert_eq!(listed(&outcome), ["cluster", "north", "dev"]);
        assert!(outcome.context(ENVIRONMENT)["replicas"].is_null());
    }
}

#[test]
fn selectors_that_read_the_same_config_share_a_call() {
    let mut sources = vec![reference("cluster")];
    sources.extend(vec![by_environment("region", "Required"); MAX_CALLS]);
    assert_eq!(listed(&reconcile(request("dev", json!(sources)), None)).len(), 1 + MAX_CALLS);
}

#[test]
fn a_label_that_the_environment_lacks_or_that_is_no_text_fails() {
    for (source, problem) in [
        (by_environment("zone", "Required"), "the environment has no zone"),
        (by_environment("size", "Optional"), "the environment's size is not a string"),
    ] {
        assert_fails(
            &reconcile(request("dev", json!([reference("cluster"), source])), None),
            problem,
        );
    }
}
