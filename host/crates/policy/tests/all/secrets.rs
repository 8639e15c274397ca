use bulkhead_policy::Grant;
use bulkhead_proto::v1::{Requirements, ResourceSelector, Resources, RunFunctionRequest};

use crate::objects::{object, resource};
use crate::{grant, grant_for, parse};

/// Each is `APIVERSION KIND [NAMESPACE]`.
fn asking(selectors: &[&str]) -> Requirements {
    let selector = |text: &&str| {
        let mut parts = text.split(' ').map(str::to_owned);
        let api_version = parts.next().unwrap();
        let kind = parts.next().unwrap();
        ResourceSelector { api_version, kind, namespace: parts.next(), r#match: None }
    };
    let names = (0..).map(|index| format!("r{index}"));
    Requirements {
        resources: names.zip(selectors.iter().map(selector)).collect(),
        ..Requirements::default()
    }
}

/// The verdict, which must be the same in both channels.
fn may_ask(grant: &Grant, selector: &str) -> bool {
    let asked = asking(&[selector]);
    let extra =
        Requirements { extra_resources: asked.resources.clone(), ..Requirements::default() };
    assert_eq!(grant.check_requirements(&asked), grant.check_requirements(&extra));
    grant.check_requirements(&asked).is_ok()
}

fn refusal(grant: &Grant, selectors: &[&str]) -> String {
    grant.check_requirements(&asking(selectors)).unwrap_err().to_string()
}

#[test]
fn a_tenant_asks_only_for_its_own_secrets_however_it_spells_them() {
    for grant in [Grant::without_policy("team-a"), grant("weight: 2")] {
        for api_version in ["v1", "/v1", "core/v1", "", "a/b/v1"] {
            for kind in ["Secret", "secret", "SecretList", "secretList", "SECRETS"] {
                assert!(may_ask(&grant, &format!("{api_version} {kind} team-a")));
                for elsewhere in ["", " ", " team-b", " Team-A", " team-a/../team-b", " *"] {
                    let selector = format!("{api_version} {kind}{elsewhere}");
                    assert!(!may_ask(&grant, &selector), "{selector}");
                }
            }
        }
        for other in ["v1 ConfigMap team-b", "v1 ConfigMap", "aws.test/v1 Secret", "v1 SecretStore"]
        {
            assert!(may_ask(&grant, other), "{other}");
        }
    }
}

#[test]
fn a_call_with_no_tenant_has_no_fence() {
    for grant in [Grant::without_policy("_cluster"), grant_for("_cluster", "weight: 2")] {
        assert!(may_ask(&grant, "v1 Secret") && may_ask(&grant, "v1 Secret team-b"));
    }
}

#[test]
fn require_replaces_the_fence_and_secrets_from_adds_to_either() {
    let listing = grant("require: [{kinds: [Secret], namespaces: [ops]}]\n  secretsFrom: [shared]");
    assert!(may_ask(&listing, "v1 Secret ops") && may_ask(&listing, "v1 Secret shared"));
    assert!(!may_ask(&listing, "v1 Secret team-a") && !may_ask(&listing, "v1 ConfigMap shared"));

    let widened = grant("secretsFrom: [shared-*]");
    assert!(may_ask(&widened, "v1 Secret team-a") && may_ask(&widened, "v1 Secret shared-db"));
    assert!(!may_ask(&widened, "v1 Secret team-b") && !may_ask(&widened, "v1 Secret"));
}

#[test]
fn the_file_in_a_refusal_allows_what_was_asked_and_no_more() {
    let asked = ["v1 Secret team-b", "v1 Secret 123", "v1 ConfigMap ops"];
    for tenant in ["team-a", "others", "true"] {
        let message = refusal(&Grant::without_policy(tenant), &asked);
        let policy = parse(message.split_once("--policy: ").unwrap().1).unwrap();
        let own = policy.grant(tenant).unwrap();
        assert_eq!(own.check_requirements(&asking(&asked)), Ok(()));
        assert!(may_ask(&own, &format!("v1 Secret {tenant}")) && !may_ask(&own, "v1 Secret ops"));
        let other = policy.grant("team-c").unwrap();
        assert!(may_ask(&other, "v1 Secret team-c") && !may_ask(&other, "v1 Secret team-b"));
    }
}

#[test]
fn the_line_in_a_refusal_keeps_what_the_rule_allowed() {
    for asked in ["v1 Secret team-b", "v1 Secret"] {
        let message = refusal(&grant("secretsFrom: [$tenant-db]"), &[asked]);
        let pasted = grant(message.split_once("in the rule: ").unwrap().1);
        assert!(may_ask(&pasted, asked) && may_ask(&pasted, "v1 Secret team-a-db"), "{message}");
    }
}

#[test]
fn a_refusal_shows_no_namespace_that_is_not_a_name() {
    for selectors in [&["v1 Secret Hunter2=="][..], &["v1 Secret ops", "v1 Secret Hunter2=="]] {
        let message = refusal(&Grant::without_policy("team-a"), selectors);
        assert!(!message.contains("Hunter2"), "{message}");
    }
}

#[test]
fn only_the_field_for_declared_resources_may_hold_another_namespaces_secret() {
    let grant = Grant::without_policy("team-a");
    let answers = |text| [("db".into(), Resources { items: vec![resource(&object(text))] })].into();
    let declared =
        RunFunctionRequest { required_resources: answers("v1 Secret ops"), ..Default::default() };
    assert_eq!(grant.check_answers(&declared), Ok(()));
    for (text, allowed) in [("v1 Secret ops", false), ("v1 Secret team-a", true)] {
        let asked = RunFunctionRequest { extra_resources: answers(text), ..Default::default() };
        assert_eq!(grant.check_answers(&asked).is_ok(), allowed, "{text}");
    }
}
