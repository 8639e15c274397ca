use super::*;

fn send(messages: &[(&str, &str)]) -> Outcome {
    let item = |(kind, fields): &_| {
        format!("{{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = '{kind}', {fields}}}")
    };
    let source = format!("items = [{}]", messages.iter().map(item).collect::<Vec<_>>().join(", "));
    let earlier = json!({
        "desired": {"composite": {"connectionDetails": {"old": "MQ=="}}},
        "context": {"env": {"db": {"size": 1, "tier": "s"}}},
    });
    run_spec(json!({"source": source}), earlier)
}

fn details(data: &str) -> (Value, Outcome) {
    let outcome = send(&[("CompositeConnectionDetails", &format!("data = {data}"))]);
    (outcome.response()["desired"]["composite"]["connectionDetails"].clone(), outcome)
}

#[test]
fn connection_details_join_the_earlier_ones() {
    let (published, outcome) = details(r"{user = 'Ym\n9i', later = Undefined, unknown = None}");
    assert_eq!((published, reasons(&outcome)), (json!({"old": "MQ==", "user": "Ym9i"}), vec![]));
}

#[test]
fn a_detail_that_is_not_base64_text_is_fatal_and_stays_secret() {
    for value in ["'hunter2'", "'MQ==MQ=='", "5432", "['hunter2']"] {
        let (_, outcome) = details(&format!("{{user = 'Ym9i', password = {value}}}"));
        assert_fails(&outcome, &["\"password\"", "base64.encode"]);
        assert!(!outcome.failure().unwrap().contains(value.trim_matches(['[', ']', '\''])));
    }
}

#[test]
fn contexts_add_up_and_merge_into_the_request_s() {
    let outcome = send(&[
        ("Context", "data = {env.first = 1, own = 1}"),
        ("Context", "data = None"),
        ("Context", "data.env.db.size = 0"),
    ]);
    assert_eq!(
        outcome.response()["context"],
        json!({"env": {"db": {"size": 0, "tier": "s"}, "first": 1}, "own": 1})
    );
}

#[test]
fn each_channel_takes_both_spellings_of_a_selector() {
    let fields = "requirements = {\
        a = {apiVersion = 'v1', kind = 'A', name = 'n', matchNamespace = 'ns'}, \
        b = {apiVersion = 'v1', kind = 'A', matchName = 'n', namespace = 'ns'}, \
        c = {apiVersion = 'v1', kind = 'A', matchLabels.x = 'y', namespace = 'ns'}}";
    let outcome = send(&[("ExtraResources", fields), ("RequiredResources", fields)]);
    let named = json!({"apiVersion": "v1", "kind": "A", "matchName": "n", "namespace": "ns"});
    for channel in ["resources", "extraResources"] {
        let asked = &outcome.response()["requirements"][channel];
        assert_eq!([&asked["a"], &asked["b"]], [&named; 2]);
        assert_eq!(asked["c"]["namespace"], "ns");
        assert_eq!(asked["c"]["matchLabels"]["labels"], json!({"x": "y"}));
    }
    assert_fails(&send(&[("ExtraResources", fields); 2]), &["items[1]", "named \"a\""]);
}

#[test]
fn a_selector_that_would_be_wider_than_written_is_fatal() {
    for (fields, words) in [
        ("matchLabel.x = 'y'", "did you mean \"matchLabels\""),
        ("matchLabels.x = 1", "a.matchLabels[x] has the type int"),
        ("matchLabels.x = None", "a.matchLabels[x] has no value"),
        ("matchLabels = {x = Undefined, y = 'z'}", "a.matchLabels[x] has no value"),
        ("matchLabels = Undefined", "a.matchLabels has no value"),
        ("name = Undefined", "a.name has no value"),
        ("matchName = ''", "a.matchName has no value"),
        ("matchLabels.x = 'y', namespace = None", "a.namespace has no value"),
        ("name = 'n', matchLabels.x = 'y'", "beside a name"),
        ("namespace = 'a', matchNamespace = 'b'", "differ"),
    ] {
        let fields = format!("requirements.a = {{kind = 'A', {fields}}}");
        assert_fails(&send(&[("RequiredResources", &fields)]), &[words]);
    }
}

#[test]
fn an_optional_attribute_that_is_not_set_is_no_part_of_a_selector() {
    let outcome = run("schema Wanted:\n    kind: str\n    name?: str\n    namespace?: str\n\
        items = [{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'RequiredResources', \
        requirements.a = Wanted {kind = 'A'}}]");
    assert_eq!(outcome.response()["requirements"]["resources"]["a"]["kind"], "A");
}

#[test]
fn the_first_condition_of_a_type_wins_unless_another_is_forced() {
    let list = "conditions = [{condition = {type = 'A', status = 'True', reason = r}, force = r == 'z'} for r in ['x', 'y', 'z']]";
    let outcome = send(&[("Conditions", list)]);
    let set = outcome.response()["conditions"].as_array().unwrap();
    assert_eq!(set.iter().map(|condition| &condition["reason"]).collect::<Vec<_>>(), ["x", "z"]);
    assert_eq!(set[0]["status"], "STATUS_CONDITION_TRUE");
}

#[test]
fn events_and_conditions_add_up() {
    let outcome = send(&[
        ("Events", "events = [{event = {type = 'Warning', reason = 'A', message = 'first'}}]"),
        ("Conditions", "conditions = [{condition = {type = 'A', message = 'own'}}]"),
        ("Events", "events = [{event = {reason = 'B', message = None}}, None]"),
        ("Conditions", "conditions = [{condition.type = 'B'}]"),
    ]);
    assert_eq!(reasons(&outcome), ["A", "B"]);
    assert_eq!(outcome.warnings(), ["first"]);
    let set = outcome.response()["conditions"].as_array().unwrap();
    assert_eq!(set.iter().map(|condition| &condition["type"]).collect::<Vec<_>>(), ["A", "B"]);
    assert_eq!(set[1]["message"], Value::Null);
}

#[test]
fn a_malformed_message_is_fatal() {
    for (kind, fields, words) in [
        ("Contxt", "data = {}", "did you mean \"Context\""),
        ("Context", "other = 1", "needs the field data"),
        ("Conditions", "conditions = [{condition.type = 'Ready'}]", "\"Ready\" itself"),
        (
            "Conditions",
            "conditions = [{condition.status = True}]",
            "conditions[0].condition.status",
        ),
        ("Events", "events = [{event.type = 'Error'}]", "Normal, Warning"),
        ("Events", "events = [{target = 'composite'}]", "did you mean \"Composite\""),
        ("Conditions", "conditions = [{target = 'Claim'}]", "unknown target"),
        ("RequiredResources", "requirements.a.name = 1", "requirements.a.name"),
    ] {
        assert_fails(&send(&[(kind, fields)]), &[words]);
    }
}
