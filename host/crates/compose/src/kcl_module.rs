//! Finds the folders that a KCL program on the user's own disk needs to read.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

/// The file at the root of a module, from which its imports start.
const MANIFEST: &str = "kcl.mod";

/// The module that holds an absolute path, or else just its folder, and all modules that it depends on
/// by `path`. A manifest that cannot be read counts as empty: the guest says what is wrong with it.
pub fn folders(path: &Path) -> BTreeSet<PathBuf> {
    let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(path);
    let module = folder.ancestors().find(|above| is_root(above)).unwrap_or(folder);
    let mut found = BTreeSet::new();
    let mut pending = vec![module.to_owned()];
    while let Some(module) = pending.pop() {
        if module.is_dir() && found.insert(module.clone()) {
            pending.extend(path_dependencies(&module).unwrap_or_default());
        }
    }
    found
}

/// Whether a folder is the root of a module.
pub fn is_root(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file()
}

/// The folders that the module at an absolute path itself depends on, whether or not they exist.
pub fn path_dependencies(module: &Path) -> Option<Vec<PathBuf>> {
    let text = std::fs::read_to_string(module.join(MANIFEST)).ok()?;
    let manifest: toml::Table = text.trim_start_matches('\u{feff}').parse().ok()?;
    let dependencies = manifest.get("dependencies")?.as_table()?.values();
    let paths = dependencies.filter_map(|dependency| dependency.get("path")?.as_str());
    Some(paths.map(|path| without_dots(&module.join(path))).collect())
}

/// As KCL's package manager has it, `..` undoes the name before it, even if that is a link.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
