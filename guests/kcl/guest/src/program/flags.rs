//! The choices of KCL's command line, wherever they were made.

use bulkhead_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use super::overrides::Override;
use super::{Tree, module};
use crate::input::Config;

#[derive(Default)]
pub struct Flags {
    /// The files and folders of the main package.
    pub entries: Vec<String>,
    /// Packages from elsewhere: the name that imports each, and its folder. The first wins.
    pub externals: Vec<(String, String)>,
    /// The dependencies that would have to be downloaded.
    pub unfetched: Vec<String>,
    pub settings: Vec<String>,
    pub overrides: Vec<Override>,
    pub arguments: Vec<(String, String)>,
    pub selectors: Vec<String>,
    pub switches: Switches,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Switches {
    pub disable_none: bool,
    pub show_hidden: bool,
    pub sort_keys: bool,
    pub strict_range_check: bool,
}

impl Flags {
    pub fn of(config: Config) -> Result<Self> {
        let Config { disable_none, show_hidden, sort_keys, strict_range_check, .. } = config;
        Ok(Self {
            settings: config.settings,
            overrides: each("overrides", &config.overrides, Override::parse)?,
            arguments: each("arguments", &config.arguments, argument)?,
            selectors: config.path_selectors,
            switches: Switches { disable_none, show_hidden, sort_keys, strict_range_check },
            ..Self::default()
        })
    }

    /// Adds dependencies that are written as in `kcl.mod`.
    pub fn depend_on(&mut self, dependencies: &str) -> Result<()> {
        if !dependencies.is_empty() {
            module::add_dependencies(self, ".", toml::from_str(dependencies)?);
        }
        Ok(())
    }

    /// Gives its paths the form that the tree's have.
    pub(super) fn locate(&mut self, tree: &Tree) {
        let folders = self.externals.iter_mut().map(|(_, folder)| folder);
        for path in self.entries.iter_mut().chain(&mut self.settings).chain(folders) {
            *path = tree.locate(path);
        }
    }

    /// Both sets of flags. Where they disagree, `upper` wins.
    pub(super) fn below(self, upper: Self) -> Self {
        fn chain<T>(first: Vec<T>, second: Vec<T>) -> Vec<T> {
            first.into_iter().chain(second).collect()
        }
        let (a, b) = (self.switches, upper.switches);
        Self {
            entries: if upper.entries.is_empty() { self.entries } else { upper.entries },
            externals: chain(upper.externals, self.externals),
            unfetched: chain(upper.unfetched, self.unfetched),
            settings: Vec::new(),
            overrides: chain(self.overrides, upper.overrides),
            arguments: chain(self.arguments, upper.arguments),
            selectors: chain(self.selectors, upper.selectors),
            switches: Switches {
                disable_none: a.disable_none || b.disable_none,
                show_hidden: a.show_hidden || b.show_hidden,
                sort_keys: a.sort_keys || b.sort_keys,
                strict_range_check: a.strict_range_check || b.strict_range_check,
            },
        }
    }
}

/// Parses each text of a list. An error points at the one at fault.
pub(super) fn each<T>(
    field: &str,
    texts: &[String],
    parse: fn(&str) -> Result<T>,
) -> Result<Vec<T>> {
    let parse = |(at, text): (_, &String)| parse(text).map_err(|e| e.at(&format!("/{field}/{at}")));
    texts.iter().enumerate().map(parse).collect()
}

pub(super) fn argument(text: &str) -> Result<(String, String)> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err(Error::new("write an argument as name=value")),
    }
}
