//! Reads from a repository.

use bytes::Bytes;
use bytesize::ByteSize;
use reqwest::Method;
use ring::digest::{Context, SHA256};

use crate::registry::endpoint::Endpoint;
use crate::registry::http::{is_html, next_chunk};
use crate::registry::{
    Digest, Error, ErrorKind, Manifest, OciDescriptor, Progress, Repository, Reserved, Result,
};

impl Repository {
    /// The digest that the reference names now. It asks the registry even for a digest, and so
    /// shows that this caller may pull it. Registries do not count this as a pull.
    pub async fn resolve(&self) -> Result<Digest> {
        let path = &format!("manifests/{}", self.reference.version());
        let head = self.read(|endpoint| async move {
            match endpoint.request(Method::HEAD, path).await {
                // Only a body tells the registry's own refusal from an ingress's.
                Err(error) if error.kind() == ErrorKind::Unexpected => {
                    endpoint.request(Method::GET, path).await
                }
                head => head,
            }
        });
        let head = head.await;
        let head = head.map_err(missing(self.what_is_named()))?;
        if is_html(&head) {
            return Err(Error::unexpected("the answer is a web page, not an OCI manifest"));
        }
        let told = head.headers().get("docker-content-digest");
        match self.reference.digest().or_else(|| told?.to_str().ok()?.parse().ok()) {
            Some(digest) => Ok(digest),
            None => Ok(self.manifest().await?.digest),
        }
    }

    /// The manifest or index that the reference names, checked against its digest if it has one.
    pub async fn manifest(&self) -> Result<Manifest> {
        let path = &format!("manifests/{}", self.reference.version());
        self.read(|endpoint| async move {
            let manifest = Manifest::read(endpoint.request(Method::GET, path).await?).await?;
            match (self.reference.digest(), manifest.digest) {
                (Some(wanted), found) if wanted != found => Err(Error::unexpected(format!(
                    "the registry sends a manifest with the digest {found}, not {wanted}"
                ))),
                _ => Ok(manifest),
            }
        })
        .await
        .map_err(missing(self.what_is_named()))
    }

    fn what_is_named(&self) -> &'static str {
        if self.reference.digest().is_some() { "repository or digest" } else { "repository or tag" }
    }

    /// A layer or config, checked against its digest, its size and `--pull-limit`.
    pub async fn blob(&self, blob: &OciDescriptor, progress: Progress<'_>) -> Result<Bytes> {
        Ok(self.reserved_blob(blob, progress).await?.value.into())
    }

    /// The same, which goes on counting against the memory budget.
    pub(crate) async fn reserved_blob(
        &self,
        blob: &OciDescriptor,
        progress: Progress<'_>,
    ) -> Result<Reserved<Vec<u8>>> {
        let digest: Digest = blob.digest.parse()?;
        let limit = self.registry.flags().max_pull_bytes();
        let size = u64::try_from(blob.size)
            .map_err(|_| Error::invalid(format!("the layer {digest} has a negative size")))?;
        if size > limit {
            let size = ByteSize(size);
            let limit = ByteSize(limit);
            return Err(Error::invalid(format!("a layer of {size} is over the limit of {limit}"))
                .hint("the operator can raise --pull-limit"));
        }
        self.read(|endpoint| download(endpoint, digest, size, progress)).await
    }
}

pub fn missing(what: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error.kind() {
        ErrorKind::NotFound => error.context(format_args!("the {what} does not exist")),
        _ => error,
    }
}

/// Asks by digest alone: a descriptor's `urls` would send us wherever its author likes.
async fn download(
    from: &Endpoint,
    digest: Digest,
    size: u64,
    progress: Progress<'_>,
) -> Result<Reserved<Vec<u8>>> {
    let wrong = || Error::unexpected(format!("the registry sends other content than {digest}"));
    let mut response = from.request(Method::GET, &format!("blobs/{digest}")).await?;
    let mut content = Reserved::new(Vec::new());
    // Pages take memory only once they are written, whereas growing would copy them.
    content.value.try_reserve_exact(size as usize).map_err(|_| bulkhead_shares::NoMemory)?;
    let mut hash = Context::new(&SHA256);
    progress(0, size);
    while (content.len() as u64) < size {
        let chunk = next_chunk(&mut response).await;
        let chunk = chunk.map_err(|error| error.context("the download broke off"))?;
        let chunk = chunk.ok_or_else(wrong)?;
        let length = (content.len() + chunk.len()) as u64;
        if length > size {
            return Err(wrong());
        }
        content.reservation.cover(length)?;
        content.value.extend_from_slice(&chunk);
        hash.update(&chunk);
        progress(length, size);
    }
    if Digest::finish(hash) == digest { Ok(content) } else { Err(wrong()) }
}
