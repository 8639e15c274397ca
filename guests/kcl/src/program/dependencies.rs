//! Finds the folder of each module that a program depends on, directly or through others.
//!
//! A name stands for one module. As in KCL's package manager, dependencies are followed depth
//! first and by name, and where they disagree the last that is followed wins.

use std::collections::BTreeMap;

use bulkhead_kcl_lang::source::{ErrorKind, FileKind, Files, Report, path};
use bulkhead_sdk::Error;
use serde::Deserialize;

use super::dependency::{Dependencies, Dependency, Locked, Written, rank};
use super::module::{MANIFEST, parse_toml, read};
use super::{Flags, Result, Tree};

/// The variable that holds the text of the operator's `--dependencies`.
pub const BASE_DEPENDENCIES: &str = "BULKHEAD_KCL_DEPENDENCIES";

/// The package manager's variable, and what it holds to have the highest version win.
const FEATURES: (&str, &str) = ("KPM_FEATURE_GATES", "SupportMVS=true");

const LOCK: &str = "kcl.mod.lock";

/// A module is followed once for each way that leads to it. Real programs have a few dozen ways.
const MAX_FOLLOWED: usize = 2000;

/// The name that imports each module, and its folder.
type Externals = Vec<(String, String)>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    package: Package,
    dependencies: Dependencies,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    name: String,
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lock {
    dependencies: BTreeMap<String, Locked>,
}

/// Fetches the program itself, and returns its file or folder.
pub fn fetch_main(tree: &mut Tree, source: &str) -> Result<String> {
    let start = tree.fetch("source", source, true);
    let mut start = start.map_err(|cause| failure(format!("cannot fetch the source: {cause}")))?;
    let query = source.trim().split_once('?').filter(|_| source.starts_with("oci://"));
    let module =
        query.and_then(|(_, all)| all.split('&').find_map(|pair| pair.strip_prefix("mod=")));
    if let Some(module) = module {
        let (name, version) = module.split_once(':').unwrap_or((module, ""));
        start = find(tree, &start, name, version).ok_or_else(|| failure(missing(name, version)))?;
    }
    Ok(start)
}

/// The operator's dependencies and the input's, which replace those of the same name.
pub fn listed(tree: &mut Tree, text: &str) -> bulkhead_sdk::Result<Externals> {
    let base = std::env::var(BASE_DEPENDENCIES).unwrap_or_default();
    let mut named: Dependencies =
        parse_toml(&base).map_err(|e| Error::new(format!("in --dependencies: {e}")))?;
    named.extend(parse_toml::<Dependencies>(text).map_err(Error::new)?);
    let home = tree.locate(".");
    let mut resolver = Resolver::new(tree, &[]);
    resolver.follow(&home, named).map_err(|report| Error::new(report.message))?;
    Ok(resolver.finish())
}

/// What a module's `kcl.mod` names, and what the flags' externals need. The externals are not
/// fetched again.
pub fn of_module(
    tree: &mut Tree,
    root: &str,
    named: Dependencies,
    flags: &Flags,
) -> Result<Externals> {
    let mut resolver = Resolver::new(tree, &flags.externals);
    for (_, folder) in &flags.externals {
        let Manifest { dependencies, .. } = read(resolver.tree, folder, MANIFEST)?;
        resolver.follow(folder, dependencies)?;
    }
    let for_externals = std::mem::take(&mut resolver.chosen);
    if !named.is_empty() {
        resolver.lock = read(resolver.tree, root, LOCK)?;
        resolver.vendor = flags.vendor.then(|| path::join(root, "vendor"));
        resolver.follow(root, named)?;
    }
    let for_externals = for_externals.into_iter().map(|(name, chosen)| (name, chosen.folder));
    Ok(resolver.finish().into_iter().chain(for_externals).collect())
}

/// An import writes `_` for a name's `-`.
pub fn same_name(a: &str, b: &str) -> bool {
    a.replace('-', "_") == b.replace('-', "_")
}

struct Resolver<'t> {
    tree: &'t mut Tree,
    given: &'t [(String, String)],
    lock: Lock,
    vendor: Option<String>,
    highest_wins: bool,
    chosen: BTreeMap<String, Chosen>,
    /// The names and folders of the modules that lead to the one at hand.
    way: Vec<(String, String)>,
    followed: usize,
}

struct Chosen {
    folder: String,
    version: String,
}

impl<'t> Resolver<'t> {
    fn new(tree: &'t mut Tree, given: &'t [(String, String)]) -> Self {
        let features = std::env::var(FEATURES.0).unwrap_or_default();
        Self {
            tree,
            given,
            lock: Lock::default(),
            vendor: None,
            highest_wins: features
                .split(',')
                .any(|gate| gate.trim().eq_ignore_ascii_case(FEATURES.1)),
            chosen: BTreeMap::new(),
            way: Vec::new(),
            followed: 0,
        }
    }

    fn finish(self) -> Externals {
        self.chosen.into_iter().map(|(name, chosen)| (name, chosen.folder)).collect()
    }

    fn follow(&mut self, from: &str, named: Dependencies) -> Result<()> {
        for (name, Written(dependency)) in named {
            if self.given.iter().any(|(given, _)| same_name(given, &name)) {
                continue;
            }
            self.followed += 1;
            if self.followed > MAX_FOLLOWED {
                return Err(failure(format!("dependencies lead over {MAX_FOLLOWED} ways")));
            }
            // The package manager writes each choice over the program's own entry, before it gets there.
            let is_overwritten = self.way.is_empty() && !self.highest_wins;
            let folder = match self.chosen.get(&name).filter(|_| is_overwritten) {
                Some(chosen) => chosen.folder.clone(),
                None => self.locate(from, &name, dependency).map_err(|e| self.blame(&name, &e))?,
            };
            let Manifest { package, dependencies } = read(self.tree, &folder, MANIFEST)?;
            let is_lower = |than: &Chosen| rank(&package.version) < rank(&than.version);
            if !(self.highest_wins && self.chosen.get(&name).is_some_and(is_lower)) {
                let chosen = Chosen { folder: folder.clone(), version: package.version };
                self.chosen.insert(name.clone(), chosen);
            }
            if self.way.iter().all(|(_, on_the_way)| *on_the_way != folder) {
                self.way.push((name, folder.clone()));
                self.follow(&folder, dependencies)?;
                self.way.pop();
            }
        }
        Ok(())
    }

    fn locate(
        &mut self,
        from: &str,
        name: &str,
        mut dependency: Dependency,
    ) -> std::result::Result<String, String> {
        let fields = dependency.path.iter().chain([&dependency.package, &dependency.version]);
        if fields.map(String::as_str).any(bulkhead_strict::has_login) {
            return Err("only the fields git and oci take an address".to_owned());
        }
        let top = if let Some(written) = &dependency.path {
            let folder = path::join(from, written);
            let mount = self.tree.mount_of(from);
            if mount.is_some() && mount != self.tree.mount_of(&folder) {
                return Err(format!("its path {written} leads out of the source that names it"));
            }
            folder
        } else if let Some(folder) = self.vendored(name, &dependency) {
            folder
        } else {
            if let Some(locked) = self.lock.dependencies.get(name) {
                dependency.pin(name, locked);
            }
            self.tree.fetch(name, &dependency.reference(name), false).map_err(|e| e.to_string())?
        };
        match (&dependency.package[..], &dependency.version[..]) {
            _ if dependency.is_shorthand() && dependency.path.is_none() => Ok(top),
            ("", "") => Ok(top),
            ("", version) => Ok(find(self.tree, &top, name, version).unwrap_or(top)),
            (name, version) => find(self.tree, &top, name, version).ok_or(missing(name, version)),
        }
    }

    /// The lock file decides, except where the program's own `kcl.mod` names a revision.
    fn vendored(&self, name: &str, dependency: &Dependency) -> Option<String> {
        let vendor = self.vendor.as_ref()?;
        let is_open = !self.way.is_empty() || dependency.revision().is_empty();
        let locked = self.lock.dependencies.get(name).map(|locked| locked.full_name.clone());
        let names = locked.filter(|name| is_open && !name.is_empty()).into_iter();
        let names = names.chain(dependency.vendored_names(name));
        names.map(|name| path::join(vendor, &name)).find(|folder| {
            folder.starts_with(vendor) && self.tree.kind(folder) == Some(FileKind::Folder)
        })
    }

    fn blame(&self, name: &str, cause: &str) -> Box<Report> {
        let way: String = self.way.iter().rev().map(|(name, _)| format!(" of {name}")).collect();
        failure(format!("cannot get the dependency {name}{way}: {cause}"))
    }
}

/// The folder of the module with this name and version. With no version, the highest.
fn find(tree: &Tree, top: &str, name: &str, version: &str) -> Option<String> {
    let mut pending = vec![top.to_owned()];
    let mut best = None::<Chosen>;
    while let Some(folder) = pending.pop() {
        let Manifest { package, .. } = read(tree, &folder, MANIFEST).unwrap_or_default();
        if package.name == name && package.version == version {
            return Some(folder);
        }
        pending.extend(tree.folders_in(&folder).into_iter().rev());
        let is_higher =
            best.as_ref().is_none_or(|highest| rank(&package.version) > rank(&highest.version));
        if package.name == name && version.is_empty() && is_higher {
            best = Some(Chosen { folder, version: package.version });
        }
    }
    best.map(|best| best.folder)
}

fn missing(name: &str, version: &str) -> String {
    let version =
        if version.is_empty() { String::new() } else { format!(" and version {version}") };
    format!("no kcl.mod in the source has the name {name}{version}")
}

fn failure(message: String) -> Box<Report> {
    Report::new(ErrorKind::Import, message)
}
