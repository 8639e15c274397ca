//! The policy, as a step meets it.

use bulkhead_function::{Answer, Function};
use bulkhead_proto::v1::{self, RunFunctionRequest};
use serde_json::{Value, json};

use crate::support::{
    HOSTILE, MIRROR, assert_mentions, chain, fatal, function_with, guest, output, request, resource,
};

/// A Function whose rule for `team-*` has these fields, and whose rule for `ops` has none.
fn ruled(fields: Value) -> Function {
    let mut rule = json!({"name": "teams", "tenants": ["team-*"]});
    rule.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let file = tempfile::NamedTempFile::new().unwrap();
    let policy = json!({"rules": [rule, {"name": "ops", "tenants": ["ops"]}]});
    std::fs::write(&file, policy.to_string()).unwrap();
    function_with(|options| options.policy = Some(file.path().into()))
}

/// A request for the XR of a claim in this namespace.
fn of(tenant: &str, input: Value) -> RunFunctionRequest {
    let mut request = request(input);
    let xr = json!({"kind": "XApp", "spec": {"claimRef": {"namespace": tenant}}});
    request.observed.as_mut().unwrap().composite = Some(resource(xr));
    request
}

fn composing(kind: &str, namespace: &str) -> Value {
    let body = json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": namespace}});
    guest(MIRROR, json!({"compose": {kind: body}}))
}

#[track_caller]
fn assert_refused(answer: &Answer, parts: &[&str]) {
    assert_mentions(fatal(answer), &[&[r#"policy rule "teams""#], parts].concat());
    assert_eq!(answer.response.desired, request(json!({})).desired);
    assert_eq!(answer.response.requirements, None);
}

#[tokio::test]
async fn a_guest_that_another_tenant_has_loaded_is_refused_all_the_same() {
    let function = ruled(json!({"guests": ["mirror"]}));
    let mirror = guest(MIRROR, json!({}));
    output(&function.run(of("ops", mirror.clone())).await);
    assert_refused(&function.run(of("team-a", mirror.clone())).await, &[MIRROR, "`guests`"]);
    let answer = function.run(of("team-a", chain(&[json!({}), mirror.clone()]))).await;
    assert_refused(&answer, &["input.spec.steps[1]"]);
    assert_mentions(fatal(&function.run(of("other", mirror)).await), &["no policy rule", "other"]);
}

#[tokio::test]
async fn a_limit_names_whoever_set_it_lowest() {
    let function = ruled(json!({"limits": {"fuel": "50M", "memory": "1Gi"}}));
    let hostile = |act: &str| guest(HOSTILE, json!({"run": act}));
    let mut narrowed = hostile("loop");
    narrowed["spec"]["limits"] = json!({"fuel": "20M"});
    let mut widened = hostile("loop");
    widened["spec"]["limits"] = json!({"fuel": "90M"});
    for (tenant, input, parts) in [
        ("team-a", widened, ["limit 50000000", r#"`limits.fuel` of policy rule "teams""#]),
        ("team-a", narrowed, ["limit 20000000", "spec.limits.fuel"]),
        ("team-a", hostile("allocation-bomb"), ["32.0 MiB", "--memory-limit"]),
        ("ops", hostile("loop"), ["limit 400000000", "--fuel"]),
    ] {
        assert_mentions(fatal(&function.run(of(tenant, input)).await), &parts);
    }
}

#[tokio::test]
async fn each_guest_of_a_chain_sees_only_its_own_credentials() {
    let guests = json!([{"from": HOSTILE, "credentials": []}, MIRROR]);
    let function = ruled(json!({"guests": guests, "credentials": ["db"]}));
    let run = |input| {
        let credentials = ["db", "cloud"].map(|name| (name.into(), v1::Credentials::default()));
        function.run(RunFunctionRequest { credentials: credentials.into(), ..of("team-a", input) })
    };
    let steps = [guest(HOSTILE, json!({})), guest(MIRROR, json!({}))];
    assert_eq!(output(&run(chain(&steps)).await)["credentials"], json!({"db": {}}));
    assert_refused(&run(guest(MIRROR, json!({"nonsense": 1}))).await, &["note", r#""cloud""#]);
}

#[tokio::test]
async fn a_forbidden_requirement_never_reaches_crossplane() {
    let require = json!([{"kinds": ["ConfigMap"], "namespaces": ["$tenant"]}]);
    let asking = guest(MIRROR, json!({"require": {"settings": "any"}}));
    let function = ruled(json!({"require": require}));
    for input in [asking.clone(), chain(std::slice::from_ref(&asking))] {
        let answer = function.run(of("team-a", input)).await;
        assert_refused(&answer, &[r#""settings""#, "with no namespace", "`require`"]);
    }
    assert!(function.run(of("ops", asking)).await.response.requirements.is_some());

    let mut seeded = of("team-a", guest(MIRROR, json!({})));
    let secret = resource(json!({"kind": "Secret", "metadata": {"namespace": "ops"}}));
    seeded.extra_resources.insert("old".into(), v1::Resources { items: vec![secret] });
    assert_refused(&function.run(seeded).await, &[r#""old""#, "Secret"]);
}

#[tokio::test]
async fn a_step_answers_for_what_it_composes_and_not_for_what_passes_through() {
    let function = ruled(json!({"compose": [{"kinds": ["ConfigMap"], "namespaces": ["$tenant"]}]}));
    let run = |input| function.run(of("team-a", input));
    let answer = run(composing("ConfigMap", "team-a")).await;
    assert_eq!(answer.response.desired.unwrap().resources.len(), 2);

    assert_refused(&run(composing("ConfigMap", "team-b")).await, &["team-b", "`compose`"]);
    let rewriting = guest(MIRROR, json!({"compose": {"earlier": {"kind": "Earlier", "a": 1}}}));
    assert_refused(&run(rewriting).await, &[r#""earlier""#]);
    let steps = [composing("ConfigMap", "team-a"), composing("Secret", "team-a")];
    assert_refused(&run(chain(&steps)).await, &["input.spec.steps[1]", "Secret"]);
}
