//! A private folder of bounded size. Several processes may share it, and every step may fail: the
//! cost is only another download.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use bulkhead_shares::FairFolder;

/// What the smallest file takes on disk.
const BLOCK_BYTES: u64 = 4096;

pub struct Disk(FairFolder);

impl Disk {
    pub fn open(folder: PathBuf, limit: u64) -> io::Result<Self> {
        let weigh = |size: u64| size.max(1).next_multiple_of(BLOCK_BYTES);
        FairFolder::open(folder, limit, weigh).map(Self)
    }

    pub fn size(&self, name: &str) -> Option<u64> {
        Some(self.0.path().join(name).metadata().ok()?.len())
    }

    /// Reads a file, and removes it if `check` makes nothing of it.
    pub fn read<T>(&self, name: &str, check: impl FnOnce(Vec<u8>) -> Option<T>) -> Option<T> {
        let checked = check(fs::read(self.0.path().join(name)).ok()?);
        match checked {
            Some(_) => self.mark_used(name),
            None => {
                tracing::warn!(file = name, "removing a corrupt file from the cache");
                self.remove(name);
            }
        }
        checked
    }

    pub fn write(&self, name: &str, content: &[u8]) {
        let write = || {
            self.0.make_room(content.len() as u64)?;
            let mut file = tempfile::NamedTempFile::new_in(self.0.path())?;
            file.write_all(content)?;
            file.persist(self.0.path().join(name))?;
            io::Result::Ok(())
        };
        match write() {
            Ok(()) => self.mark_used(name),
            Err(error) => tracing::debug!(%error, "cannot keep a download on disk"),
        }
    }

    pub fn mark_used(&self, name: &str) {
        self.0.mark_used(name);
    }

    pub fn remove(&self, name: &str) {
        _ = fs::remove_file(self.0.path().join(name));
    }
}
