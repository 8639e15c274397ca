//! Writes to a repository. Mirrors are never written to.

use std::convert::Infallible;
use std::pin::pin;

use bytes::Bytes;
use futures_util::stream;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, LOCATION};
use reqwest::{Body, Method, Url};
use tokio::sync::watch;

use crate::registry::endpoint::Endpoint;
use crate::registry::http::{SILENCE_TIMEOUT, web_url};
use crate::registry::{
    Digest, Error, OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest, Progress, Repository,
    Result,
};

/// How often an upload reports progress.
const CHUNK_BYTES: usize = 64 << 10;

impl Repository {
    /// Uploads a layer or config, unless the registry has it, and describes it for a manifest.
    pub async fn push_blob(
        &self,
        media_type: &str,
        content: Bytes,
        progress: Progress<'_>,
    ) -> Result<OciDescriptor> {
        let blob = describe(media_type, &content);
        self.write(|endpoint| upload(endpoint, &blob.digest, &content, progress)).await?;
        progress(content.len() as u64, content.len() as u64);
        Ok(blob)
    }

    /// Stores a manifest, whose blobs are pushed already, under the reference's tag.
    pub async fn push_manifest(&self, manifest: &OciImageManifest) -> Result<OciDescriptor> {
        let media_type = manifest.media_type.as_deref().unwrap_or(OCI_IMAGE_MEDIA_TYPE);
        let text =
            serde_json::to_vec(manifest).map_err(|error| Error::invalid(error.to_string()))?;
        self.push_raw_manifest(media_type, text.into()).await
    }

    /// Stores the exact text of a manifest or index. For one with no tag, as an index's entries are,
    /// push it [`at_digest`](Self::at_digest) of that text.
    pub async fn push_raw_manifest(&self, media_type: &str, text: Bytes) -> Result<OciDescriptor> {
        let digest = Digest::of(&text);
        if let Some(named) = self.reference.digest().filter(|named| *named != digest) {
            return Err(Error::invalid(format!("the manifest's digest is {digest}, not {named}"))
                .hint("push to a tag"));
        }
        let content_type = &HeaderValue::from_str(media_type)
            .map_err(|_| Error::invalid(format!("{media_type:?} is not a media type")))?;
        let version = self.reference.tag().map_or_else(|| self.reference.version(), str::to_owned);
        let path = &format!("manifests/{version}");
        let text = &text;
        self.write(|to| async move {
            let put = |url| to.http.put(url).header(CONTENT_TYPE, content_type).body(text.clone());
            to.send(&to.url(path)?, put).await
        })
        .await?;
        Ok(describe(media_type, text))
    }
}

fn describe(media_type: &str, content: &[u8]) -> OciDescriptor {
    OciDescriptor {
        media_type: media_type.to_owned(),
        digest: Digest::of(content).to_string(),
        size: content.len() as i64,
        ..OciDescriptor::default()
    }
}

async fn upload(
    to: &Endpoint,
    digest: &str,
    content: &Bytes,
    progress: Progress<'_>,
) -> Result<()> {
    match to.request(Method::HEAD, &format!("blobs/{digest}")).await {
        Ok(_) => return Ok(()),
        Err(error) if error.retry_after().is_some() => return Err(error),
        // A repository that does not exist yet may answer this with a refusal.
        Err(_) => {}
    }
    let mut location = start_upload(to).await?;
    location.query_pairs_mut().append_pair("digest", digest);

    // Every registry takes a blob in one request; not all take chunks.
    let client = to.registry.upload_client().await?;
    let (report, mut sent) = watch::channel(0);
    let build = |url| {
        let request = client.put(url).header(CONTENT_TYPE, "application/octet-stream");
        let body = reporting_body(content.clone(), report.clone());
        request.header(CONTENT_LENGTH, content.len()).body(body)
    };
    let mut put = pin!(to.send(&location, build));
    let silent = |_| Error::unavailable(format!("no answer for {SILENCE_TIMEOUT:?}"));
    loop {
        tokio::select! {
            ended = &mut put => return ended.map(drop),
            moved = tokio::time::timeout(SILENCE_TIMEOUT, sent.changed()) => {
                _ = moved.map_err(silent)?;
            }
        }
        progress(*report.borrow(), content.len() as u64);
    }
}

/// Where to send a blob, which may be on another server.
async fn start_upload(to: &Endpoint) -> Result<Url> {
    let post = |url| to.http.post(url).header(CONTENT_LENGTH, 0);
    let started = to.send(&to.url("blobs/uploads/")?, post).await?;
    let location = started.headers().get(LOCATION).and_then(|location| location.to_str().ok());
    let location = location.ok_or_else(|| Error::unexpected("the registry starts no upload"))?;
    let location = web_url(started.url(), location)?;
    to.may_follow(started.url(), &location).map_err(|error| error.context("the upload"))?;
    Ok(location)
}

/// A body that says how many of its bytes have been taken.
fn reporting_body(content: Bytes, report: watch::Sender<u64>) -> Body {
    let size = content.len();
    let chunks = (0..size).step_by(CHUNK_BYTES).map(move |start| {
        report.send_replace(start as u64);
        Ok::<_, Infallible>(content.slice(start..size.min(start + CHUNK_BYTES)))
    });
    Body::wrap_stream(stream::iter(chunks))
}
