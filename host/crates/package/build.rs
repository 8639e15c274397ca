//! Gathers the licences of the crates that go into the binary and its guests, for the image.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use walkdir::WalkDir;

const LICENCE_FILES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];

/// Deep enough for the C libraries that a crate bundles.
const MAX_DEPTH: usize = 4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=../../../Cargo.lock");
    let metadata = metadata()?;
    let mut list = String::new();
    // Most crates share a few texts, so each text is given once.
    let mut texts: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for package in shipped(&metadata) {
        let name = format!("{} {}", text(&package["name"]), text(&package["version"]));
        writeln!(list, "{name}: {}, {}", text(&package["license"]), text(&package["repository"]))?;
        for licence in licences(Path::new(text(&package["manifest_path"])))? {
            texts.entry(licence).or_default().insert(name.clone());
        }
    }
    let mut notices = list;
    for (licence, names) in texts {
        let names = Vec::from_iter(names).join(", ");
        write!(notices, "\n{}\nFrom {names}:\n\n{licence}\n", "=".repeat(80))?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("crates.txt"), notices)?)
}

fn metadata() -> Result<Value> {
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--locked", "--format-version=1", "--filter-platform=wasm32-wasip2"])
        .arg(format!("--filter-platform={}", env::var("TARGET")?))
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The crates from elsewhere that the binary or a built-in guest depends on at run time.
fn shipped(metadata: &Value) -> Vec<&Value> {
    let by_id = |list| BTreeMap::from_iter(items(list).map(|item| (text(&item["id"]), item)));
    let packages = by_id(&metadata["packages"]);
    let nodes = by_id(&metadata["resolve"]["nodes"]);
    let guests = Path::new(text(&metadata["workspace_root"])).join("guests");
    let is_root = |id: &&str| {
        packages[id]["name"] == "bulkhead"
            || Path::new(text(&packages[id]["manifest_path"])).starts_with(&guests)
    };
    let mut pending: Vec<_> = packages.keys().copied().filter(is_root).collect();
    let mut reached = BTreeSet::new();
    while let Some(id) = pending.pop() {
        let is_macro =
            items(&packages[id]["targets"]).any(|target| target["kind"][0] == "proc-macro");
        if !is_macro && reached.insert(id) {
            let is_linked =
                |edge: &&Value| items(&edge["dep_kinds"]).any(|of| of["kind"].is_null());
            pending
                .extend(items(&nodes[id]["deps"]).filter(is_linked).map(|edge| text(&edge["pkg"])));
        }
    }
    reached.iter().map(|id| packages[id]).filter(|package| !package["source"].is_null()).collect()
}

fn licences(manifest: &Path) -> Result<Vec<String>> {
    let mut licences = Vec::new();
    for entry in WalkDir::new(manifest.parent().unwrap_or(manifest)).max_depth(MAX_DEPTH) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if entry.file_type().is_file() && LICENCE_FILES.iter().any(|start| name.starts_with(start))
        {
            licences.push(String::from_utf8_lossy(&fs::read(entry.path())?).trim().to_owned());
        }
    }
    Ok(licences)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
