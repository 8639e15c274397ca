use bulkhead_proto::Document;
use bulkhead_proto::v1::{
    Requirements, Resource, ResourceSelector, Resources, RunFunctionRequest, State,
};
use serde_json::{Value, json};

use crate::grant;

const ALLOWED: &str = "
  - {apiGroups: ['', '*.aws.test'], kinds: [ConfigMap, Bucket], namespaces: [$tenant, shared]}
  - {apiGroups: [env.test], kinds: ['*']}";

/// `APIVERSION KIND [NAMESPACE]`.
pub fn object(text: &str) -> Value {
    let parts: Vec<_> = text.split(' ').collect();
    json!({"apiVersion": parts[0], "kind": parts[1], "metadata": {"namespace": parts.get(2)}})
}

pub fn resource(body: &Value) -> Resource {
    let resource = Some(Document::encode(body).unwrap().to_struct().unwrap());
    Resource { resource, ..Resource::default() }
}

fn state(text: &str) -> State {
    State { resources: [("it".into(), resource(&object(text)))].into(), ..State::default() }
}

fn request(xr: &str) -> RunFunctionRequest {
    let observed = State { composite: Some(resource(&object(xr))), ..State::default() };
    RunFunctionRequest { observed: Some(observed), ..RunFunctionRequest::default() }
}

fn may_compose(request: &RunFunctionRequest, desired: &State) -> bool {
    grant(&format!("compose: {ALLOWED}")).check_composed(request, desired, None).is_ok()
}

const CASES: [(&str, bool); 10] = [
    ("v1 ConfigMap team-a", true),
    ("v1 ConfigMap shared", true),
    ("s3.aws.test/v1 Bucket team-a", true),
    ("env.test/v1 Environment", true),
    ("v1 ConfigMap team-b", false),
    ("v1 ConfigMap", false),
    ("v1 Secret team-a", false),
    ("v1 configmap team-a", false),
    ("other.test/v1 ConfigMap team-a", false),
    ("env.test Environment", false),
];

#[test]
fn a_selector_is_checked_in_both_channels_and_so_is_its_answer() {
    let grant = grant(&format!("require: {ALLOWED}"));
    for ((text, allowed), is_extra) in
        CASES.into_iter().flat_map(|case| [(case, false), (case, true)])
    {
        let parts: Vec<_> = text.split(' ').map(str::to_owned).collect();
        let selector = ResourceSelector {
            api_version: parts[0].clone(),
            kind: parts[1].clone(),
            namespace: parts.get(2).cloned(),
            r#match: None,
        };
        let mut asked = Requirements::default();
        let mut answered = RunFunctionRequest::default();
        let (selectors, answers) = if is_extra {
            (&mut asked.extra_resources, &mut answered.extra_resources)
        } else {
            (&mut asked.resources, &mut answered.required_resources)
        };
        selectors.insert("it".into(), selector);
        answers.insert("it".into(), Resources { items: vec![resource(&object(text))] });
        assert_eq!(grant.check_requirements(&asked).is_ok(), allowed, "{text}");
        assert_eq!(grant.check_answers(&answered).is_ok(), allowed, "{text}");
    }
}

#[test]
fn a_claims_xr_composes_where_the_resource_says() {
    for (text, allowed) in CASES {
        assert_eq!(may_compose(&request("x.test/v1 XApp"), &state(text)), allowed, "{text}");
    }
}

#[test]
fn only_a_star_covers_no_namespace() {
    for (namespaces, allowed) in [("['*']", true), ("['']", false), ("[a*]", false)] {
        let grant = grant(&format!("compose: [{{kinds: [Node], namespaces: {namespaces}}}]"));
        let checked = grant.check_composed(&request("x.test/v1 XApp"), &state("v1 Node"), None);
        assert_eq!(checked.is_ok(), allowed, "{namespaces}");
    }
}

#[test]
fn a_namespaced_xr_composes_in_its_own_namespace() {
    let at_home = request("x.test/v1 App team-a");
    assert!(may_compose(&at_home, &state("v1 ConfigMap")));
    assert!(!may_compose(&at_home, &state("v1 ConfigMap team-b")));
    assert!(!may_compose(&request("x.test/v1 App team-b"), &state("v1 ConfigMap shared")));
}

#[test]
fn a_resource_that_exists_stays_in_its_namespace() {
    for (observed, desired, allowed) in [
        ("v1 ConfigMap team-b", "v1 ConfigMap team-a", false),
        ("v1 Bucket", "v1 Bucket team-a", false),
        ("v1 ConfigMap team-a", "v1 ConfigMap", true),
    ] {
        let mut request = request("x.test/v1 XApp");
        request.observed.as_mut().unwrap().resources = state(observed).resources;
        assert_eq!(may_compose(&request, &state(desired)), allowed, "{observed}, {desired}");
    }
}

#[test]
fn an_earlier_steps_resource_counts_only_once_its_body_changes() {
    let earlier = state("v1 Secret ops");
    let request = RunFunctionRequest { desired: Some(earlier.clone()), ..request("x/v1 XApp") };
    let with_body = |json: &str| {
        let resource = Some(Document::from_json(json).unwrap().to_struct().unwrap());
        let resource = Resource { resource, ready: 1, ..Resource::default() };
        State { resources: [("it".into(), resource)].into(), ..State::default() }
    };
    let reordered = r#"{"metadata":{"namespace":"ops"},"kind":"Secret","apiVersion":"v1"}"#;
    assert!(may_compose(&request, &earlier));
    assert!(may_compose(&request, &with_body(reordered)));
    assert!(!may_compose(&request, &with_body(&reordered.replacen('{', r#"{"data":{},"#, 1))));
    let last_wins = r#"{"apiVersion":"v1","kind":"ConfigMap","kind":"Secret","metadata":{"namespace":"shared"}}"#;
    assert!(!may_compose(&request, &with_body(last_wins)));
}

#[test]
fn a_refusal_names_the_rule_the_resource_and_the_field() {
    let checked =
        grant("compose: []").check_composed(&request("x/v1 X"), &state("v1 Secret ops"), None);
    assert_eq!(
        checked.unwrap_err().to_string(),
        "policy rule \"teams\" does not allow the composed resource \"it\", kind \"Secret\" of \
         \"v1\" in namespace \"ops\"; the operator can add it to the rule's `compose`"
    );
}

#[test]
fn a_record_needs_no_entry_unless_it_could_replace_another_object() {
    let is_allowed = |metadata: Value, observed: Option<&str>, label| {
        let record = json!({"apiVersion": "env.test/v2", "kind": "Config", "metadata": metadata});
        let desired =
            State { resources: [("it".into(), resource(&record))].into(), ..State::default() };
        let mut request = request("x/v1 XApp");
        request.observed.as_mut().unwrap().resources =
            observed.map(state).unwrap_or_default().resources;
        grant("compose: []").check_composed(&request, &desired, label).is_ok()
    };
    let labels = json!({"record": "true"});
    let label = Some("record");
    assert!(is_allowed(json!({"labels": labels}), None, label));
    assert!(is_allowed(json!({"labels": labels}), Some("env.test/v1 Config"), label));
    assert!(!is_allowed(json!({"labels": labels}), None, None));
    assert!(!is_allowed(json!({"labels": {}}), None, label));
    assert!(!is_allowed(json!({"labels": labels, "name": "prod"}), None, label));
    assert!(!is_allowed(json!({"labels": labels}), Some("v1 ConfigMap team-a"), label));
}
