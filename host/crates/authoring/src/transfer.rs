//! `bulkhead guest push` and `pull`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bulkhead_fetch::registry::{Credentials, Digest, Flags, Reference, Registry, Repository, wasm};

use crate::component::Component;
use crate::progress;
use crate::project::{self, Project};

/// The arguments of `bulkhead guest push`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct PushArgs {
    /// Where to push: REGISTRY/REPOSITORY:TAG
    pub reference: String,

    /// A guest's folder, or a .wasm file
    #[arg(default_value = ".")]
    pub guest: PathBuf,

    /// How to reach registries.
    #[command(flatten)]
    pub registries: Flags,
}

/// The arguments of `bulkhead guest pull`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct PullArgs {
    /// What to pull: REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@DIGEST
    pub reference: String,

    /// The file to write [default: the repository's last name, with .wasm]
    #[arg(long, short = 'o', value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// How to reach registries.
    #[command(flatten)]
    pub registries: Flags,
}

/// Pushes a built guest, and prints the `spec.source` that pins it.
pub async fn push(args: &PushArgs, mut out: impl Write) -> Result<()> {
    let reference: Reference = args.reference.parse()?;
    let (path, bytes) = read_local(&args.guest)?;
    let component =
        Component::read(&bytes).and_then(|component| component.world().map(|_| component));
    let Component { imports, exports, .. } =
        component.with_context(|| format!("{} is no guest", path.display()))?;
    let file_name = path.file_name().map(|name| name.to_string_lossy().into_owned());
    let metadata = wasm::Metadata { imports, exports, file_name, ..wasm::Metadata::default() };

    let repository = open(&reference, &args.registries)?;
    let pushed =
        wasm::push(&repository, bytes.into(), &metadata, &progress::transfer("Pushing")).await;
    let digest = pushed.with_context(|| format!("cannot push to {reference}"))?;
    Ok(writeln!(out, "{}", pinned(&reference, digest))?)
}

/// Saves a guest from a registry.
pub async fn pull(args: &PullArgs, mut out: impl Write) -> Result<()> {
    let reference: Reference = args.reference.parse()?;
    let (digest, bytes) = download(&reference, &args.registries).await?;
    (Component::read(&bytes).and_then(|component| component.world()))
        .with_context(|| format!("{reference} is no guest"))?;
    let name = reference.repository().rsplit('/').next().unwrap_or_default();
    let path = args.output.clone().unwrap_or_else(|| format!("{name}.wasm").into());
    project::write(&path, &bytes)?;
    Ok(writeln!(out, "Saved {} as {}", pinned(&reference, digest), path.display())?)
}

/// The artifact's digest, and its component.
pub(crate) async fn download(reference: &Reference, flags: &Flags) -> Result<(Digest, Vec<u8>)> {
    let pulled = wasm::pull(&open(reference, flags)?, &progress::transfer("Pulling")).await;
    let (digest, bytes) = pulled.with_context(|| format!("cannot pull {reference}"))?;
    Ok((digest, bytes.into()))
}

/// The path and content of a file, or of what a project's build has made.
pub(crate) fn read_local(guest: &Path) -> Result<(PathBuf, Vec<u8>)> {
    if !guest.is_dir() {
        return Ok((guest.to_owned(), project::read(guest)?));
    }
    let path = Project::open(guest)?.component();
    ensure!(path.exists(), "there is no {}; run `bulkhead guest build` first", path.display());
    project::read(&path).map(|bytes| (path, bytes))
}

fn open(reference: &Reference, flags: &Flags) -> Result<Repository> {
    Ok(Registry::new(flags)?.allow_plain_loopback().repository(reference, &Credentials::Operator))
}

fn pinned(reference: &Reference, digest: Digest) -> String {
    format!("oci://{}/{}@{digest}", reference.host(), reference.repository())
}
