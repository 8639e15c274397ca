//! Finds and reads the files of a package.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use bulkhead_krm::yaml::{Layout, Node};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, FileType};

use super::ignore::{FILE as IGNORE_FILE, Rules};
use super::transaction::{self, STAGE, digest};
use super::{File, KPTFILE, Package, is_private};
use crate::console::Console;
use crate::{MAX_BYTES, resource, stream};

/// Far beyond any real package. The walk recurses, and holds a folder open at each level.
const MAX_FOLDER_DEPTH: usize = 100;

/// A file that cannot be read, by its path from the root.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadFile(String);

impl BadFile {
    /// The package, if the file is its Kptfile.
    pub fn subpackage(&self) -> Option<&str> {
        self.0.strip_suffix(KPTFILE)?.strip_suffix('/')
    }

    pub fn hint(&self) -> Option<String> {
        (!self.0.ends_with(KPTFILE))
            .then(|| format!("If {} holds no resources, list it in {IGNORE_FILE}.", self.0))
    }
}

impl Package {
    /// Reads a folder, or one file. Each resource's path starts from the folder.
    pub fn read(path: &Path, console: &mut Console) -> Result<(Self, Vec<Node>)> {
        let cannot_read = || format!("cannot read {}", path.display());
        let mut folder = path.canonicalize().with_context(cannot_read)?;
        if path.is_symlink() {
            let here = env::current_dir().unwrap_or_default();
            let target = folder.strip_prefix(here).unwrap_or(&folder);
            let target = if target == "" { Path::new(".") } else { target };
            console.line(format_args!(
                "[WARN] resolved symlink {path:?} to {target:?}, please note that the symlinks \
                 within the package are ignored"
            ));
        }
        let only = folder.file_name().filter(|_| folder.is_file()).map(OsStr::to_owned);
        if only.is_some() {
            folder.pop();
        }
        let dir = Dir::open_ambient_dir(&folder, ambient_authority()).with_context(cannot_read)?;
        let package =
            Self { folder, dir: dir.try_clone()?, packages: Vec::new(), files: BTreeMap::new() };
        let mut walk = Walk { package, resources: Vec::new(), bytes: 0, console };
        match only {
            Some(name) => walk.file(&dir, &name, text_of(&name)?)?,
            None => walk.folder(&dir, ".", &Rules::default(), 0)?,
        }
        Ok((walk.package, walk.resources))
    }
}

struct Walk<'a, 'b> {
    package: Package,
    resources: Vec<Node>,
    bytes: u64,
    console: &'a mut Console<'b>,
}

fn text_of(name: &OsStr) -> Result<&str> {
    name.to_str().ok_or_else(|| anyhow!("the name {name:?} is not UTF-8; rename it"))
}

fn holds_resources(name: &str) -> bool {
    name == KPTFILE || [".yaml", ".yml", ".json"].iter().any(|ending| name.ends_with(ending))
}

/// What the first indented line starts with.
fn first_indent(text: &str) -> Option<&str> {
    let mut indents =
        text.lines().filter_map(|line| Some(&line[..line.find(|c| c != ' ' && c != '\t')?]));
    indents.find(|indent| !indent.is_empty())
}

impl Walk<'_, '_> {
    fn folder(&mut self, dir: &Dir, path: &str, ignored: &Rules, depth: usize) -> Result<()> {
        ensure!(
            depth <= MAX_FOLDER_DEPTH,
            "{path}: folders nest more than {MAX_FOLDER_DEPTH} deep"
        );
        if dir.symlink_metadata(STAGE).is_ok()
            && transaction::recover(&self.package.folder.join(path))?
        {
            self.console.line(format_args!(
                "[WARN] finished writing {path:?}, which an earlier run had begun"
            ));
        }
        let entries = dir
            .entries()?
            .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))));
        let entries: BTreeMap<_, FileType> =
            entries.collect::<Result<_, _>>().context(path.to_owned())?;
        // Each package has its own rules, and those of its parent end at its folder.
        let own;
        let ignored =
            if depth == 0 || entries.get(OsStr::new(KPTFILE)).is_some_and(FileType::is_file) {
                self.package.packages.push(path.into());
                own = self.ignore_rules(path).with_context(|| resource::join(path, IGNORE_FILE))?;
                &own
            } else {
                ignored
            };
        for (name, kind) in entries {
            let shown = name.to_string_lossy();
            let inner = resource::join(path, &shown);
            if is_private(&shown) || ignored.ignores(&inner, kind.is_dir()) {
                continue;
            }
            if kind.is_dir() {
                text_of(&name)?;
                let dir = dir.open_dir(&name).with_context(|| inner.clone())?;
                self.folder(&dir, &inner, ignored, depth + 1)?;
            } else if kind.is_file() && holds_resources(&shown) {
                text_of(&name)?;
                self.file(dir, &name, &inner)?;
            } else if holds_resources(&shown)
                || kind.is_symlink() && self.package.folder.join(&inner).is_dir()
            {
                self.console.line(format_args!(
                    "[WARN] ignoring {inner:?}, which is a link or a special file"
                ));
            }
        }
        Ok(())
    }

    fn ignore_rules(&self, folder: &str) -> Result<Rules> {
        let dir = &self.package.dir;
        let path = resource::join(folder, IGNORE_FILE);
        if !dir.is_file(&path) {
            return Ok(Rules::default());
        }
        Rules::parse(&stream::read_text(dir.open(&path)?)?, folder)
    }

    fn file(&mut self, dir: &Dir, name: &OsStr, path: &str) -> Result<()> {
        let read = || {
            let bytes = stream::read_bytes(dir.open(name)?)?;
            let text = stream::decode(&bytes)?;
            let documents = bulkhead_krm::yaml::parse(&text)?;
            let layout = Layout::unusual(&text, &documents);
            let resources = stream::resources(documents, Some(path))?;
            let tidy = (!resources.is_empty()).then(|| stream::unwrap(resources.clone()));
            let file = File {
                digest: digest(&bytes),
                tidy_digest: tidy.map(|text| digest(text.as_bytes())),
                layout,
                json_indent: first_indent(&text)
                    .filter(|_| path.ends_with(".json"))
                    .map(Into::into),
                has_bom: bytes.starts_with("\u{feff}".as_bytes()),
                has_crlf: text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')),
            };
            anyhow::Ok((file, resources, bytes.len()))
        };
        let (file, resources, size) = read().with_context(|| BadFile(path.into()))?;
        self.bytes += size as u64;
        ensure!(
            self.bytes <= MAX_BYTES,
            "the package is larger than {} MiB; split it, or list files in {IGNORE_FILE}",
            MAX_BYTES >> 20
        );
        self.package.files.insert(path.into(), file);
        self.resources.extend(resources);
        Ok(())
    }
}
