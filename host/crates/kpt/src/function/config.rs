//! A function's config, from a file or from `KEY=VALUE` pairs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bulkhead_krm::yaml::Node;

use crate::args::{self, Config};
use crate::{resource, stream};

pub fn of_data(kind: &str, pairs: &[(String, String)]) -> Node {
    let mut data = Node::map();
    for (key, value) in pairs {
        data.set(key, Node::string(value));
    }
    Node::map_of([
        ("apiVersion", Node::string("v1")),
        ("kind", Node::string(kind)),
        ("metadata", Node::map_of([("name", Node::string("function-input"))])),
        ("data", data),
    ])
}

pub fn from_file(path: &Path) -> Result<Node> {
    read(File::open(path), path, path)
}

/// `path` is what the user wrote, and `place` is where that leads.
pub fn read(file: io::Result<impl Read>, path: &Path, place: &Path) -> Result<Node> {
    let file = match file {
        Ok(file) => file,
        Err(error) => {
            let is_missing = error.kind() == io::ErrorKind::NotFound;
            let cause =
                if is_missing { "no such file or directory".into() } else { error.to_string() };
            bail!(
                "failed to open functionConfig from path {path:?}: open {}: {cause}",
                place.display()
            );
        }
    };
    let configs = stream::read_text(file)
        .and_then(|text| stream::resources(bulkhead_krm::yaml::parse(&text)?, None));
    let mut configs = configs.with_context(|| format!("failed to read functionConfig {path:?}"))?;
    let count = configs.len();
    ensure!(
        count <= 1,
        "functionConfig {path:?} must not contain more than one config, got {count}"
    );
    let config = configs.pop().with_context(|| format!("functionConfig {path:?} is empty"))?;
    resource::check(&config).with_context(|| format!("functionConfig {path:?}"))?;
    Ok(resource::into_document(config).0)
}

impl Config {
    pub fn is_given(&self) -> bool {
        self.fn_config.is_some() || !self.data.is_empty()
    }

    /// A first argument with no `=` is the config's kind.
    pub fn kind_and_pairs(&self) -> Result<(&str, Vec<(String, String)>)> {
        match self.data.split_first() {
            Some((kind, rest)) if !kind.contains('=') => Ok((kind, args::pairs(rest)?)),
            _ => Ok(("ConfigMap", args::pairs(&self.data)?)),
        }
    }

    /// With neither a file nor arguments, it is an empty ConfigMap.
    pub fn load(&self) -> Result<Node> {
        let Some(path) = &self.fn_config else {
            return self.kind_and_pairs().map(|(kind, pairs)| of_data(kind, &pairs));
        };
        ensure!(
            self.data.is_empty(),
            "function arguments can only be specified without function config file"
        );
        ensure!(path.exists(), "missing function config file: {}", path.display());
        from_file(path)
    }
}
