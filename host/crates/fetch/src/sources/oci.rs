//! Downloads the archive of an OCI artifact.

use crate::registry::cache::{Cached, Fetched};
use crate::registry::cosign::Keys;
use crate::registry::{Repository, no_progress};
use crate::sources::{Error, Result, function_image};

const ARCHIVE_TYPES: [&str; 3] = [
    "application/vnd.oci.image.layer.v1.tar",
    "application/vnd.oci.image.layer.v1.tar+gzip",
    "application/vnd.docker.image.rootfs.diff.tar.gzip",
];

/// A version is the manifest's digest.
pub async fn fetch(mut repository: Repository, signers: &Keys, cached: &Cached) -> Result<Fetched> {
    let reference = repository.reference();
    if reference.tag().is_none()
        && reference.digest().is_none()
        && let Some(tag) = highest(&repository.tags().await?)
    {
        repository = repository.at_tag(tag)?;
    }
    let digest = repository.resolve().await?;
    let version = digest.to_string();
    if cached.confirm(&version) {
        return Ok(Fetched::Unchanged);
    }
    signers.verify(&repository, digest).await?;
    let mut manifest = repository.at_digest(digest).manifest().await?;
    if let Some(platform) = function_image::any_platform(&manifest)? {
        manifest = repository.at_digest(platform).manifest().await?;
    }
    let image = manifest.image()?;
    let archives: Vec<_> =
        image.layers.iter().filter(|layer| ARCHIVE_TYPES.contains(&&*layer.media_type)).collect();
    let content = match archives[..] {
        [archive] => Some(repository.blob(archive, &no_progress).await?),
        _ => function_image::source_layer(&repository, &image.config, &archives).await?,
    };
    let content = content.ok_or_else(|| {
        let count = archives.len();
        Error::invalid(format!("it has {count} tar layers, and a source has one"))
            .hint("push the folder with `bulkhead source push`, or name a project's KCL or templating function")
    })?;
    Ok(Fetched::New { version, content })
}

/// The tag that is the highest version, if any is a version.
fn highest(tags: &[String]) -> Option<&str> {
    tags.iter().filter_map(|tag| Some((rank(tag)?, &tag[..]))).max().map(|(_, tag)| tag)
}

/// Orders as Semantic Versioning does, but takes `v1` and `1.31` too.
fn rank(tag: &str) -> Option<impl Ord> {
    let version = tag.strip_prefix('v').unwrap_or(tag);
    let (numbers, early) = version.split_once('-').unwrap_or((version, ""));
    let mut numbers: Vec<u64> =
        numbers.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
    numbers.resize(numbers.len().max(3), 0);
    // `Ok` is less than `Err`, as a number is less than a word.
    let parts: Vec<_> =
        early.split('.').map(|part| part.parse::<u64>().map_err(|_| part)).collect();
    Some((numbers, early.is_empty(), parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_version_wins() {
        for (tags, wanted) in [
            ("1.9 1.31 latest 1.4.7", Some("1.31")),
            ("v2.0.0-rc.1 2.0 1.0.0", Some("2.0")),
            ("2.0.0-rc.9 2.0.0-rc.10 1.0.0", Some("2.0.0-rc.10")),
            ("latest sha256-ab.sig", None),
        ] {
            assert_eq!(highest(&tags.split(' ').map(str::to_owned).collect::<Vec<_>>()), wanted);
        }
    }
}
