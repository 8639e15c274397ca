//! The files that a program can see.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A file.
    File,
    /// A folder.
    Folder,
}

/// A read-only tree of files. Its paths are those that [`path::join`](crate::source::path::join) gives.
pub trait Files {
    /// What is at a path, if anything.
    fn kind(&self, path: &str) -> Option<FileKind>;

    /// A file's content.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The names in a folder, sorted.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;
}

/// Files held in memory, by path.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<String, String>);

impl<P: Into<String>, T: Into<String>> FromIterator<(P, T)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, text)| (path.into(), text.into())).collect())
    }
}

impl MemoryFiles {
    fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder == "." { String::new() } else { format!("{folder}/") };
        self.0.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl Files for MemoryFiles {
    fn kind(&self, path: &str) -> Option<FileKind> {
        if self.0.contains_key(path) {
            Some(FileKind::File)
        } else {
            self.below(path).next().map(|_| FileKind::Folder)
        }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.clone().into_bytes())
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let names: BTreeSet<_> = self.below(folder).flat_map(|p| p.split('/').next()).collect();
        Ok(names.into_iter().map(str::to_owned).collect())
    }
}
