//! Compiled guests on disk, so that a second start compiles nothing.
//!
//! An entry is wasmtime's artifact followed by its BLAKE3 hash. The cache is best effort: an entry
//! that is missing, torn or from another engine is compiled again, and a failed write is ignored.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use wasmtime::Engine;
use wasmtime::component::Component;

/// Enough for several releases' built-ins, and for a user's own guests.
const MAX_ENTRIES: usize = 64;
const EXTENSION: &str = "cwasm";

pub struct CodeCache {
    engine: Engine,
    folder: Option<PathBuf>,
}

impl CodeCache {
    pub fn new(engine: Engine, cache_dir: Option<PathBuf>) -> Self {
        let folder = cache_dir.map(|dir| dir.join("compiled")).filter(|folder| {
            let usable = make_private(folder);
            usable
                .inspect_err(|error| tracing::debug!(%error, "not caching compiled guests"))
                .is_ok()
        });
        Self { engine, folder }
    }

    pub fn compile(&self, wasm: &[u8], digest: &blake3::Hash) -> anyhow::Result<Component> {
        let entry = self.folder.as_ref().map(|folder| folder.join(self.entry_name(digest)));
        if let Some(component) = entry.as_deref().and_then(|entry| self.read(entry)) {
            return Ok(component);
        }
        let component = Component::from_binary(&self.engine, wasm).map_err(anyhow::Error::from);
        let component =
            component.context("it is not a WebAssembly component that Bulkhead can run")?;
        if let (Some(folder), Some(entry)) = (&self.folder, entry)
            && let Err(error) = write(&component, folder, &entry)
        {
            tracing::debug!(%error, "cannot cache a compiled guest");
        }
        Ok(component)
    }

    fn entry_name(&self, digest: &blake3::Hash) -> String {
        let mut engine = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut engine);
        format!("{digest}-{:016x}.{EXTENSION}", engine.finish())
    }

    #[expect(unsafe_code, reason = "wasmtime cannot verify native code")]
    fn read(&self, entry: &Path) -> Option<Component> {
        let bytes = fs::read(entry).ok()?;
        let (artifact, hash) = bytes.split_last_chunk()?;
        if blake3::hash(artifact) != *hash {
            return None;
        }
        // SAFETY: only this user can write to the folder, and the hash shows that these bytes, which
        // are our own copy, are whole as `write` got them from wasmtime.
        unsafe { Component::deserialize(&self.engine, artifact) }.ok()
    }
}

/// Entries are run as native code, so nobody else may be able to put one there.
fn make_private(folder: &Path) -> io::Result<()> {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::metadata(folder)?;
    if metadata.uid() != rustix::process::geteuid().as_raw()
        || metadata.mode() & WRITABLE_BY_OTHERS != 0
    {
        return Err(io::Error::other("another user can write to the cache folder"));
    }
    Ok(())
}

fn write(component: &Component, folder: &Path, entry: &Path) -> anyhow::Result<()> {
    let artifact = component.serialize()?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&artifact)?;
    file.write_all(blake3::hash(&artifact).as_bytes())?;
    file.persist(entry)?;
    Ok(remove_oldest(folder)?)
}

fn remove_oldest(folder: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == EXTENSION) {
            entries.push((fs::metadata(&path)?.modified()?, path));
        }
    }
    entries.sort();
    entries.iter().rev().skip(MAX_ENTRIES).try_for_each(|(_, path)| fs::remove_file(path))
}
