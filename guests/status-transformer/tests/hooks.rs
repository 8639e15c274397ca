//! The guest as a whole, on a stand-in for the host.

use bulkhead_sdk::testing::Fixture;
use bulkhead_sdk::{Value, json};
use bulkhead_status_transformer::{check, prepare, run};

const EXTRA: &str = "apiextensions.crossplane.io/extra-resources";
const SUCCESS: &str = "StatusTransformationSuccess TRUE Available";

fn having(conditions: Value) -> Value {
    json!({"status": {"conditions": conditions}})
}

fn failing(error: &str) -> Value {
    having(json!([{"type": "Synced", "status": "False", "message": format!("failed: {error}")}]))
}

fn on_db(conditions: Value) -> Value {
    json!({"resources": [{"name": "db"}], "conditions": conditions})
}

fn capturing() -> Value {
    on_db(json!([{"type": "Synced", "message": "failed: (?P<Error>.+)"}]))
}

fn hook(matcher: Value, message: &str) -> Value {
    let condition = json!({"type": "App", "status": "False", "reason": "R", "message": message});
    json!({"matchers": [matcher], "setConditions": [{"condition": condition}]})
}

fn answer(fixture: Fixture, input: Value) -> Value {
    let outcome = fixture.input(input).prepare(prepare).run(run);
    assert_eq!(outcome.failure(), None);
    outcome.response().clone()
}

/// Each condition of a response, as one line.
fn lines(response: &Value) -> Vec<String> {
    let line = |condition: &Value| {
        let fields = ["type", "status", "reason", "message"].map(|key| condition[key].as_str());
        Vec::from_iter(fields.into_iter().flatten()).join(" ").replace("STATUS_CONDITION_", "")
    };
    response["conditions"].as_array().unwrap().iter().map(line).collect()
}

fn conditions(fixture: Fixture, hooks: Value) -> Vec<String> {
    lines(&answer(fixture, json!({"statusConditionHooks": hooks})))
}

fn fires(resource: Value, wanted: Value) -> bool {
    let hooks = json!([hook(on_db(json!([wanted])), "m")]);
    conditions(Fixture::new().observed("db", resource), hooks) == ["App FALSE R m", SUCCESS]
}

#[test]
fn the_first_resource_by_name_gives_the_message() {
    for match_type in [
        "AnyResourceMatchesAnyCondition",
        "AnyResourceMatchesAllConditions",
        "AllResourcesMatchAnyCondition",
        "AllResourcesMatchAllConditions",
    ] {
        let mut matcher = capturing();
        matcher["type"] = match_type.into();
        matcher["resources"] = json!([{"name": "db-3"}, {"name": "db-[12]"}]);
        let fixture = ["2", "1", "3"].iter().fold(Fixture::new(), |fixture, number| {
            fixture.observed(&format!("db-{number}"), failing(number))
        });
        let set = conditions(fixture, json!([hook(matcher, "{{ .Error }}")]));
        assert_eq!(set, ["App FALSE R 1", SUCCESS], "{match_type}");
    }
}

#[test]
fn each_match_type_counts_resources_and_conditions() {
    let a = json!({"type": "A", "status": "True"});
    let b = json!({"type": "B", "status": "True"});
    let both = json!([a, b]);
    let states =
        [[&both, &both], [&json!([b]), &both], [&json!([]), &both], [&json!([]), &json!([b])]];
    for (match_type, expected) in [
        ("AnyResourceMatchesAnyCondition", [true, true, true, true]),
        ("AnyResourceMatchesAllConditions", [true, true, true, false]),
        ("AllResourcesMatchAnyCondition", [true, true, false, false]),
        ("AllResourcesMatchAllConditions", [true, false, false, false]),
    ] {
        let mut matcher = on_db(both.clone());
        matcher["type"] = match_type.into();
        let fired = states.map(|[first, second]| {
            let fixture = Fixture::new().observed("db-1", having(first.clone()));
            let fixture = fixture.observed("db-2", having(second.clone()));
            conditions(fixture, json!([hook(matcher.clone(), "")])).len() == 2
        });
        assert_eq!(fired, expected, "{match_type}");
    }
}

#[test]
fn a_resource_with_no_status_counts_as_unknown() {
    for resource in [json!({}), json!({"status": null}), having(Value::Null), having(json!([]))] {
        assert!(fires(resource.clone(), json!({"type": "Ready", "status": "Unknown"})));
        assert!(!fires(resource, json!({"type": "Ready", "status": "False"})));
    }
}

#[test]
fn a_malformed_condition_hides_no_other() {
    let ready = json!({"type": "Ready", "status": "True"});
    for odd in [
        json!({"type": "Other", "status": true}),
        json!({"type": "Other", "lastTransitionTime": "yesterday"}),
        json!({"type": 1}),
        json!("Ready"),
    ] {
        assert!(fires(having(json!([odd, ready])), ready.clone()));
        assert!(fires(having(json!([ready, odd])), ready.clone()));
    }
}

#[test]
fn a_template_is_rendered_even_when_nothing_was_captured() {
    let text = r#"{{ printf "%d" 3 }} tries"#;
    let mut hook = hook(on_db(json!([{"type": "Synced"}])), text);
    hook["createEvents"] = json!([{"event": {"reason": "Seen", "message": text}}]);
    let fixture = Fixture::new().observed("db", failing("x"));
    let response = answer(fixture, json!({"statusConditionHooks": [hook]}));
    assert_eq!(lines(&response), ["App FALSE R 3 tries", SUCCESS]);
    assert_eq!(response["results"][0]["message"], "3 tries");
}

#[test]
fn a_template_has_gos_functions_and_not_sprigs() {
    let set = |text| {
        let fixture = Fixture::new().observed("db", failing("a \"quota\""));
        conditions(fixture, json!([hook(capturing(), text)])).remove(0)
    };
    assert_eq!(set("{{ slice .Error 2 }} {{ slice .Error 0 1 }}"), "App FALSE R \"quota\" a");
    for text in ["{{ upper .Error }}", "{{ slice .Error 99 }}", "{{ slice .Error 0 1 2 }}"] {
        let failure = set(text);
        assert!(
            failure.contains("SetConditionFailure input.statusConditionHooks[0]."),
            "{failure}"
        );
        assert!(!failure.contains("quota"), "{failure}");
    }
}

#[test]
fn the_first_condition_of_a_type_wins_unless_a_later_one_is_forced() {
    let mut hooks = json!(["1", "2", "3"].map(|message| hook(capturing(), message)));
    hooks[2]["setConditions"][0]["force"] = true.into();
    let set = conditions(Fixture::new().observed("db", failing("x")), hooks);
    assert_eq!(set, ["App FALSE R 1", "App FALSE R 3", SUCCESS]);
}

#[test]
fn the_xr_and_extra_resources_count_only_when_asked_for() {
    let mut object = failing("extra");
    object["apiVersion"] = "apps/v1".into();
    object["kind"] = "Deployment".into();
    object["metadata"] = json!({"name": "web", "namespace": "shop"});
    let fixture = Fixture::new().composite(failing("xr")).context(EXTRA, json!({"all": [object]}));
    let first = |flag: &str, is_set: bool| {
        let mut matcher = capturing();
        matcher["resources"][0]["name"] = "^extra-resource.all.apps.Deployment.shop.web$".into();
        matcher[flag] = is_set.into();
        conditions(fixture.clone(), json!([hook(matcher, "{{ .Error }}")])).remove(0)
    };
    assert_eq!(first("includeExtraResources", true), "App FALSE R extra");
    assert_eq!(first("includeCompositeAsResource", true), "App FALSE R xr");
    assert_eq!(first("includeExtraResources", false), SUCCESS);
}

#[test]
fn a_malformed_context_is_reported_without_its_value() {
    let mut matcher = capturing();
    matcher["includeExtraResources"] = true.into();
    for value in [json!("hunter2"), json!({"a": "hunter2"}), json!({"a": ["hunter2"]})] {
        let hooks = json!([hook(matcher.clone(), "")]);
        let [failure] = &conditions(Fixture::new().context(EXTRA, value), hooks)[..] else {
            panic!("one condition is expected");
        };
        assert!(
            failure.contains("FALSE InputFailure") && !failure.contains("hunter2"),
            "{failure}"
        );
    }
}

#[test]
fn a_bad_pattern_stops_only_its_own_hook() {
    let broken = json!({"resources": [{"name": "("}]});
    let hooks = json!([hook(broken, "1"), hook(capturing(), "2")]);
    let set = conditions(Fixture::new().observed("db", failing("x")), hooks);
    let place = "input.statusConditionHooks[0].matchers[0].resources[0].name";
    assert!(set[0].starts_with(&format!("StatusTransformationSuccess FALSE MatchFailure {place}")));
    assert_eq!(set[1..], ["App FALSE R 2"]);
}

#[test]
fn an_input_that_does_not_fit_is_reported_in_a_condition_and_changes_nothing() {
    let hooks = |hook| json!({"statusConditionHooks": [hook]});
    let matching = |matcher| hooks(json!({"matchers": [matcher]}));
    for (input, place) in [
        (json!({"hooks": []}), "input.hooks: unknown field"),
        (json!({"example": "Hello world"}), "input.example: unknown field"),
        (matching(json!({"resourceKey": "db"})), ".matchers[0].resourceKey: unknown field"),
        (matching(json!({"condition": {}})), ".matchers[0].condition: unknown field"),
        (matching(on_db(json!([{"status": false}]))), ".conditions[0].status: invalid type"),
        (hooks(json!({"setConditions": {"...": null}})), ".setConditions: invalid type"),
    ] {
        let fixture = Fixture::new().desired("db", json!({"kind": "Db"})).context("a", json!(1));
        assert!(fixture.clone().input(input.clone()).check(check).errors[0].contains(place));
        let response = answer(fixture, input);
        let [failure] = &lines(&response)[..] else { panic!("{response}") };
        assert!(failure.starts_with("StatusTransformationSuccess FALSE InputFailure"), "{failure}");
        assert!(failure.contains(place), "{failure}");
        assert_eq!(response["desired"]["resources"]["db"]["resource"]["kind"], "Db");
        assert_eq!(response["context"]["a"], 1);
    }
}

#[test]
fn check_warns_of_each_mistake() {
    let mut odd = hook(on_db(json!([{"type": "A", "status": "true", "message": "("}])), "{{");
    odd["matchers"][0]["type"] = "MatchAny".into();
    odd["createEvents"] = json!([{"target": "Claim", "event": {"type": "Fatal"}}]);
    let hooks = json!([odd, {}, hook(json!({}), ""), hook(capturing(), "{{ .Error }}")]);
    let found = Fixture::new().input(json!({"statusConditionHooks": hooks})).check(check);
    let places = [
        "[0].createEvents[0].event.type",
        "[0].createEvents[0].target",
        "[0].matchers[0].conditions[0].message",
        "[0].matchers[0].conditions[0].status",
        "[0].matchers[0].type",
        "[0].setConditions[0].condition.message",
        "[1]: a hook with no matchers",
        "[2].matchers[0]: this never matches",
    ];
    let places = places.map(|place| format!("input.statusConditionHooks{place}"));
    found.assert_finds(&[], &places.each_ref().map(String::as_str));
    assert_eq!(found.makes, Some(vec![]));
}
