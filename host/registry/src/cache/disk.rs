//! A private folder of bounded size. Several processes may share it, and every step may fail: the
//! cost is only another download.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::time::SystemTime;

/// What the smallest file takes on disk.
const BLOCK_BYTES: u64 = 4096;

pub struct Disk {
    folder: PathBuf,
    limit: u64,
}

impl Disk {
    /// An entry vouches for a download and its signature, so nobody else may be able to write one.
    pub fn open(folder: PathBuf, limit: u64) -> io::Result<Self> {
        const WRITABLE_BY_OTHERS: u32 = 0o022;
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let metadata = fs::metadata(&folder)?;
        if metadata.uid() != rustix::process::geteuid().as_raw()
            || metadata.mode() & WRITABLE_BY_OTHERS != 0
        {
            return Err(io::Error::other("another user can write to the cache folder"));
        }
        Ok(Self { folder, limit })
    }

    /// Reads a file, and removes it if `check` makes nothing of it.
    pub fn read<T>(&self, name: &str, check: impl FnOnce(Vec<u8>) -> Option<T>) -> Option<T> {
        let checked = check(fs::read(self.folder.join(name)).ok()?);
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
            let size = (content.len() as u64).next_multiple_of(BLOCK_BYTES);
            let room = self.limit.checked_sub(size).ok_or(io::ErrorKind::FileTooLarge)?;
            self.shrink_to(room)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(content)?;
            file.persist(self.folder.join(name))?;
            io::Result::Ok(())
        };
        match write() {
            Ok(()) => self.mark_used(name),
            Err(error) => tracing::debug!(%error, "cannot keep a download on disk"),
        }
    }

    pub fn mark_used(&self, name: &str) {
        _ = File::open(self.folder.join(name))
            .and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub fn remove(&self, name: &str) {
        _ = fs::remove_file(self.folder.join(name));
    }

    /// Removes the files that were used longest ago, what a killed process left among them.
    fn shrink_to(&self, room: u64) -> io::Result<()> {
        let files = fs::read_dir(&self.folder)?.flatten().filter_map(|file| {
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        });
        let mut files: Vec<_> = files.collect();
        files.sort_unstable();
        let mut used = 0;
        for (_, size, path) in files.into_iter().rev() {
            used += size.max(1).next_multiple_of(BLOCK_BYTES);
            if used > room {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
