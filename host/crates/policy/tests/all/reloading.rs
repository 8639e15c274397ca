use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use bulkhead_policy::PolicyFile;
use tempfile::TempDir;

use crate::BUILTINS;

fn named(rule: &str) -> String {
    format!("rules:\n- name: {rule}\n  tenants: ['*']\n")
}

fn open(rule: &str) -> (TempDir, PathBuf, PolicyFile) {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("policy.yaml");
    fs::write(&path, named(rule)).unwrap();
    let file = PolicyFile::open(&path, BUILTINS.into()).unwrap();
    (dir, path, file)
}

fn rule(file: &PolicyFile) -> String {
    file.grant("team-a").unwrap().rule().into()
}

/// The verdict on a change, which comes at the second look and only then.
fn settle(file: &PolicyFile) -> Result<(), String> {
    assert_eq!(file.refresh(), None);
    let verdict = file.refresh().expect("a verdict");
    assert_eq!(file.refresh(), None);
    verdict.map_err(|error| error.to_string())
}

#[test]
fn a_file_must_be_good_at_start() {
    let (_dir, path, _) = open("one");
    fs::write(&path, "rule: []").unwrap();
    let error = |path| PolicyFile::open(path, Vec::new()).unwrap_err().to_string();
    assert!(error(&path).contains("policy.yaml:1:1: rule: unknown field"));
    assert!(error("/dev/zero".as_ref()).contains("larger than 1 MiB"));
}

#[test]
fn an_edit_counts_for_later_grants_only() {
    let (_dir, path, file) = open("one");
    let earlier = file.grant("team-a").unwrap();
    fs::write(path, named("two")).unwrap();
    assert_eq!(settle(&file), Ok(()));
    assert_eq!((earlier.rule(), &rule(&file)[..]), ("one", "two"));
}

#[test]
fn a_bad_empty_or_vanished_file_is_reported_once_and_the_last_good_one_stays() {
    let (_dir, path, file) = open("one");
    for (content, wanted) in
        [(Some("rules: ["), "invalid YAML"), (Some(""), "empty"), (None, "cannot read")]
    {
        content.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        assert!(settle(&file).unwrap_err().contains(wanted));
        assert_eq!(rule(&file), "one");
    }
    fs::write(path, named("one")).unwrap();
    assert_eq!(settle(&file), Ok(()));
}

#[test]
fn the_valid_start_of_a_file_that_is_being_written_never_counts() {
    let (_dir, path, file) = open("one");
    fs::write(&path, named("two")).unwrap();
    assert_eq!(file.refresh(), None);
    fs::write(&path, named("two") + "  guests: []\n").unwrap();
    assert_eq!((file.refresh(), &rule(&file)[..]), (None, "one"));
    assert_eq!(file.refresh(), Some(Ok(())));
}

#[test]
fn a_config_maps_swap_of_links_is_followed() {
    let dir = tempfile::tempdir().unwrap();
    let at = |name: &str| dir.path().join(name);
    let publish = |version: &str| {
        fs::create_dir(at(version)).unwrap();
        fs::write(at(version).join("policy.yaml"), named(version)).unwrap();
        symlink(version, at("..data_tmp")).unwrap();
        fs::rename(at("..data_tmp"), at("..data")).unwrap();
    };
    publish("one");
    symlink("..data/policy.yaml", at("policy.yaml")).unwrap();
    let file = PolicyFile::open(&at("policy.yaml"), Vec::new()).unwrap();
    publish("two");
    assert_eq!((settle(&file), &rule(&file)[..]), (Ok(()), "two"));
}
