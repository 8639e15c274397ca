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
use bulkhead_shares::FairFolder;
use wasmtime::component::Component;
use wasmtime::{Engine, InstanceAllocationStrategy};

use super::Compiler;

/// Disk space for all entries, and what one counts as at least. So 64 fit: enough for several
/// releases' built-ins, and for a user's own guests.
const MAX_BYTES: u64 = 2 << 30;
const LEAST_ENTRY_BYTES: u64 = MAX_BYTES / 64;
const EXTENSION: &str = "cwasm";

pub struct CodeCache {
    engine: Engine,
    folder: Option<FairFolder>,
}

impl CodeCache {
    pub fn new(engine: Engine, cache_dir: Option<PathBuf>) -> Self {
        let folder = cache_dir.map(|dir| dir.join("compiled")).filter(|folder| {
            let usable = make_private(folder);
            usable
                .inspect_err(|error| tracing::debug!(%error, "not caching compiled guests"))
                .is_ok()
        });
        let weigh = |size: u64| size.max(LEAST_ENTRY_BYTES);
        Self { engine, folder: folder.map(|path| FairFolder::new(path, MAX_BYTES, weigh)) }
    }

    /// With no `compiler`, it compiles in this process.
    #[expect(unsafe_code, reason = "wasmtime cannot verify native code")]
    pub fn compile(
        &self,
        wasm: &[u8],
        digest: &blake3::Hash,
        compiler: Option<&Compiler>,
    ) -> anyhow::Result<Component> {
        if let Some(component) = super::precompiled::load(&self.engine, digest) {
            return Ok(component);
        }
        let name = self.entry_name(digest);
        // SAFETY: an artifact comes from `precompile`, from a pipe to our own program, or from `read`.
        // Only this user can write to the folder, and the hash shows that our copy of the bytes is
        // whole, as `write` got them.
        let load = |artifact: &[u8]| unsafe { Component::deserialize(&self.engine, artifact) };
        let kept = self.folder.as_ref().and_then(|folder| read(folder, &name));
        if let Some(Ok(component)) = kept.map(|artifact| load(&artifact)) {
            return Ok(component);
        }
        let artifact = match compiler {
            Some(compiler) => Ok(compiler.compile(&self.engine, wasm)?),
            None => self.precompile(wasm),
        };
        let compiled = artifact.and_then(|artifact| {
            let component = load(&artifact)?;
            if let Some(folder) = &self.folder
                && let Err(error) = write(&artifact, folder, &name)
            {
                tracing::debug!(%error, "cannot cache a compiled guest");
            }
            Ok(component)
        });
        release_free_memory();
        compiled
            .map_err(anyhow::Error::from)
            .context("it is not a WebAssembly component that Bulkhead can run")
    }

    /// In an engine of its own, since an engine keeps its compiler's buffers for as long as it lives.
    fn precompile(&self, wasm: &[u8]) -> wasmtime::Result<Vec<u8>> {
        let mut config = self.engine.config().clone();
        config.allocation_strategy(InstanceAllocationStrategy::OnDemand);
        Engine::new(&config)?.precompile_component(wasm)
    }

    fn entry_name(&self, digest: &blake3::Hash) -> String {
        let mut engine = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut engine);
        format!("{digest}-{:016x}.{EXTENSION}", engine.finish())
    }
}

/// Compiling takes more memory than serving ever does, and glibc would keep it for good.
fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    #[expect(unsafe_code, reason = "glibc's own call has no safe wrapper")]
    // SAFETY: it takes no pointer, and may be called from any thread at any time.
    unsafe {
        libc::malloc_trim(0);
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

fn read(folder: &FairFolder, name: &str) -> Option<Vec<u8>> {
    let mut artifact = fs::read(folder.path().join(name)).ok()?;
    folder.mark_used(name);
    let hash = artifact.split_off(artifact.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::hash(&artifact) == hash[..]).then_some(artifact)
}

fn write(artifact: &[u8], folder: &FairFolder, name: &str) -> io::Result<()> {
    folder.make_room(artifact.len() as u64)?;
    let mut file = tempfile::NamedTempFile::new_in(folder.path())?;
    file.write_all(artifact)?;
    file.write_all(blake3::hash(artifact).as_bytes())?;
    file.persist(folder.path().join(name))?;
    folder.mark_used(name);
    Ok(())
}
