//! No error shows a value of the request.

use bulkhead_go_templating::LIBRARY;

use super::*;

/// Each secret holds one of these.
const MARKERS: [&str; 2] = ["hunter2", "7391"];

/// Ways to pass on a secret, as each type that a function may take.
const SECRETS: [&str; 9] = [
    ".text",
    ".broken",
    ".pem",
    "(int .number)",
    "(int .negative)",
    ".float",
    ".list",
    ".map",
    "(semver .version)",
];

/// For the other arguments, by the letter of their type. A call gets the first of each, or the second.
fn harmless(parameter: char) -> [&'static str; 2] {
    match parameter {
        's' => [r#""ecdsa""#, r#""1.2.3""#],
        'i' | 'u' | 'f' | 'd' => ["1", "9"],
        'b' => ["true", "false"],
        'm' => ["(dict)", r#"(dict "a" 1)"#],
        'l' => ["(list)", "(list)"],
        _ => ["(list 1)", r#""a""#],
    }
}

fn with_secrets(template: &str) -> Outcome {
    let spec = json!({
        "text": "hunter2",
        "broken": "hunter2: [(?P<hunter2 %zz\\hunter2\u{1}é*hunter2",
        "pem": "-----BEGIN hunter2-----\naHVudGVyMg==\n-----END hunter2-----",
        "number": 7391,
        "negative": -7391,
        "float": 7391.5,
        "list": ["hunter2", 7391],
        "map": {"hunter2": "hunter2", "host": 7391, "status": {"conditions": "hunter2"}},
        "version": "7391.0.0-hunter2",
        "lines": "a\nhunter2: hunter2\n- hunter2:\n\"hunter2",
    });
    inline(&format!("{{{{ with .observed.composite.resource.spec }}}}{template}{{{{ end }}}}"))
        .composite(json!({"apiVersion": "example.org/v1", "kind": "App", "spec": spec}))
        .run(run)
}

/// Returns whether the template fails.
#[track_caller]
fn check(template: &str) -> bool {
    let outcome = with_secrets(template);
    let said = [outcome.failure().unwrap_or_default(), &outcome.warnings().concat()].concat();
    assert!(!MARKERS.iter().any(|marker| said.contains(marker)), "{template}: {said}");
    outcome.failure().is_some()
}

/// Calls with a secret in each position, and in all at once. Returns how many fail.
fn check_calls(name: &str, parameters: &str) -> usize {
    let mut types: Vec<_> = parameters.trim_end_matches('*').chars().collect();
    if parameters.ends_with('*') {
        types.extend(types.last().copied());
    }
    let mut failures = 0;
    for secret in SECRETS {
        let mut calls = vec![vec![secret; types.len()]];
        for position in 0..types.len() {
            for choice in 0..2 {
                let mut arguments: Vec<_> =
                    types.iter().map(|own| harmless(*own)[choice]).collect();
                arguments[position] = secret;
                calls.push(arguments);
            }
        }
        calls.dedup();
        for arguments in calls {
            if check(&format!("{{{{ $_ := {name} {} }}}}", arguments.join(" "))) {
                failures += 1;
            }
        }
    }
    failures
}

#[test]
fn no_function_shows_an_argument() {
    // `fail` prints what its author gives it. The others take seconds to succeed.
    let left_out = ["fail", "bcrypt", "htpasswd", "derivePassword"];
    let mut failures = 0;
    for function in LIBRARY.iter().copied().flatten() {
        let name = function.name();
        // Each has a twin that runs the same code, and takes a key where this one makes an RSA key.
        let makes_rsa_key = ["genCA", "genSelfSignedCert", "genSignedCert"].contains(&name);
        if !left_out.contains(&name) && !makes_rsa_key {
            failures += check_calls(name, str::from_utf8(function.parameters()).unwrap());
        }
    }
    assert!(failures > 1000, "only {failures} calls failed");
}

#[test]
fn no_method_shows_an_argument() {
    for (method, parameters) in [
        ("now.Format", "s"),
        ("now.Sub", "a"),
        ("now.Add", "d"),
        ("now.AddDate", "iii"),
        ("(semver .version).Compare", "a"),
        ("(semver .version).SetPrerelease", "s"),
        ("(semver .version).SetMetadata", "s"),
    ] {
        assert!(check_calls(method, parameters) > 0, "{method}");
    }
}

#[test]
fn no_failing_action_shows_a_value() {
    for action in [
        "range .text }}{{ end",
        ".text.a",
        ".number 1",
        "index .list .number",
        "len (repeat (int .number) `a`) | index .list",
        "index (repeat (int .number) `a`) 9999",
        "slice (until (int .number)) 9999",
        "substr 9999 1 (repeat (int .number) `a`)",
        "until (int (mul .number 1000000))",
        "dig .text 1 .text",
        "include .text .",
        "mustToDate .text .text",
        "mustFromJson (print `{` (quote .text) `: ` .text)",
        "fromYaml (print `*` .text)",
        "fromYaml (print `!!int ` .text)",
        "fromYaml (print `!` .text `!a b`)",
        "fromYaml (printf `{%s: 1, %[1]s: 2}` .text)",
        "mustRegexMatch (printf `\\p{%s}` .text) ``",
        "mustRegexMatch (printf `[[:%s:]]` .text) ``",
        "mustRegexMatch (printf `a{%d}` .number) ``",
        "urlParse (print `//a:` .text)",
        "buildCustomCert (b64enc .pem) (b64enc .pem)",
        "genSelfSignedCert `a` .list nil 1",
        "genSelfSignedCert `a` (list .text) (list .broken) 1",
        "decryptAES .text .text",
        "derivePassword .number .text .text .text .text",
    ] {
        assert!(check(&format!("{{{{ {action} }}}}")), "{action}");
    }
}

#[test]
fn no_refused_document_shows_a_value() {
    let named = OUT.replace(": out", ": @");
    let requirement = |fields| special("ExtraResources", &format!("requirements: {{@: {fields}}}"));
    for document in [
        "@".into(),
        "kind: @".into(),
        "kind: A\napiVersion: @/@/@".into(),
        "kind: A\nmetadata: @".into(),
        format!("{OUT}    @: 1"),
        format!("{OUT}    gotemplating.fn.crossplane.io/ready: @"),
        format!("{named}a: 1\n---\n{named}a: 2"),
        format!("{OUT}{named}"),
        format!("{OUT}@: .nan"),
        "apiVersion: example.org/v1\nkind: App\nstatus: @".into(),
        special("@", ""),
        special("Context", "data: @"),
        special("Context", "data: [@]"),
        special("CompositeConnectionDetails", "data: {@: @}"),
        special("ClaimConditions", "conditions: @"),
        special("ClaimConditions", "conditions: [{type: @, target: @}]"),
        special("ClaimConditions", "conditions: [{type: @, lastTransitionTime: @}]"),
        requirement("@"),
        requirement("{@: @}"),
        requirement("{kind: [@]}"),
        requirement("{matchLabels: {@: [@]}}"),
        requirement("{namespace: @, matchNamespace: a}"),
        requirement("{matchName: @}") + &requirement("{matchName: a}"),
        "a: @\nb: @: @\n@: @\n- @".into(),
        "a: *@".into(),
        "a: \"@\\@".into(),
        "# @\n--- @".into(),
        "{} {} {\"@\": @}".into(),
        "a: {{ .lines }}".into(),
        "{{ .broken }}".into(),
    ] {
        assert!(check(&document.replace('@', "{{ .text }}")), "{document}");
    }
}

#[test]
fn an_excerpt_has_the_keys_of_the_template_and_no_lengths() {
    let outcome = with_secrets(
        "list:\n  - \"a\": {{ .text }}\n    {{ .text }}: |\n  b c: d: e\n{{ .number }}",
    );
    let excerpt = "\n    1 | list:\n    2 |   - \"a\": ***\n    3 |     ***: |\n>   4 |   b c: ***: ***\n    5 | ***";
    assert!(outcome.failure().unwrap().ends_with(excerpt), "{outcome:?}");
}

#[test]
fn what_the_author_prints_or_spells_out_is_shown() {
    assert_failure(&with_secrets("{{ fail .text }}"), "hunter2");
    assert_failure(&with_secrets(r#"{{ include "nmae" . }}"#), r#""nmae" is not defined"#);
}
