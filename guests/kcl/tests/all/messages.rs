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
    let (published, outcome) = details(r"{user = 'Ym\n9i', later = Undefined}");
    assert_eq!((published, reasons(&outcome)), (json!({"old": "MQ==", "user": "Ym9i"}), vec![]));
}

#[test]
fn a_detail_that_is_not_base64_is_cut_with_a_warning_that_keeps_it_secret() {
    let (published, outcome) = details("{a = 'hunter2', b = 'MQ==MQ=='}");
    assert_eq!(published, json!({"old": "MQ==", "a": "hunt", "b": "MQ=="}));
    assert_eq!(reasons(&outcome), ["BulkheadConnectionDetailCorrupted"]);
    assert!(outcome.warnings()[0].contains("a, b") && !outcome.warnings()[0].contains("hunt"));
}

#[test]
fn a_detail_that_is_no_string_drops_them_all_with_a_warning() {
    let (published, outcome) = details("{user = 'Ym9i', port = 5432}");
    assert_eq!(published, json!({"old": "MQ=="}));
    assert!(outcome.warnings()[0].contains("port (int)"));
}

#[test]
fn the_last_context_of_a_key_is_merged_into_the_request_s() {
    let outcome =
        send(&[("Context", "data = {env.lost = 1, own = 1}"), ("Context", "data.env.db.size = 0")]);
    assert_eq!(
        outcome.response()["context"],
        json!({"env": {"db": {"size": 0, "tier": "s"}}, "own": 1})
    );
}

#[test]
fn each_channel_spells_a_selector_in_its_own_way() {
    let fields =
        "requirements.a = {apiVersion = 'v1', kind = 'A', name = 'n', matchNamespace = 'ns'}";
    let outcome = send(&[("ExtraResources", fields), ("RequiredResources", fields)]);
    let asked = &outcome.response()["requirements"];
    assert_eq!(asked["resources"]["a"], json!({"apiVersion": "v1", "kind": "A", "matchName": "n"}));
    assert_eq!(asked["extraResources"]["a"]["namespace"], "ns");
    assert!(outcome.warnings()[0].contains("a.name, a.matchNamespace"));
    assert_fails(&send(&[("ExtraResources", fields); 2]), &["items[1]", "named \"a\""]);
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
fn later_events_are_laid_over_earlier_ones_with_a_warning() {
    let outcome = send(&[
        ("Events", "events = [{event = {type = 'Warning', reason = 'A', message = 'kept'}}, {}]"),
        ("Events", "events = [{event = {reason = 'B', message = None}}]"),
    ]);
    assert_eq!(reasons(&outcome), ["BulkheadItemOverwritten", "B"]);
    assert_eq!(outcome.warnings()[1], "kept");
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
        ("Events", "events = [{event.type = 'Error'}]", "use Normal or Warning"),
        ("RequiredResources", "requirements.a.name = 1", "requirements.a.name"),
    ] {
        assert_fails(&send(&[(kind, fields)]), &[words]);
    }
}
