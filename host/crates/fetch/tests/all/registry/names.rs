use std::collections::BTreeMap;

use bulkhead_fetch::registry::{Credentials, Digest, Mirror, Reference};

#[test]
fn a_reference_has_a_host_and_may_have_a_port_a_tag_and_a_digest() {
    let digest = Digest::of(b"");
    for (text, host, repository, tag) in [
        ("oci://example.org/a/b:1.2-x_y", "example.org", "a/b", Some("1.2-x_y")),
        ("Example.org:5000/a", "example.org:5000", "a", None),
        ("oci://registry/a:5000", "registry", "a", Some("5000")),
        ("oci://[::1]:5000/a:b", "[::1]:5000", "a", Some("b")),
        ("oci://index.docker.io/a", "docker.io", "library/a", None),
    ] {
        for (suffix, digest) in [(String::new(), None), (format!("@{digest}"), Some(digest))] {
            let read: Reference = format!("{text}{suffix}").parse().unwrap();
            let parts = (read.host(), read.repository(), read.tag(), read.digest());
            assert_eq!(parts, (host, repository, tag, digest));
            assert_eq!(read.to_string().parse::<Reference>().unwrap(), read);
        }
    }
}

#[test]
fn a_reference_can_hold_no_other_part_of_a_url() {
    for text in [
        "oci://host",
        "oci:///a",
        "https://host/a",
        "oci://user:hunter2@host/a",
        "oci://host:99999/a",
        "oci://host/a/../b",
        "oci://host/a//b",
        "oci://host/a?x=y",
        "oci://host/a:",
        "oci://host/a:b/../c",
        "oci://host/a:b\n",
        "oci://host/a@sha256:00",
    ] {
        let error = text.parse::<Reference>().unwrap_err().to_string();
        assert!(error.contains("write oci://") && !error.contains("hunter2"), "{text}: {error}");
    }
}

#[test]
fn a_mirror_is_a_host_with_an_optional_prefix() {
    for (text, valid) in
        [("a=b", true), ("a:1=b:2/c/d/", true), ("a", false), ("a=https://b", false)]
    {
        assert_eq!(text.parse::<Mirror>().is_ok(), valid, "{text}");
    }
}

fn secret(keys: &[(&str, &str)]) -> Credentials {
    let keys: BTreeMap<_, _> = keys.iter().copied().collect();
    Credentials::from_secret(|key| keys.get(key).map(|value| value.as_bytes())).unwrap()
}

#[test]
fn a_secret_reads_the_same_as_editors_save_it() {
    assert_eq!(
        secret(&[("username", "a\r\n"), ("password", " b\n"), ("url", "https://Host:1/v2/\n")]),
        Credentials::Password {
            host: Some("host:1".into()),
            username: "a".into(),
            password: " b".into()
        }
    );
    assert_eq!(
        secret(&[("config.json", "\u{feff}{\r\n\"auths\": {}, \"credsStore\": \"x\"}\r\n")]),
        secret(&[(".dockerconfigjson", r#"{"auths":{}}"#)])
    );
}

#[test]
fn credentials_differ_by_fingerprint_and_never_print() {
    let one = secret(&[("username", "a"), ("password", "hunter2")]);
    let other = secret(&[("username", "ah"), ("password", "unter2")]);
    assert_ne!(one.fingerprint(), other.fingerprint());
    assert_ne!(one.fingerprint(), Credentials::Operator.fingerprint());
    assert!(!format!("{one:?}").contains("hunter2"));
}
