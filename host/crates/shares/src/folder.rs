//! A folder of cached files that one tenant cannot flush for the others.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::{Owner, Tenant, check_private};

/// A folder of bounded weight, in which the tenant that holds most makes the room with its oldest.
///
/// Owners are kept in memory. What another process left is the cluster's, until a tenant uses it.
pub struct FairFolder {
    path: PathBuf,
    capacity: u64,
    /// A file's weight, by its size.
    weigh: fn(u64) -> u64,
    owners: Mutex<HashMap<OsString, Arc<str>>>,
}

#[derive(Default)]
struct Holding {
    weight: u64,
    files: BTreeMap<(SystemTime, OsString), u64>,
}

impl Holding {
    /// Gives the file's name and weight.
    fn take_oldest(&mut self) -> Option<(OsString, u64)> {
        let ((_, name), weight) = self.files.pop_first()?;
        self.weight -= weight;
        Some((name, weight))
    }
}

impl FairFolder {
    /// Opens or makes a folder whose files may weigh this much together.
    ///
    /// Cached files are trusted, so it fails if another user could put one there.
    pub fn open(path: PathBuf, capacity: u64, weigh: fn(u64) -> u64) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
        check_private(&path, Owner::ThisUser)?;
        Ok(Self { path, capacity, weigh, owners: Mutex::default() })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a file the newest, and the current tenant's unless it has an owner.
    pub fn mark_used(&self, name: &str) {
        let file = fs::File::open(self.path.join(name));
        if file.and_then(|file| file.set_modified(SystemTime::now())).is_ok() {
            self.owners
                .lock()
                .entry(name.into())
                .or_insert_with(|| Tenant::current().key().clone());
        }
    }

    /// Makes room for a new file of the current tenant's. It fails, and removes nothing, if that
    /// would take more from others than leaves them equal.
    pub fn make_room(&self, size: u64) -> io::Result<()> {
        let mut holdings = self.holdings()?;
        holdings.entry(Tenant::current().key().clone()).or_default().weight += (self.weigh)(size);
        let mut total: u64 = holdings.values().map(|holding| holding.weight).sum();
        let mut evicted = Vec::new();
        while total > self.capacity {
            let rank = |holding: &&mut Holding| (holding.weight, !holding.files.is_empty());
            let largest = holdings.values_mut().max_by_key(rank);
            let oldest = largest.and_then(Holding::take_oldest);
            let (name, weight) = oldest.ok_or(io::ErrorKind::QuotaExceeded)?;
            total -= weight;
            evicted.push(name);
        }
        for name in evicted {
            _ = fs::remove_file(self.path.join(name));
        }
        Ok(())
    }

    fn holdings(&self) -> io::Result<HashMap<Arc<str>, Holding>> {
        let files = fs::read_dir(&self.path)?.flatten().filter_map(|file| {
            let metadata = file.metadata().ok()?;
            Some((file.file_name(), (metadata.modified().ok()?, metadata.len())))
        });
        let files: HashMap<_, _> = files.collect();
        let mut owners = self.owners.lock();
        // A file that was written meanwhile keeps its owner.
        owners.retain(|name, _| files.contains_key(name) || self.path.join(name).exists());

        let mut holdings = HashMap::<_, Holding>::new();
        let cluster = Tenant::CLUSTER.into();
        for (name, (modified, size)) in files {
            let holding =
                holdings.entry(Arc::clone(owners.get(&name).unwrap_or(&cluster))).or_default();
            holding.weight += (self.weigh)(size);
            holding.files.insert((modified, name), (self.weigh)(size));
        }
        Ok(holdings)
    }
}
