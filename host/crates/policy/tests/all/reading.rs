use bulkhead_policy::{Allowance, Policy};
use bulkhead_shares::Share;

use crate::{BUILTINS, grant, parse, with_fields};

#[test]
fn the_first_rule_that_matches_counts() {
    let policy = parse(
        "rules:
        - {name: one, tenants: [team-a, ops]}
        - {name: teams, tenants: [team-*]}
        - {name: late, tenants: [team-b, other]}",
    );
    let policy = policy.unwrap();
    for (tenant, rule) in [("team-a", "one"), ("ops", "one"), ("team-b", "teams")] {
        assert_eq!(policy.grant(tenant).unwrap().rule(), rule);
    }
}

#[test]
fn with_no_rule_only_the_clusters_own_tenant_may_run() {
    let policy = parse("rules: [{name: teams, tenants: [team-*], weight: 2}]").unwrap();
    let refusal = policy.grant("my-team-a").unwrap_err().to_string();
    assert!(refusal.starts_with(r#"no policy rule matches the tenant "my-team-a""#), "{refusal}");
    assert_eq!(policy.grant("_cluster").unwrap().allowance(), Allowance::default());
    assert_eq!(crate::grant_for("_cluster", "").rule(), "teams");
}

#[test]
fn amounts_are_numbers_or_have_suffixes() {
    let fields = "weight: 3\n  concurrency: 8\n  queue: 0\n  fuelPerSecond: 2G\n  \
                  limits: {fuel: 5000, memory: 64Mi}";
    let share = Share { weight: 3, concurrency: 8, queue: 0, fuel_per_second: Some(2_000_000_000) };
    let wanted = Allowance { share, fuel: Some(5000), memory: Some(64 << 20) };
    assert_eq!(grant(fields).allowance(), wanted);
}

#[test]
fn a_fault_gets_its_place_its_field_and_the_way_out() {
    for (fields, wanted) in [
        ("wieght: 1", r#"4:3: rules[0].wieght: unknown field "wieght"; did you mean "weight"?"#),
        ("weight: 0", "4:3: rules[0].weight: use a whole number from 1 to 1000"),
        ("limits: {memory: lots}", "4:12: rules[0].limits.memory: use an amount above zero"),
        (
            "guests: [kcl, auto-redy]",
            r#"4:17: rules[0].guests[1]: unknown built-in guest "auto-redy"; did you mean "auto-ready"?"#,
        ),
        (
            "guests: [{from: kcl, signedby: []}]",
            r#"4:24: rules[0].guests[0].signedby: unknown field "signedby"; did you mean "signedBy"?"#,
        ),
        (
            "guests: [{from: 'oci://r', signedBy: [platfrom]}]",
            r#"signedBy[0]: unknown key "platfrom"; did you mean "platform"?"#,
        ),
        ("guests: [{from: 'oci://r', signedBy: []}]", "name at least one key"),
        ("guests: [{from: kcl, signedBy: [platform]}]", "only what comes from a registry"),
        ("guests: ['https://h/g.wasm']", "guests come from registries only"),
        ("guests: ['oci://r/g:1']", "leave out the tag"),
        ("guests: [3]", "expected a pattern, or a mapping with `from`"),
        ("guests: # none yet", "4:3: rules[0].guests: it has no value"),
        ("guests: []\n  guests: [kcl]", "5:3: this field is given twice"),
        ("sources: [github.com/acme]", "begin it with oci://, https:// or http://"),
        ("sources: ['https://me:pw@h']", "with no user name or password"),
        ("sources: [{from: 'oci://r', credentials: []}]", "only a guest sees credentials"),
        ("credentials: ['${tenant}-db']", "its only wildcards are * and $tenant"),
        ("require: [{namespaces: [a]}]", "missing field `kinds`"),
        ("compose: [{kinds: [Deployment.apps]}]", "and its group in apiGroups"),
        ("compose: [{kinds: [Deployment], apiGroups: [apps/v1]}]", "with no version"),
        ("\n- {name: teams, tenants: [b]}", "5:4: rules[1].name: rules[0] has this name too"),
        ("limits: {memory: 128}", "4:12: rules[0].limits.memory: this is 128 bytes"),
        ("limits: {memory: '128'}", "did you mean 128Mi?"),
        ("limits: {memory: 32Ki}", "use an amount such as 128Mi"),
        ("require: [{kinds: [Secret, configmaps]}]", "4:30: rules[0].require[0].kinds[1]: "),
        ("require: [{kinds: [configmaps]}]", r#"did you mean "ConfigMap"?"#),
        ("compose: [{kinds: [buckets]}]", "as an object's `kind` has it"),
        ("compose: [{kinds: [A], apiGroups: [v1]}]", r#"apiGroups[0]: "v1" is no group; write """#),
        ("compose: [{kinds: [A], apiGroups: [v1beta1]}]", "is no group"),
        ("compose: [{kinds: [A], apiGroups: [core]}]", "is no group"),
        ("compose: [{kinds: [A], apiGroups: [Apps]}]", r#"did you mean "apps"?"#),
        ("\n- {name: a, tenants: [team-a]}", r#"5:13: rules[1].tenants: rule "a" is never used"#),
        ("\n- {name: none, tenants: []}", "rules[1].tenants: list namespaces"),
    ] {
        let error = parse(&with_fields(fields)).unwrap_err().to_string();
        assert!(error.starts_with("policy.yaml:") && error.contains(wanted), "{fields}: {error}");
    }
}

#[test]
fn a_file_that_is_no_policy_is_refused() {
    for (text, wanted) in [
        ("# nothing\n", "it is empty"),
        ("rules: []", "give at least one rule"),
        ("rules: [", "invalid YAML"),
        ("text", "expected a mapping with `rules`"),
        ("rules: []\n---\nrules: []", "3:1: a policy is one YAML document"),
        ("keys: {a: cosign.pub}\nrules: []", "1:8: keys.a: this is no PEM public key"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(wanted), "{text}: {error}");
    }
}

#[test]
fn a_file_as_people_save_it_means_the_same() {
    let clean = with_fields("weight: 3");
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [
        format!("\u{feff}---\n# ours\n{clean}---\n").replace('\n', "\r\n").into_bytes(),
        utf16,
        br#"{"rules": [{"name": "teams", "tenants": ["*"], "weight": 3}]}"#.to_vec(),
        b"rules:\n- &a {name: a, tenants: [a], weight: 3}\n- {<<: *a, name: b, tenants: ['*']}"
            .to_vec(),
    ] {
        let policy = Policy::parse("policy.yaml", &content, &BUILTINS).unwrap();
        assert_eq!(policy.grant("team-a").unwrap().allowance(), grant("weight: 3").allowance());
    }
}

#[test]
fn a_rule_is_refused_only_if_no_tenant_can_reach_it() {
    for (first, second, is_reached) in [
        ("a, b", "b", false),
        ("'*'", "_cluster", false),
        ("team-*, ops", "team-a-*, ops", false),
        ("team-a-*", "team-*", true),
        ("team-*", "'*-a'", true),
        ("a", "a, b", true),
    ] {
        let text =
            format!("rules: [{{name: a, tenants: [{first}]}}, {{name: b, tenants: [{second}]}}]");
        let refusal = parse(&text).err().map(|error| error.to_string().contains("is never used"));
        assert_eq!(refusal, (!is_reached).then_some(true), "{text}");
    }
}
