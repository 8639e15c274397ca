//! Checks that no other user can change a file or a folder whose content Bulkhead trusts.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

const ROOT: u32 = 0;
const WRITABLE_BY_OTHERS: u32 = 0o022;

/// Who may own a private path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// For what Bulkhead writes.
    ThisUser,
    /// For what is installed with it.
    ThisUserOrRoot,
}

/// Fails unless the path exists, has such an owner, and is writable by its owner alone.
pub fn check_private(path: &Path, owner: Owner) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    let is_own = metadata.uid() == rustix::process::geteuid().as_raw();
    let is_installed = owner == Owner::ThisUserOrRoot && metadata.uid() == ROOT;
    if (is_own || is_installed) && metadata.mode() & WRITABLE_BY_OTHERS == 0 {
        return Ok(());
    }
    Err(io::Error::other("another user can write to the cache folder"))
}
