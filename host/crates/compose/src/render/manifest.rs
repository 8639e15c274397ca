//! Reads Kubernetes objects from files and folders, and says where a fault in one is.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use bulkhead_yaml::Document;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;
use walkdir::WalkDir;

use crate::render::console::Console;
use crate::render::object::Object;

/// In place of a file's path.
pub(crate) const STANDARD_INPUT: &str = "-";
const STANDARD_INPUT_NAME: &str = "<stdin>";

/// A mapping from a file.
pub(crate) struct Manifest {
    file: Arc<Path>,
    document: Document,
}

impl Manifest {
    pub fn object(&self) -> &Value {
        &self.document.value
    }

    /// `FILE:LINE:COLUMN` of a field, or of the nearest one above it.
    pub fn place(&self, path: &[&str]) -> String {
        format!("{}:{}", self.file.display(), self.document.position(path))
    }

    pub fn error(&self, path: &[&str], message: impl Display) -> Error {
        anyhow!("{}: {message}", self.place(path))
    }

    /// The text of a field that must have some.
    pub fn require(&self, path: &[&str]) -> Result<&str> {
        let field = path.join(".");
        match self.object().at(path) {
            Value::String(text) if !text.is_empty() => Ok(text),
            Value::String(_) | Value::Null => Err(self.error(path, format!("{field} is missing"))),
            _ => Err(self.error(path, format!("{field} must be a string; put it in quotes"))),
        }
    }

    /// Checks `labels` or `annotations`. Crossplane sees none of them if one is not a string.
    pub fn check_strings(&self, field: &str) -> Result<()> {
        let members = self.object().at(&["metadata", field]).as_object();
        match members
            .into_iter()
            .flatten()
            .find(|(_, value)| !value.is_string() && !value.is_null())
        {
            Some((key, _)) => Err(self.error(
                &["metadata", field, key],
                format!(
                    "the value of {key:?} in metadata.{field} must be a string; put it in quotes"
                ),
            )),
            None => Ok(()),
        }
    }

    /// Errors quote the values that do not fit, so this is not for Secrets.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(self.object()).map_err(|error| {
            let path = error.path().iter().map(|segment| match segment {
                Segment::Seq { index } => index.to_string(),
                named => named.to_string(),
            });
            anyhow!("{}:{}: {error}", self.file.display(), self.document.position(path))
        })
    }
}

/// Reads a file that holds one object, of `kind` if that is given. Of several, the first counts.
pub(crate) fn read_one(
    path: &Path,
    kind: Option<&str>,
    console: &mut Console<impl Write>,
) -> Result<Manifest> {
    let (fitting, others): (Vec<_>, Vec<_>) = read_file(path)?
        .into_iter()
        .partition(|found| kind.is_none_or(|kind| found.object().kind() == kind));
    let mut fitting = fitting.into_iter();
    let Some(first) = fitting.next() else {
        return Err(match (kind, others.first()) {
            (Some(kind), Some(other)) => {
                let found = other.require(&["kind"])?;
                other.error(
                    &["kind"],
                    format!("expected kind {kind}, found {found}; check the arguments"),
                )
            }
            _ => anyhow!("{}: the file is empty", name_of(path).display()),
        });
    };
    if let Some(second) = fitting.next() {
        console
            .warn(second.error(&[], "only the file's first object is used, and this one is not"));
    }
    Ok(first)
}

/// Reads a file, or the YAML files directly in a folder.
pub(crate) fn read_all(path: &Path) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for file in files(path, &["yaml", "yml"], 1)? {
        manifests.extend(read_file(&file)?);
    }
    Ok(manifests)
}

/// A file itself, or a folder's files by name, down to `depth`.
pub(crate) fn files(path: &Path, extensions: &[&str], depth: usize) -> Result<Vec<PathBuf>> {
    if path == STANDARD_INPUT || !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(path).max_depth(depth).sort_by_file_name() {
        let file = entry.with_context(|| format!("cannot list {}", path.display()))?.into_path();
        if file.extension().is_some_and(|found| extensions.iter().any(|e| found == *e))
            && !file.is_dir()
        {
            files.push(file);
        }
    }
    ensure!(
        !files.is_empty(),
        "{}: the folder has no .{} files",
        path.display(),
        extensions.join(" or .")
    );
    Ok(files)
}

/// Reads a file's objects.
pub(crate) fn read_file(path: &Path) -> Result<Vec<Manifest>> {
    let file: Arc<Path> = name_of(path).into();
    let mut manifests = Vec::new();
    for document in documents(path)?.into_iter().flat_map(objects_of) {
        let manifest = Manifest { file: file.clone(), document };
        if !manifest.object().is_object() {
            return Err(manifest.error(&[], "expected a mapping, with apiVersion and kind"));
        }
        manifests.push(manifest);
    }
    Ok(manifests)
}

/// Reads a file, or standard input.
pub(crate) fn documents(path: &Path) -> Result<Vec<Document>, bulkhead_yaml::Error> {
    if path != STANDARD_INPUT {
        return bulkhead_yaml::read_file(path);
    }
    let bytes = bulkhead_yaml::read_bytes(STANDARD_INPUT_NAME, Ok(std::io::stdin()))?;
    bulkhead_yaml::decode(STANDARD_INPUT_NAME, &bytes)
}

fn name_of(path: &Path) -> &Path {
    if path == STANDARD_INPUT { Path::new(STANDARD_INPUT_NAME) } else { path }
}

/// A document itself, or its items if it is a `List` as `kubectl get -o yaml` prints it.
pub fn objects_of(mut document: Document) -> Vec<Document> {
    let is_list = document.value.kind().ends_with("List") && document.value.name().is_empty();
    let items = is_list.then(|| document.take_items("items")).flatten();
    items.unwrap_or_else(|| vec![document])
}
