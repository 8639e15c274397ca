//! Settings files, such as `kcl.yaml`.

use std::collections::BTreeMap;

use bulkhead_kcl_lang::formats::yaml;
use bulkhead_kcl_lang::source::{FileKind, Files, path};
use bulkhead_kcl_lang::value::Value;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::flags::{Switches, each};
use super::overrides::Override;
use super::{Flags, Tree, module, unusable};
use crate::data;
use crate::input::or_zero;

const DEFAULT_FILE: &str = "kcl.yaml";

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    #[serde(deserialize_with = "or_zero")]
    kcl_cli_configs: Configs,
    #[serde(deserialize_with = "or_zero")]
    kcl_options: Vec<Argument>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Configs {
    #[serde(alias = "file", deserialize_with = "or_zero")]
    files: Vec<String>,
    #[serde(deserialize_with = "or_zero")]
    overrides: Vec<String>,
    #[serde(deserialize_with = "or_zero")]
    path_selector: Vec<String>,
    #[serde(deserialize_with = "or_zero")]
    package_maps: BTreeMap<String, String>,
    #[serde(flatten)]
    switches: Switches,
}

#[derive(Deserialize)]
struct Argument {
    key: String,
    value: Box<RawValue>,
}

/// Adds the flags of the settings files. If none is named, that of the folder to run applies, or
/// else that of the command's working directory.
pub fn apply(tree: &Tree, mut flags: Flags) -> super::Result<Flags> {
    let file_in = |folder: &str| {
        Some(path::join(folder, DEFAULT_FILE))
            .filter(|file| tree.kind(file) == Some(FileKind::File))
    };
    if flags.settings.is_empty()
        && let [folder] = &flags.entries[..]
        && let Some(file) = file_in(folder)
    {
        let own = read(tree, &[file])?;
        if !own.entries.is_empty() {
            flags.entries.clear();
        }
        return Ok(own.below(flags));
    }
    if flags.settings.is_empty() {
        flags.settings.extend(tree.workdir().and_then(file_in));
    }
    Ok(read(tree, &flags.settings)?.below(flags))
}

/// The flags that these files hold. Later files win.
fn read(tree: &Tree, files: &[String]) -> super::Result<Flags> {
    files.iter().try_fold(Flags::default(), |earlier, file| {
        let flags = read_one(tree, file).map_err(|error| unusable(file, error.message()))?;
        Ok(earlier.below(flags))
    })
}

fn read_one(tree: &Tree, file: &str) -> bulkhead_sdk::Result<Flags> {
    let text = tree.text(file)?;
    let File { kcl_cli_configs: configs, kcl_options } =
        match yaml::read(&text).map_err(data::refused)? {
            Value::None => File::default(),
            content => data::decode("", &data::to_json(&content)?)?,
        };
    let folder = path::parent(file).unwrap_or(".");
    let locate = |path: &String| module::locate(tree, folder, path);
    // A string is what would follow `-D name=`.
    let argument = |Argument { key, value }| {
        (key, serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned()))
    };
    Ok(Flags {
        entries: configs.files.iter().map(locate).collect(),
        externals: configs.package_maps.iter().map(|(n, at)| (n.clone(), locate(at))).collect(),
        overrides: each("overrides", &configs.overrides, Override::parse)?,
        arguments: kcl_options.into_iter().map(argument).collect(),
        selectors: configs.path_selector,
        switches: configs.switches,
        ..Flags::default()
    })
}
