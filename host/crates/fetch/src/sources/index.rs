//! All that a download holds, by folder and name.

use std::collections::BTreeMap;
use std::sync::Arc;

use bulkhead_shares::Reservation;
use bytes::Bytes;

use crate::sources::git::Pack;
use crate::sources::tree::{MAX_ENTRIES, MAX_PATH_BYTES, too_many_entries};
use crate::sources::{Error, Result};

/// Linux's limit, so that a source which fits a disk fits here.
const MAX_NAME_BYTES: usize = 255;

/// What an entry takes in memory besides its name and content, in a map whose nodes are half full.
const ENTRY_OVERHEAD: usize = 160;
/// What a folder takes besides: its map's first node has room for eleven entries.
const FOLDER_OVERHEAD: usize = 720;

pub struct Index {
    folders: Vec<BTreeMap<Box<str>, Node>>,
    has_submodules: bool,
    weight: usize,
}

/// A position in [`Index::folders`].
pub type Folder = usize;

pub enum Node {
    Folder(Folder),
    File(Content),
    Link(Box<str>),
    /// A folder whose files are in another git repository.
    Submodule,
}

pub enum Content {
    Plain(Bytes),
    /// An object of a pack, which stays compressed until it is read.
    Packed(Arc<Pack>, usize),
}

/// An index that is being made, and counts against the memory budget as it grows.
pub struct Builder {
    index: Index,
    entries: usize,
    has_files: bool,
    reserved: usize,
    reservation: Reservation,
}

impl Index {
    pub const TOP: Folder = 0;

    /// About the bytes that it keeps in memory.
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn members(&self, folder: Folder) -> &BTreeMap<Box<str>, Node> {
        &self.folders[folder]
    }

    /// The name of a submodule in this folder or below it, if there is one.
    pub fn submodule_under(&self, folder: Folder) -> Option<&str> {
        let mut pending = Vec::from_iter(self.has_submodules.then_some(folder));
        while let Some(folder) = pending.pop() {
            for (name, node) in &self.folders[folder] {
                match node {
                    Node::Submodule => return Some(name),
                    Node::Folder(below) => pending.push(*below),
                    Node::File(_) | Node::Link(_) => {}
                }
            }
        }
        None
    }
}

impl Builder {
    /// `shared` is the bytes that its files will share, which the caller has reserved already.
    pub fn new(shared: usize) -> Self {
        Self {
            index: Index { folders: vec![BTreeMap::new()], has_submodules: false, weight: shared },
            entries: 0,
            has_files: false,
            reserved: 0,
            reservation: Reservation::default(),
        }
    }

    /// Counts bytes that the index will hold. Call it before they are allocated.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        self.index.weight += bytes;
        self.reserved += bytes;
        Ok(self.reservation.cover(self.reserved as u64)?)
    }

    /// The folder of this name, which is made if there is none.
    pub fn folder(&mut self, parent: Folder, name: &str) -> Result<Folder> {
        match self.index.folders[parent].get(name) {
            Some(Node::Folder(folder)) => Ok(*folder),
            _ => self.add_folder(parent, name),
        }
    }

    /// A new, empty folder.
    pub fn add_folder(&mut self, parent: Folder, name: &str) -> Result<Folder> {
        let folder = self.index.folders.len();
        self.add(parent, name, Node::Folder(folder))?;
        self.index.folders.push(BTreeMap::new());
        Ok(folder)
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
        self.reserve(ENTRY_OVERHEAD + name.len())?;
        match &node {
            Node::Folder(_) => self.reserve(FOLDER_OVERHEAD)?,
            Node::Link(target) => self.reserve(target.len())?,
            Node::File(_) => self.has_files = true,
            Node::Submodule => self.index.has_submodules = true,
        }
        self.index.folders[parent].insert(name.into(), node);
        Ok(())
    }

    /// A source with no files would be a program that composes nothing.
    pub fn finish(self) -> Result<Index> {
        if self.has_files { Ok(self.index) } else { Err(Error::invalid("it holds no files")) }
    }
}

impl Node {
    pub fn link(target: &[u8]) -> Result<Self> {
        if target.len() > MAX_PATH_BYTES {
            return Err(Error::invalid(format!("a link is longer than {MAX_PATH_BYTES} bytes")));
        }
        if target.len() > MAX_NAME_BYTES {
            // No module needs one, and following it would be slow. It leads nowhere.
            return Ok(Self::Link("/".into()));
        }
        Ok(Self::Link(String::from_utf8_lossy(target).into()))
    }
}
