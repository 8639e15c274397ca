//! Looks through all that is attached to a manifest, until it finds a trusted signature.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::join_all;

use super::{Keys, SIGNATURE_PREDICATE, Verdict};
use crate::registry::listing::MAX_PAGES;
use crate::registry::{
    Digest, Error, ErrorKind, ImageIndexEntry, Manifest, OciDescriptor, Repository, Result,
    document, no_progress,
};

const PAYLOAD_TYPE: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle";
/// The starts of the types that a signature is listed under.
const REFERRER_TYPES: [&str; 4] = [
    BUNDLE_TYPE,
    "application/vnd.dev.cosign.artifact.sig.v1+json",
    // Those of a manifest's config, which some list in place of the artifact's.
    "application/vnd.oci.empty.v1+json",
    "application/vnd.oci.image.config.v1+json",
];
const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const PREDICATE_ANNOTATION: &str = "dev.sigstore.bundle.predicateType";

const MAX_SIGNATURE_BYTES: i64 = 1 << 20;
const REFERRERS_AT_ONCE: usize = 8;
/// After so many requests have failed with all their retries, the registry is taken to be down.
const MAX_OUTAGES: usize = 3;

pub struct Search<'a> {
    keys: Arc<Keys>,
    repository: &'a Repository,
    subject: Digest,
}

/// The best of several attempts. One signature that is broken or deleted must not hide the others.
#[derive(Default)]
struct Tally {
    best: Verdict,
    /// Why one could not be read, which may have been the trusted one.
    failure: Option<Error>,
    outages: usize,
}

impl<'a> Search<'a> {
    pub fn new(keys: &Keys, repository: &'a Repository, subject: Digest) -> Self {
        Self { keys: Arc::new(keys.clone()), repository, subject }
    }

    pub async fn run(&self) -> Result<Verdict> {
        let tag = format!("sha256-{}", self.subject.hex());
        let mut tally = Tally::default();
        tally.add(self.in_manifest(self.repository.at_tag(&format!("{tag}.sig"))?).await);
        if !tally.is_over() {
            tally.add(self.in_referrers().await);
        }
        // Also where the registry has the referrers API, which may be newer than the signature.
        if !tally.is_over() {
            tally.add(self.in_referrers_tag(&tag).await);
        }
        tally.end()
    }

    async fn in_referrers(&self) -> Result<Verdict> {
        let mut tally = Tally::default();
        let mut query = None;
        for _ in 0..MAX_PAGES {
            let page = match self.repository.referrers(self.subject, query.as_deref()).await {
                Ok(page) => page,
                // Registries have many ways to say that they lack this API.
                Err(error) if query.is_none() && error.kind() != ErrorKind::Unavailable => break,
                Err(error) => return Err(error),
            };
            self.in_index(&page.index, &mut tally).await;
            query = page.next;
            if query.is_none() || tally.is_over() {
                break;
            }
        }
        tally.end()
    }

    async fn in_referrers_tag(&self, tag: &str) -> Result<Verdict> {
        let index = self.repository.at_tag(tag)?.manifest().await?;
        let mut tally = Tally::default();
        self.in_index(&index, &mut tally).await;
        tally.end()
    }

    async fn in_index(&self, index: &Manifest, tally: &mut Tally) {
        let Some(index) = index.index() else { return };
        let entries = index.manifests.iter().rev().filter(|entry| may_be_signature(entry));
        let digests: Vec<Digest> = entries.filter_map(|entry| entry.digest.parse().ok()).collect();
        for batch in digests.chunks(REFERRERS_AT_ONCE) {
            let search = |digest: &Digest| self.in_manifest(self.repository.at_digest(*digest));
            let searches: Vec<_> = batch.iter().map(search).collect();
            for verdict in join_all(searches).await {
                tally.add(verdict);
            }
            if tally.is_over() {
                break;
            }
        }
    }

    async fn in_manifest(&self, at: Repository) -> Result<Verdict> {
        let manifest = at.manifest().await?;
        let image = manifest.image()?;
        if is_attestation(image.annotations.as_ref()) {
            return Ok(Verdict::Unsigned);
        }
        let mut tally = Tally::default();
        for layer in image.layers.iter().rev() {
            tally.add(self.in_layer(layer).await);
            if tally.is_over() {
                break;
            }
        }
        tally.end()
    }

    async fn in_layer(&self, layer: &OciDescriptor) -> Result<Verdict> {
        let is_bundle = layer.media_type.starts_with(BUNDLE_TYPE);
        if !is_bundle && layer.media_type != PAYLOAD_TYPE || layer.size > MAX_SIGNATURE_BYTES {
            return Ok(Verdict::Unsigned);
        }
        let content = self.repository.reserved_blob(layer, &no_progress).await?;
        let signature = layer.annotations.as_ref().and_then(|all| all.get(SIGNATURE_ANNOTATION));
        let signature = signature.cloned().unwrap_or_default();
        let keys = self.keys.clone();
        let subject = self.subject;
        let is_trusted = document::parse(Bytes::from_owner(content), move |content| {
            Ok(if is_bundle {
                keys.bundle_signs(content, subject)
            } else {
                keys.payload_signs(content, &signature, subject)
            })
        });
        Ok(if *is_trusted.await? { Verdict::Trusted } else { Verdict::Untrusted })
    }
}

impl Tally {
    fn add(&mut self, attempt: Result<Verdict>) {
        match attempt {
            Ok(verdict) => self.best = self.best.max(verdict),
            Err(error) if error.is_transient() => {
                if error.kind() == ErrorKind::Unavailable {
                    self.outages += 1;
                }
                if !self.must_pause() {
                    self.failure = Some(error);
                }
            }
            Err(_) => {}
        }
    }

    fn must_pause(&self) -> bool {
        let failure = self.failure.as_ref();
        failure.is_some_and(|failure| failure.retry_after().is_some() || failure.is_no_memory())
    }

    fn is_over(&self) -> bool {
        self.best == Verdict::Trusted || self.outages >= MAX_OUTAGES || self.must_pause()
    }

    fn end(self) -> Result<Verdict> {
        match self.failure {
            Some(failure) if self.best != Verdict::Trusted => Err(failure),
            _ => Ok(self.best),
        }
    }
}

fn may_be_signature(entry: &ImageIndexEntry) -> bool {
    let kind = entry.artifact_type.as_deref().unwrap_or_default();
    let is_known = kind.is_empty() || REFERRER_TYPES.iter().any(|start| kind.starts_with(start));
    is_known && !is_attestation(entry.annotations.as_ref())
}

/// Annotations are not signed, so they only save a download, and never make a signature count.
fn is_attestation(annotations: Option<&BTreeMap<String, String>>) -> bool {
    let predicate = annotations.and_then(|all| all.get(PREDICATE_ANNOTATION));
    predicate.is_some_and(|predicate| predicate != SIGNATURE_PREDICATE)
}
