//! `wit/` against its first release: within version 1 it only grows, and `@since` marks what is new.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bulkhead_sandbox::bindings::{PACKAGE, WIT_VERSION};
use semver::Version;
use wit_parser::{Resolve, Stability};

const CURRENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../wit");
const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/guests/frozen/wit");

struct Package {
    name: String,
    version: Version,
    /// Each world, interface, type and function, by its path.
    items: BTreeMap<String, Stability>,
}

fn read(folder: impl AsRef<Path>) -> Package {
    let mut resolve = Resolve::default();
    let (id, _) = resolve.push_dir(folder).unwrap();
    let package = &resolve.packages[id];
    let mut items = BTreeMap::new();
    for (name, world) in &package.worlds {
        items.insert(name.clone(), resolve.worlds[*world].stability.clone());
    }
    for (name, interface) in &package.interfaces {
        let interface = &resolve.interfaces[*interface];
        items.insert(name.clone(), interface.stability.clone());
        for (item, id) in &interface.types {
            items.insert(format!("{name}.{item}"), resolve.types[*id].stability.clone());
        }
        for (item, function) in &interface.functions {
            items.insert(format!("{name}.{item}"), function.stability.clone());
        }
    }
    Package {
        name: format!("{}:{}", package.name.namespace, package.name.name),
        version: package.name.version.clone().unwrap(),
        items,
    }
}

/// The frozen guest's own test shows that the types of what stays have not changed.
fn breaches(current: &Package) -> Vec<String> {
    let frozen = read(FROZEN);
    let gone = frozen.items.keys().filter(|path| !current.items.contains_key(*path));
    let mut breaches: Vec<_> = gone.map(|path| format!("{path} is gone")).collect();
    for (path, stability) in &current.items {
        let is_marked =
            matches!(stability, Stability::Stable { since, .. } if *since > frozen.version);
        if !frozen.items.contains_key(path) && !is_marked {
            breaches.push(format!("{path} needs @since"));
        }
    }
    breaches
}

#[test]
fn the_host_knows_which_version_it_has() {
    let current = read(CURRENT);
    assert_eq!(current.name, PACKAGE);
    assert_eq!(current.version, WIT_VERSION);
}

#[test]
fn nothing_is_removed_and_each_addition_is_marked() {
    assert_eq!(breaches(&read(CURRENT)), [""; 0]);
}

#[test]
fn a_removal_and_an_unmarked_addition_would_be_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let additions = "unmarked: func(); @since(version = 1.1.0) marked: func();";
    for file in fs::read_dir(FROZEN).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap().replace("@1.0.0", "@1.1.0");
        let text = text.replace("tag: func() -> string;", additions);
        fs::write(folder.path().join(file.file_name()), text).unwrap();
    }
    assert_eq!(breaches(&read(folder.path())), ["step.tag is gone", "step.unmarked needs @since"]);
}
