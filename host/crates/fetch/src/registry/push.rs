//! Writes to a repository. Mirrors are never written to.

use std::pin::pin;

use bytes::Bytes;
use futures_util::stream;
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::{Client, RegistryOperation};
use reqwest::header::HeaderValue;
use tokio::sync::watch;

use crate::registry::endpoint::{Endpoint, blocking, unless_silent};
use crate::registry::http::{CONNECT_TIMEOUT, USER_AGENT};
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
        // oci-client puts a tag into the URL as it is, so a digest can stand in its place.
        let version = &self.reference.tag().map_or_else(|| self.reference.version(), str::to_owned);
        let text = &text;
        self.write(|to| async move {
            let host = to.image.registry().into();
            let repository = to.image.repository().into();
            let image = oci_client::Reference::with_tag(host, repository, version.clone());
            let put =
                client(to).await?.push_manifest_raw(&image, text.clone(), content_type.clone());
            Ok(unless_silent(put).await??)
        })
        .await?;
        Ok(describe(media_type, text))
    }
}

async fn client(to: &Endpoint) -> Result<&Client> {
    let open = || async {
        let root =
            |der: &[u8]| Certificate { encoding: CertificateEncoding::Der, data: der.into() };
        let config = ClientConfig {
            protocol: if to.plain { ClientProtocol::Http } else { ClientProtocol::Https },
            extra_root_certificates: to.registry.shared.roots.iter().map(|der| root(der)).collect(),
            // Every registry takes a blob in one request; not all take chunks.
            use_monolithic_push: true,
            connect_timeout: Some(CONNECT_TIMEOUT),
            user_agent: USER_AGENT,
            ..ClientConfig::default()
        };
        let client = blocking(move || Ok(Client::try_from(config)?)).await?;
        client.store_auth_if_needed(to.image.resolve_registry(), &to.auth).await;
        Ok(client)
    };
    to.pusher.get_or_try_init(open).await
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
    let client = client(to).await?;
    unless_silent(client.auth(&to.image, &to.auth, RegistryOperation::Push)).await??;
    // A repository that does not exist yet may answer this with a refusal.
    if unless_silent(client.blob_exists(&to.image, digest)).await?.unwrap_or(false) {
        return Ok(());
    }
    let (content, size) = (content.clone(), content.len());
    let (report, mut sent) = watch::channel(0);
    let reporter = report.clone();
    let chunks = (0..size).step_by(CHUNK_BYTES).map(move |start| {
        reporter.send_replace(start as u64);
        Ok(content.slice(start..size.min(start + CHUNK_BYTES)))
    });
    let size = size as u64;
    let mut put =
        pin!(client.push_blob_stream(&to.image, stream::iter(chunks), digest, Some(size)));
    loop {
        tokio::select! {
            ended = &mut put => return Ok(ended.map(drop)?),
            moved = unless_silent(sent.changed()) => drop(moved?),
        }
        progress(*report.borrow(), size);
    }
}
