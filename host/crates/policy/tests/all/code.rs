use bulkhead_policy::{Code, Grant};

use crate::{grant, grant_for};

fn allows_guest(grant: &Grant, guest: &str) -> bool {
    if guest.starts_with("oci://") {
        grant.guest(Code::Pulled(&guest.parse().unwrap())).is_ok()
    } else {
        grant.guest(Code::Named(guest)).is_ok()
    }
}

fn allows_source(grant: &Grant, source: &str) -> bool {
    if source.starts_with("oci://") {
        grant.artifact(&source.parse().unwrap()).is_ok()
    } else {
        grant.url(&source.parse().unwrap()).is_ok()
    }
}

#[test]
fn a_list_that_is_left_out_allows_all_and_an_empty_one_nothing() {
    for (fields, allowed) in [("", true), ("guests: []\n  sources: []", false)] {
        let grant = grant(fields);
        assert_eq!(["kcl", "oci://r/g"].map(|guest| allows_guest(&grant, guest)), [allowed; 2]);
        assert_eq!(
            ["https://h/a", "oci://r/m"].map(|source| allows_source(&grant, source)),
            [allowed; 2]
        );
    }
}

#[test]
fn guests_match_by_name_path_or_repository() {
    let grant = grant("guests: [kcl, $tenant/*, 'oci://R.test:5000/$tenant', 'oci://*.corp.test']");
    for (guest, allowed) in [
        ("kcl", true),
        ("auto-ready", false),
        ("./team-a/x.wasm", true),
        ("team-b/x.wasm", false),
        ("team-a/../team-b/x.wasm", false),
        ("oci://r.test:5000/team-a:1", true),
        ("oci://R.TEST:5000/team-a/deep/guest", true),
        ("oci://r.test:5000/team-ab/guest", false),
        ("oci://r.test/team-a/guest", false),
        ("oci://eu.corp.test/any", true),
        ("oci://other.test/eu.corp.test/any", false),
        ("oci://eu.corp.test.other.test/any", false),
    ] {
        assert_eq!(allows_guest(&grant, guest), allowed, "{guest}");
    }
    assert!(!allows_guest(&crate::grant("guests: ['*']"), "oci://r.test/g"));
}

#[test]
fn a_url_matches_by_scheme_host_and_the_folders_of_its_path() {
    let grant = grant(
        "sources: ['https://git.test:443/acme/app.git', 'https://*.cdn.test', \
         'http://[::1]:8080/pub/*', 'oci://r.test']",
    );
    for (source, allowed) in [
        ("https://git.test/acme/app", true),
        ("https://me:pw@GIT.test:443/acme/app.git/info/refs?service=x", true),
        ("https://git.test/acme/application.git", false),
        ("https://git.test/acme/app/../other", false),
        ("https://git.test/acme/app/%2e%2e/other", false),
        ("https://git.test/acme/app/..%2fother", false),
        ("https://git.test/acme/app/..;/other", false),
        ("https://git.test/acme/app/x%5c..%5c..%5cother", false),
        ("https://git.test:8443/acme/app", false),
        ("http://git.test/acme/app", false),
        ("https://git.test@other.test/acme/app", false),
        ("https://eu.cdn.test/a.tgz", true),
        ("https://other.test/eu.cdn.test/a.tgz", false),
        ("http://[::1]:8080/pub/a.k", true),
        ("https://r.test/v2/", false),
        ("oci://git.test/acme/app", false),
    ] {
        assert_eq!(allows_source(&grant, source), allowed, "{source}");
    }
}

#[test]
fn a_tenants_name_is_never_a_wildcard() {
    assert!(!allows_guest(&grant_for("*", "guests: [$tenant/*]"), "team-b/x.wasm"));
}

#[test]
fn the_first_entry_that_matches_says_whose_signature_is_needed() {
    let grant = grant("sources: ['oci://r.test/open', {from: 'oci://*', signedBy: [platform]}]");
    let signers = |at: &str| grant.artifact(&at.parse().unwrap()).unwrap().signers();
    assert!(signers("r.test/open/m").is_none());
    assert!(signers("r.test/other").is_some());
}

#[test]
fn a_guests_own_credentials_replace_the_rules() {
    let grant = grant("credentials: [db-*]\n  guests: [kcl, {from: '*', credentials: [$tenant]}]");
    let sees = |guest, name| grant.guest(Code::Named(guest)).unwrap().credential(name);
    assert_eq!(["db-1", "team-a"].map(|name| sees("kcl", name).is_ok()), [true, false]);
    assert_eq!(["db-1", "team-a"].map(|name| sees("x.wasm", name).is_ok()), [false, true]);
    assert_eq!(
        sees("kcl", "cloud").unwrap_err().to_string(),
        "policy rule \"teams\" does not allow this guest to see the credential \"cloud\"; the \
         operator can add it to the rule's `credentials`"
    );
}

#[test]
fn the_fingerprint_follows_all_that_decides_a_fetch_and_nothing_else() {
    let of = |tenant, fields| grant_for(tenant, fields).sources_fingerprint();
    assert_eq!(of("a", "weight: 2"), None);
    assert_eq!(of("a", "sources: ['oci://r']"), of("b", "sources: ['oci://r']\n  weight: 2"));
    let distinct = [
        of("a", "sources: []"),
        of("a", "sources: ['oci://r']"),
        of("a", "sources: ['oci://r/$tenant']"),
        of("b", "sources: ['oci://r/$tenant']"),
        of("a", "sources: [{from: 'oci://r', signedBy: [platform]}]"),
        of("a", "sources: [{from: 'oci://r', signedBy: [vendor]}]"),
    ];
    let count = distinct.iter().flatten().collect::<std::collections::HashSet<_>>().len();
    assert_eq!(count, distinct.len());
}
