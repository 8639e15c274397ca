//! A read-only tree of files, in memory.

use std::sync::Arc;

use crate::sources::index::{Content, Folder, Index, Node};
use crate::sources::{Error, Result};

/// Files and folders in a source. All of KCL's public modules together have a tenth of this.
pub const MAX_ENTRIES: usize = 250_000;
/// The largest generated schemas take a few megabytes a file.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// Linux's limit, so that a source which fits a disk fits here.
pub const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS_FOLLOWED: usize = 8;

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

enum Found<'a> {
    Folder(Folder),
    File(&'a Content),
    Submodule(&'a str),
}

impl Found<'_> {
    fn kind(self) -> Kind {
        match self {
            Self::Folder(_) | Self::Submodule(_) => Kind::Folder,
            Self::File(_) => Kind::File,
        }
    }
}

pub fn too_many_entries() -> Error {
    Error::invalid(format!("it holds more than {MAX_ENTRIES} files and folders"))
}

pub fn too_large(what: &str, limit: u64) -> Error {
    Error::invalid(format!("{what} unpacks to more than the limit of {} MiB", limit >> 20))
}

fn submodule(name: &str) -> Error {
    Error::invalid(format!(
        "{name:?} is a git submodule, whose files are not fetched; name its repository as a \
         dependency or as the source, or name a folder that holds no submodule"
    ))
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
            Some(Found::Submodule(name)) => Err(submodule(name)),
            _ => Err(Error::invalid(format!("it holds no file or folder {path:?}"))),
        }
    }

    /// A program that looks for its own files would take those of a submodule for absent.
    pub(crate) fn refuse_submodules(&self) -> Result<()> {
        self.index.submodule_under(self.root).map_or(Ok(()), |name| Err(submodule(name)))
    }

    /// The path of the file or folder that the reference named.
    pub fn start(&self) -> &str {
        &self.start
    }

    /// About the bytes that it keeps in memory.
    pub fn weight(&self) -> usize {
        self.index.weight()
    }

    /// What is at a path, if anything.
    pub fn kind(&self, path: &str) -> Result<Option<Kind>> {
        Ok(self.find(path)?.map(Found::kind))
    }

    /// The file at a path, if there is one.
    pub fn file(&self, path: &str) -> Result<Option<File<'_>>> {
        match self.find(path)? {
            Some(Found::File(content)) => Ok(Some(File(content))),
            Some(_) => Err(Error::invalid(format!("{path:?} is a folder"))),
            None => Ok(None),
        }
    }

    /// The members of the folder at a path, sorted by name, without links that lead nowhere.
    pub fn entries(&self, path: &str) -> Result<Option<impl Iterator<Item = (&str, Kind)>>> {
        let mut above = Vec::new();
        let folder = match self.walk(&mut above, self.root, path, &mut 0)? {
            Some(Found::Folder(folder)) => folder,
            Some(Found::Submodule(name)) => return Err(submodule(name)),
            Some(Found::File(_)) | None => return Ok(None),
        };
        Ok(Some(self.index.members(folder).iter().filter_map(move |(name, node)| {
            let kind = match node {
                Node::Folder(_) | Node::Submodule => Kind::Folder,
                Node::File(_) => Kind::File,
                Node::Link(_) => self.walk(&mut above.clone(), folder, name, &mut 0).ok()??.kind(),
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
            let folder = match here {
                Found::Folder(folder) => folder,
                Found::Submodule(name) => return Err(submodule(name)),
                Found::File(_) => return Ok(None),
            };
            here = match self.index.members(folder).get_key_value(name) {
                None if name == ".." => Found::Folder(above.pop().ok_or_else(outside)?),
                None => return Ok(None),
                Some((name, Node::Submodule)) => Found::Submodule(name),
                Some((_, Node::File(content))) => Found::File(content),
                Some((_, Node::Folder(below))) => {
                    above.push(folder);
                    Found::Folder(*below)
                }
                Some((_, Node::Link(target))) => {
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

    /// The most memory that reading it takes at once. A small file may be built on a large one.
    pub fn peak(&self) -> u64 {
        match self.0 {
            Content::Plain(content) => content.len() as u64,
            Content::Packed(pack, object) => pack.peak(*object),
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
