//! A read-only tree of files, in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

use crate::sources::git::Pack;
use crate::sources::{Error, Result};

/// Files and folders in a source. All of KCL's public modules together have a tenth of this.
pub const MAX_ENTRIES: usize = 250_000;
/// The largest generated schemas take a few megabytes a file.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// Linux's limits, so that a source which fits a disk fits here.
const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS_FOLLOWED: usize = 8;

/// What an entry takes in memory besides its name and content.
const ENTRY_OVERHEAD: usize = 96;

/// What is at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A file.
    File,
    /// A folder.
    Folder,
}

/// The files of a source. Paths are relative to its root; no path and no link leads out of it.
#[derive(Clone)]
pub struct Tree {
    index: Arc<Index>,
    root: Folder,
    start: String,
}

/// A file that was found, and is not read yet.
pub struct File<'a>(&'a Content);

/// All that a download holds.
pub struct Index {
    folders: Vec<BTreeMap<Box<str>, Node>>,
    entries: usize,
    weight: usize,
}

/// A position in [`Index::folders`].
pub type Folder = usize;

pub enum Node {
    Folder(Folder),
    File(Content),
    Link(Box<str>),
}

pub enum Content {
    Plain(Bytes),
    /// An object of a pack, which stays compressed until it is read.
    Packed(Arc<Pack>, usize),
}

enum Found<'a> {
    Folder(Folder),
    File(&'a Content),
}

impl Index {
    pub const TOP: Folder = 0;

    /// `held` is the bytes that its files will share.
    pub fn new(held: usize) -> Self {
        Self { folders: vec![BTreeMap::new()], entries: 0, weight: held }
    }

    /// About the bytes that it keeps in memory.
    pub fn weight(&self) -> usize {
        self.weight
    }

    /// The folder of this name, which is made if there is none.
    pub fn folder(&mut self, parent: Folder, name: &str) -> Result<Folder> {
        match self.folders[parent].get(name) {
            Some(Node::Folder(folder)) => Ok(*folder),
            _ => self.add_folder(parent, name),
        }
    }

    /// A new, empty folder.
    pub fn add_folder(&mut self, parent: Folder, name: &str) -> Result<Folder> {
        self.add(parent, name, Node::Folder(self.folders.len()))?;
        self.folders.push(BTreeMap::new());
        Ok(self.folders.len() - 1)
    }

    /// A later entry replaces an earlier one of its name.
    pub fn add(&mut self, parent: Folder, name: &str, node: Node) -> Result<()> {
        if name.len() > MAX_NAME_BYTES {
            return Err(Error::invalid(format!("a name is longer than {MAX_NAME_BYTES} bytes")));
        }
        if matches!(name, "" | "." | "..") || name.contains('/') {
            return Err(Error::invalid(format!("it holds an entry named {name:?}")));
        }
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(too_many_entries());
        }
        self.weight += ENTRY_OVERHEAD + name.len();
        self.weight += match &node {
            Node::File(Content::Plain(content)) => content.len(),
            Node::Link(target) => target.len(),
            _ => 0,
        };
        self.folders[parent].insert(name.into(), node);
        Ok(())
    }
}

impl Node {
    pub fn link(target: &[u8]) -> Result<Self> {
        match target.len() <= MAX_NAME_BYTES {
            true => Ok(Self::Link(String::from_utf8_lossy(target).into())),
            // No module needs one, and following it would be slow. It leads nowhere.
            false if target.len() <= MAX_PATH_BYTES => Ok(Self::Link("/".into())),
            false => Err(Error::invalid(format!("a link is longer than {MAX_PATH_BYTES} bytes"))),
        }
    }
}

pub fn too_many_entries() -> Error {
    Error::invalid(format!("it holds more than {MAX_ENTRIES} files and folders"))
}

pub fn too_large(what: &str, limit: u64) -> Error {
    Error::invalid(format!("{what} unpacks to more than the limit of {} MiB", limit >> 20))
}

impl Tree {
    /// The part of a download that is at `path`: a folder, or the folder that holds a file.
    pub(crate) fn at(index: Arc<Index>, path: &str) -> Result<Self> {
        let whole = Self { index, root: Index::TOP, start: ".".into() };
        let (folder, start) = match whole.kind(path)? {
            Some(Kind::File) => path.rsplit_once('/').unwrap_or((".", path)),
            _ => (path, "."),
        };
        match whole.find(folder)? {
            Some(Found::Folder(root)) => Ok(Self { root, start: start.into(), ..whole }),
            _ => Err(Error::invalid(format!("it holds no file or folder {path:?}"))),
        }
    }

    /// The path of the file or folder that the reference named.
    pub fn start(&self) -> &str {
        &self.start
    }

    /// About the bytes that it keeps in memory.
    pub fn weight(&self) -> usize {
        self.index.weight
    }

    /// What is at a path, if anything.
    pub fn kind(&self, path: &str) -> Result<Option<Kind>> {
        Ok(self.find(path)?.map(|found| match found {
            Found::Folder(_) => Kind::Folder,
            Found::File(_) => Kind::File,
        }))
    }

    /// The file at a path, if there is one.
    pub fn file(&self, path: &str) -> Result<Option<File<'_>>> {
        match self.find(path)? {
            Some(Found::File(content)) => Ok(Some(File(content))),
            Some(Found::Folder(_)) => Err(Error::invalid(format!("{path:?} is a folder"))),
            None => Ok(None),
        }
    }

    /// The members of the folder at a path, sorted by name, without links that lead nowhere.
    pub fn entries(&self, path: &str) -> Result<Option<impl Iterator<Item = (&str, Kind)>>> {
        let mut above = Vec::new();
        let Some(Found::Folder(folder)) = self.walk(&mut above, self.root, path, &mut 0)? else {
            return Ok(None);
        };
        Ok(Some(self.index.folders[folder].iter().filter_map(move |(name, node)| {
            let kind = match node {
                Node::Folder(_) => Kind::Folder,
                Node::File(_) => Kind::File,
                Node::Link(_) => {
                    match self.walk(&mut above.clone(), folder, name, &mut 0).ok()?? {
                        Found::Folder(_) => Kind::Folder,
                        Found::File(_) => Kind::File,
                    }
                }
            };
            Some((&**name, kind))
        })))
    }

    fn find(&self, path: &str) -> Result<Option<Found<'_>>> {
        self.walk(&mut Vec::new(), self.root, path, &mut 0)
    }

    /// Follows a path from a folder. `above` is the folders between the root and that one.
    fn walk(
        &self,
        above: &mut Vec<Folder>,
        from: Folder,
        path: &str,
        links: &mut usize,
    ) -> Result<Option<Found<'_>>> {
        let outside = || Error::invalid("a path or a link leads out of the source");
        if path.len() > MAX_PATH_BYTES {
            return Err(Error::invalid(format!("a path is longer than {MAX_PATH_BYTES} bytes")));
        }
        if path.starts_with('/') {
            return Err(outside());
        }
        let mut here = Found::Folder(from);
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            let Found::Folder(folder) = here else { return Ok(None) };
            here = match self.index.folders[folder].get(name) {
                None if name == ".." => Found::Folder(above.pop().ok_or_else(outside)?),
                None => return Ok(None),
                Some(Node::File(content)) => Found::File(content),
                Some(Node::Folder(below)) => {
                    above.push(folder);
                    Found::Folder(*below)
                }
                Some(Node::Link(target)) => {
                    *links += 1;
                    if *links > MAX_LINKS_FOLLOWED {
                        return Err(Error::invalid("a path leads through too many links"));
                    }
                    let Some(found) = self.walk(above, folder, target, links)? else {
                        return Ok(None);
                    };
                    found
                }
            };
        }
        Ok(Some(here))
    }
}

impl File<'_> {
    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        match self.0 {
            Content::Plain(content) => content.len() as u64,
            Content::Packed(pack, object) => pack.size(*object),
        }
    }

    /// The bytes that reading it will unpack or copy.
    pub fn cost(&self) -> u64 {
        match self.0 {
            Content::Plain(content) => content.len() as u64,
            Content::Packed(pack, object) => pack.cost(*object),
        }
    }

    /// Its content.
    pub fn read(&self) -> Result<Vec<u8>> {
        match self.0 {
            Content::Plain(content) => Ok(content.to_vec()),
            Content::Packed(pack, object) => pack.read(*object),
        }
    }
}
