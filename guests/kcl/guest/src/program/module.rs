//! `kcl.mod`: a module's profile, and its dependencies.

use std::collections::BTreeMap;

use bulkhead_kcl_source::{FileKind, Files, path};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::flags::{Switches, argument, each};
use super::overrides::Override;
use super::{Flags, Result, Tree, unusable};

const MANIFEST: &str = "kcl.mod";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    profile: Profile,
    dependencies: BTreeMap<String, Dependency>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Profile {
    entries: Vec<String>,
    disable_none: bool,
    sort_keys: bool,
    selectors: Vec<String>,
    overrides: Vec<String>,
    arguments: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Dependency {
    Local { path: String },
    Remote(IgnoredAny),
}

/// Adds what the program's `kcl.mod` says, and what those of its dependencies need. Returns the
/// program's folder; an inline program has none.
pub fn apply(tree: &Tree, flags: &mut Flags) -> Result<Option<String>> {
    let first = &flags.entries[0];
    let folder = match tree.kind(first) {
        Some(FileKind::Folder) => first,
        _ => path::parent(first).unwrap_or("."),
    };
    let root = root_of(tree, folder).to_owned();
    let Manifest { profile, dependencies } =
        if tree.has_home() { read(tree, &root)? } else { Manifest::default() };
    let mut own = profile
        .into_flags(tree, &root)
        .map_err(|error| unusable(&path::join(&root, MANIFEST), error.message()))?;
    add_dependencies(&mut own, &root, dependencies);
    if flags.entries == [root.as_str()] && !own.entries.is_empty() {
        flags.entries.clear();
    }
    *flags = own.below(std::mem::take(flags));

    let mut next = 0;
    while let Some((_, folder)) = flags.externals.get(next).cloned() {
        add_dependencies(flags, &folder, read(tree, &folder)?.dependencies);
        next += 1;
    }
    Ok(tree.has_home().then_some(root))
}

/// A name that is taken keeps its folder.
pub fn add_dependencies(flags: &mut Flags, from: &str, named: BTreeMap<String, Dependency>) {
    for (name, dependency) in named {
        match dependency {
            _ if flags.externals.iter().any(|(other, _)| *other == name) => {}
            Dependency::Local { path } => flags.externals.push((name, path::join(from, &path))),
            Dependency::Remote(_) => flags.unfetched.push(name),
        }
    }
}

/// A path as a file in `folder` writes it.
pub fn locate(tree: &Tree, folder: &str, written: &str) -> String {
    let from = |start: &str, rest: &str| path::join(start, rest.trim_start_matches('/'));
    match (written.strip_prefix("${KCL_MOD}"), written.strip_prefix("${PWD}")) {
        (Some(rest), _) => from(root_of(tree, folder), rest),
        (_, Some(rest)) => from(folder, rest),
        _ => path::join(folder, written),
    }
}

/// The nearest folder with a `kcl.mod`, or else this one.
fn root_of<'p>(tree: &Tree, folder: &'p str) -> &'p str {
    let mut upwards = std::iter::successors(Some(folder), |folder| path::parent(folder));
    upwards.find(|folder| tree.kind(&path::join(folder, MANIFEST)).is_some()).unwrap_or(folder)
}

fn read(tree: &Tree, folder: &str) -> Result<Manifest> {
    let file = path::join(folder, MANIFEST);
    if tree.kind(&file).is_none() {
        return Ok(Manifest::default());
    }
    let text = tree.text(&file).map_err(|cause| unusable(&file, cause))?;
    toml::from_str(&text).map_err(|cause| unusable(&file, cause.to_string().trim_end()))
}

impl Profile {
    fn into_flags(self, tree: &Tree, root: &str) -> bulkhead_sdk::Result<Flags> {
        let Self { disable_none, sort_keys, .. } = self;
        Ok(Flags {
            entries: self.entries.iter().map(|entry| locate(tree, root, entry)).collect(),
            overrides: each("overrides", &self.overrides, Override::parse)?,
            arguments: each("arguments", &self.arguments, argument)?,
            selectors: self.selectors,
            switches: Switches { disable_none, sort_keys, ..Switches::default() },
            ..Flags::default()
        })
    }
}
