//! Reads from a repository.

use bulkhead_shares::Reservation;
use bytes::Bytes;
use bytesize::ByteSize;
use reqwest::Method;
use serde::Deserialize;

use crate::registry::endpoint::Endpoint;
use crate::registry::http::{body, next_chunk};
use crate::registry::{
    Digest, Error, ErrorKind, Manifest, OciDescriptor, Progress, Repository, Result,
};

const TAGS_PER_PAGE: usize = 1000;
const MAX_TAG_PAGES: usize = 100;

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
            let bytes = body(endpoint.request(Method::GET, path).await?).await?;
            match (self.reference.digest(), Digest::of(&bytes)) {
                (Some(wanted), found) if wanted != found => Err(Error::unexpected(format!(
                    "the registry sends a manifest with the digest {found}, not {wanted}"
                ))),
                _ => Manifest::parse(bytes),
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

    /// The index of what is attached to a manifest, where the registry has the referrers API.
    pub(crate) async fn referrers(&self, subject: Digest) -> Result<Manifest> {
        let path = &format!("referrers/{subject}");
        self.read(|endpoint| async move {
            Manifest::parse(body(endpoint.request(Method::GET, path).await?).await?)
        })
        .await
    }

    /// Every tag of the repository.
    pub async fn tags(&self) -> Result<Vec<String>> {
        self.read(list_tags).await.map_err(missing("repository"))
    }
}

fn missing(what: &'static str) -> impl Fn(Error) -> Error {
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
) -> Result<Bytes> {
    let wrong = || Error::unexpected(format!("the registry sends other content than {digest}"));
    let mut response = from.request(Method::GET, &format!("blobs/{digest}")).await?;
    let mut content = Vec::new();
    let mut reservation = Reservation::default();
    progress(0, size);
    while (content.len() as u64) < size {
        let chunk = next_chunk(&mut response).await;
        let chunk = chunk.map_err(|error| error.context("the download broke off"))?;
        content.extend_from_slice(&chunk.ok_or_else(wrong)?);
        reservation.cover(content.len() as u64)?;
        progress(size.min(content.len() as u64), size);
    }
    if content.len() as u64 == size && Digest::of(&content) == digest {
        Ok(content.into_boxed_slice().into())
    } else {
        Err(wrong())
    }
}

async fn list_tags(endpoint: &Endpoint) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Page {
        tags: Option<Vec<String>>,
    }
    let mut tags = Vec::new();
    let mut query = format!("n={TAGS_PER_PAGE}");
    for _ in 0..MAX_TAG_PAGES {
        let response = endpoint.request(Method::GET, &format!("tags/list?{query}")).await?;
        // Only the link's query is followed, so that credentials stay with this repository.
        let link = response.headers().get("link").and_then(|link| link.to_str().ok());
        let next =
            link.and_then(|link| Some(link.split_once('?')?.1.split_once('>')?.0.to_owned()));
        let page: Page = serde_json::from_slice(&body(response).await?)
            .map_err(|_| Error::unexpected("the answer is not a list of tags"))?;
        tags.extend(page.tags.unwrap_or_default());
        match next {
            Some(_) if tags.len() > TAGS_PER_PAGE * MAX_TAG_PAGES => break,
            Some(next) => query = next,
            None => return Ok(tags),
        }
    }
    Err(Error::invalid("the repository has too many tags to list; name one"))
}

#[test]
fn only_a_404_says_that_something_does_not_exist() {
    let said = |status| missing("tag")(Error::from_status(status, b"")).to_string();
    assert_eq!(said(404), "the tag does not exist: the server answers HTTP 404");
    assert_eq!(said(403), "the server answers HTTP 403");
}
