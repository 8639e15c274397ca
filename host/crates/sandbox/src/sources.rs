//! The `sources` import: the directories that the operator names, read-only, through cap-std,
//! and the trees that `fetching` brings.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use anyhow::Context as _;
use bulkhead_shares::leave_network_thread;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, MetadataExt};
use wasmtime::Result;
use wasmtime::component::Resource;

use crate::bindings::sources::{Entry, EntryKind, Error, FetchOptions, Host, HostSource};
use crate::{Context, fetching};

/// A system call, in the items that `Meter::charge_items` counts.
const ITEMS_PER_SYSTEM_CALL: usize = 200;

/// Linux's `PATH_MAX`. A longer path names nothing, and would only fill [`Reads`].
const MAX_PATH_BYTES: usize = 4096;

/// A directory whose files guests may read.
#[derive(Debug, Clone)]
pub struct SourceDir {
    /// Where it is.
    pub path: PathBuf,
    /// The absolute path by which inputs name it, if that is not its own.
    pub mount: Option<PathBuf>,
    /// Whether a command has found it among its user's own files. A link in it may then lead anywhere,
    /// and only an absolute path names it.
    pub is_found: bool,
}

impl From<PathBuf> for SourceDir {
    fn from(path: PathBuf) -> Self {
        Self { path, mount: None, is_found: false }
    }
}

struct OpenDir {
    dir: Dir,
    /// Both are absolute.
    path: PathBuf,
    mount: PathBuf,
    /// The file system's root, if a link may lead out of the directory.
    root: Option<Dir>,
}

/// The directories that the operator names.
pub struct SourceDirs(Vec<OpenDir>);

/// What a guest has opened.
pub enum Source {
    /// A file or a folder in one of those directories.
    Local(Local),
    /// A download.
    Fetched(bulkhead_fetch::sources::Tree),
}

/// One of those directories, and the path in it that a reference named.
pub struct Local {
    dir: usize,
    start: String,
}

/// What changes when a file does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileStamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

/// Each path that a guest looked at, and what it found.
#[derive(Default)]
pub struct Reads(HashMap<(usize, String), Option<FileStamp>>);

impl SourceDirs {
    pub fn open(dirs: &[SourceDir]) -> anyhow::Result<Self> {
        let open = |SourceDir { path, mount, is_found }: &SourceDir| {
            let dir = Dir::open_ambient_dir(path, ambient_authority())
                .with_context(|| format!("cannot open the source directory {}", path.display()))?;
            let path = std::path::absolute(path)?;
            let mount = mount.clone().unwrap_or_else(|| path.clone());
            let root = is_found.then(|| Dir::open_ambient_dir("/", ambient_authority()));
            Ok(OpenDir { dir, path, mount, root: root.transpose()? })
        };
        dirs.iter().map(open).collect::<anyhow::Result<_>>().map(Self)
    }

    /// Where a reference could be: a relative one in each directory, an absolute one in those that
    /// it begins with.
    fn candidates(&self, reference: &str) -> Vec<Local> {
        let reference = Path::new(reference);
        let within = |(dir, OpenDir { mount, root, .. }): (usize, &OpenDir)| {
            let below = if reference.is_absolute() {
                reference.strip_prefix(mount).ok()?
            } else if root.is_some() {
                return None;
            } else {
                reference
            };
            let names: Vec<_> = below
                .iter()
                .filter(|name| *name != ".")
                .map(|name| name.to_string_lossy())
                .collect();
            Some(Local { dir, start: if names.is_empty() { ".".into() } else { names.join("/") } })
        };
        self.0.iter().enumerate().filter_map(within).collect()
    }

    /// Calls `visit` with a directory, and the path in it that leads to a guest's `path`.
    fn at<T>(
        &self,
        index: usize,
        path: impl AsRef<Path>,
        visit: impl FnOnce(&Dir, &Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let OpenDir { dir, path: absolute, root, .. } = &self.0[index];
        let path = path.as_ref();
        // A link may lead out, but the guest's own path may not.
        let leads_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        match root.as_ref().filter(|_| path.components().all(leads_down)) {
            Some(root) => {
                let target = absolute.join(path).canonicalize()?;
                visit(root, target.strip_prefix("/").map_err(io::Error::other)?)
            }
            None => visit(dir, path),
        }
    }

    fn metadata(&self, index: usize, path: impl AsRef<Path>) -> io::Result<Metadata> {
        self.at(index, path, |dir, path| dir.metadata(path))
    }
}

impl FileStamp {
    /// The stamp of a file as it is now.
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

impl Reads {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// About the bytes that the record takes.
    pub fn weight(&self) -> usize {
        self.0
            .keys()
            .map(|(_, path)| path.len() + size_of::<((usize, String), Option<FileStamp>)>())
            .sum()
    }

    /// Whether a guest would find the same again.
    pub fn unchanged(&self, dirs: &SourceDirs) -> bool {
        self.0.iter().all(|((dir, path), stamp)| {
            dirs.metadata(*dir, path).ok().as_ref().map(FileStamp::of) == *stamp
        })
    }
}

impl Context {
    /// Finds what is at a path, and records that the guest depends on it.
    fn look(&mut self, dir: usize, path: &str) -> Result<(EntryKind, u64), Error> {
        self.meter.charge_items(ITEMS_PER_SYSTEM_CALL);
        self.meter.charge_transcoding(path.len());
        if path.len() > MAX_PATH_BYTES {
            return Err(Error::Other(format!("a path is longer than {MAX_PATH_BYTES} bytes")));
        }
        let metadata = self.source_dirs.metadata(dir, path);
        let stamp = metadata.as_ref().ok().map(FileStamp::of);
        self.reads.0.entry((dir, path.to_owned())).or_insert(stamp);
        let metadata = metadata.map_err(|error| explain(path, &error))?;
        // Reading a pipe or a device could block the host.
        let kind = kind_of(&metadata)
            .ok_or_else(|| Error::Other(format!("{path:?} is neither a file nor a folder")))?;
        Ok((kind, metadata.len()))
    }

    fn list(&mut self, dir: usize, path: &str) -> Result<Vec<Entry>, Error> {
        self.look(dir, path)?;
        let listing = self.source_dirs.at(dir, path, |dir, path| dir.read_dir(path));
        let mut entries = Vec::new();
        for entry in listing.map_err(|error| explain(path, &error))? {
            self.meter.charge_items(ITEMS_PER_SYSTEM_CALL);
            let name = entry.map_err(|error| explain(path, &error))?.file_name();
            // From the root, so that links are followed: a mounted ConfigMap is made of them.
            let metadata = self.source_dirs.metadata(dir, Path::new(path).join(&name));
            let kind = metadata.ok().as_ref().and_then(kind_of);
            if let (Some(kind), Ok(name)) = (kind, name.into_string()) {
                entries.push(Entry { name, kind });
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }
}

fn kind_of(metadata: &Metadata) -> Option<EntryKind> {
    if metadata.is_file() {
        Some(EntryKind::File)
    } else if metadata.is_dir() {
        Some(EntryKind::Folder)
    } else {
        None
    }
}

fn explain(path: &str, error: &io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Error::NotFound,
        _ => Error::Other(format!("cannot read {path:?}: {error}")),
    }
}

impl Host for Context {
    fn open(&mut self, reference: String) -> Result<Result<Resource<Source>, Error>> {
        self.meter.charge_transcoding(reference.len());
        let mut error = Error::Other(
            "it is under no source directory; the operator names them with --source-dir".into(),
        );
        for source in self.source_dirs.candidates(&reference) {
            match self.look(source.dir, &source.start) {
                Ok(_) => return Ok(Ok(self.table.push(Source::Local(source))?)),
                Err(latest) => error = latest,
            }
        }
        Ok(Err(error))
    }

    async fn fetch(
        &mut self,
        reference: String,
        options: FetchOptions,
    ) -> Result<Result<Resource<Source>, Error>> {
        // Reading a file of a download may inflate it, which cannot be paused.
        leave_network_thread().await;
        // Boxed, so that guests which never fetch carry no room for it.
        match Box::pin(self.fetches.fetch(reference, options, &mut self.meter)).await {
            Ok(tree) => Ok(Ok(self.table.push(Source::Fetched(tree))?)),
            Err(error) => Ok(Err(error)),
        }
    }
}

impl HostSource for Context {
    fn start(&mut self, source: Resource<Source>) -> Result<String> {
        Ok(match self.table.get(&source)? {
            Source::Local(local) => local.start.clone(),
            Source::Fetched(tree) => tree.start().to_owned(),
        })
    }

    fn kind(&mut self, source: Resource<Source>, path: String) -> Result<Result<EntryKind, Error>> {
        Ok(match self.table.get(&source)? {
            &Source::Local(Local { dir, .. }) => self.look(dir, &path).map(|(kind, _)| kind),
            Source::Fetched(tree) => fetching::kind(tree, &path, &mut self.meter),
        })
    }

    fn read(&mut self, source: Resource<Source>, path: String) -> Result<Result<Vec<u8>, Error>> {
        let dir = match self.table.get(&source)? {
            Source::Local(local) => local.dir,
            Source::Fetched(tree) => return self.fetches.read(tree, &path, &mut self.meter),
        };
        let size = match self.look(dir, &path) {
            Ok((_, size)) => size,
            Err(error) => return Ok(Err(error)),
        };
        self.meter.check_fits(size)?;
        self.meter.charge_copying(size as usize);
        let content = self.source_dirs.at(dir, &path, |dir, path| dir.read(path));
        Ok(content.map_err(|error| explain(&path, &error)))
    }

    fn entries(
        &mut self,
        source: Resource<Source>,
        path: String,
    ) -> Result<Result<Vec<Entry>, Error>> {
        Ok(match self.table.get(&source)? {
            &Source::Local(Local { dir, .. }) => self.list(dir, &path),
            Source::Fetched(tree) => fetching::entries(tree, &path, &mut self.meter),
        })
    }

    fn drop(&mut self, source: Resource<Source>) -> Result<()> {
        self.table.delete(source)?;
        Ok(())
    }
}
