//! Checks the signatures that `cosign sign --key` makes, against public keys alone.
//!
//! cosign 3 attaches a Sigstore bundle as a referrer; earlier versions put a signed payload under
//! the tag `sha256-DIGEST.sig`. No transparency log is asked.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use webpki::{ALL_VERIFICATION_ALGS, RawPublicKeyEntity};

use crate::registry::{
    Digest, Error, ErrorKind, Manifest, OciDescriptor, Repository, Result, no_progress,
};

const PAYLOAD_TYPE: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle";
/// What cosign lists a bundle as where the registry has no referrers API.
const EMPTY_TYPE: &str = "application/vnd.oci.empty.v1+json";
const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";
/// Tells a signature from an attestation by the same key, which approves nothing.
const SIGNATURE_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";

/// Of each form, the newest this many are tried.
const MAX_SIGNATURES: usize = 32;
const MAX_SIGNATURE_BYTES: i64 = 1 << 20;

/// The public keys of which one must have signed an artifact.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Keys {
    keys: Vec<SubjectPublicKeyInfoDer<'static>>,
    /// Follows "sign it with" in a refusal.
    description: Option<String>,
}

/// How far a search for a signature came, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Unsigned,
    Untrusted,
    Trusted,
}

impl Keys {
    /// Reads PEM files such as `cosign.pub`, each with one key or more.
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let mut keys = Self::default();
        for path in files {
            let fail = |cause: &str| Error::invalid(cause).context(path.display());
            let text = std::fs::read(path).map_err(|error| fail(&error.to_string()))?;
            let no_key = || fail("it holds no PEM public key; name the cosign.pub file");
            keys.add(&Self::from_pem(&text).ok_or_else(no_key)?);
        }
        Ok(keys)
    }

    /// The keys in the text of such a file, if it has some and all are valid.
    pub fn from_pem(text: &[u8]) -> Option<Self> {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let keys: Vec<_> =
            SubjectPublicKeyInfoDer::pem_slice_iter(text).collect::<Result<_, _>>().ok()?;
        let is_key = |key| RawPublicKeyEntity::try_from(key).is_ok();
        (!keys.is_empty() && keys.iter().all(is_key)).then_some(Self { keys, description: None })
    }

    /// Trusts these too.
    pub fn add(&mut self, others: &Self) {
        self.keys.extend_from_slice(&others.keys);
    }

    /// Says whose keys they are, in words that follow "sign it with".
    #[must_use]
    pub fn described(self, description: String) -> Self {
        Self { description: Some(description), ..self }
    }

    /// Equal for equal keys only, so that a cache can tell what was verified by which.
    pub fn fingerprint(&self) -> Digest {
        Digest::of_parts(self.keys.iter().map(AsRef::as_ref))
    }

    /// Succeeds if one of the keys has signed the manifest `subject`, or if there are no keys.
    pub async fn verify(&self, repository: &Repository, subject: Digest) -> Result<()> {
        if self.keys.is_empty() {
            return Ok(());
        }
        let tag = format!("sha256-{}", subject.hex());
        let by_tag = repository.at_tag(&tag)?;
        let legacy = repository.at_tag(&format!("{tag}.sig"))?;
        let mut best = Verdict::Unsigned;
        let mut failure = None;
        let mut trusts = |searched: Result<Verdict>| {
            match searched {
                Ok(verdict) => best = best.max(verdict),
                Err(error) if error.kind() == ErrorKind::Unavailable => failure = Some(error),
                // Registries have many ways to say that they lack a tag, or the referrers API.
                Err(_) => {}
            }
            best == Verdict::Trusted
        };
        if trusts(self.payloads(&legacy, subject).await)
            || trusts(self.bundles(repository, repository.referrers(subject).await, subject).await)
            || trusts(self.bundles(repository, by_tag.manifest().await, subject).await)
        {
            return Ok(());
        }
        let key =
            self.description.as_deref().unwrap_or("a key that the operator lists in --cosign-key");
        Err(match (failure, best) {
            (Some(error), _) => error.context("cannot read its signatures"),
            (None, Verdict::Unsigned) => Error::invalid(format!("{subject} has no signature"))
                .hint(format!("sign it with `cosign sign --key` and {key}")),
            (None, _) => Error::invalid(format!("no signature of {subject} is by a trusted key"))
                .hint(format!("sign it with {key}")),
        })
    }

    async fn payloads(&self, signatures: &Repository, subject: Digest) -> Result<Verdict> {
        let manifest = signatures.manifest().await?;
        let layers = manifest.image()?.layers.iter().rev();
        let mut verdict = Verdict::Unsigned;
        for layer in layers.filter(|layer| layer.media_type == PAYLOAD_TYPE).take(MAX_SIGNATURES) {
            verdict = Verdict::Untrusted;
            let signature =
                layer.annotations.as_ref().and_then(|all| all.get(SIGNATURE_ANNOTATION));
            if let (Some(signature), Some(payload)) =
                (signature, small_blob(signatures, layer).await?)
                && self.signed(&payload, signature)
                && json(&payload)["critical"]["image"]["docker-manifest-digest"]
                    == subject.to_string()
            {
                return Ok(Verdict::Trusted);
            }
        }
        Ok(verdict)
    }

    async fn bundles(
        &self,
        repository: &Repository,
        referrers: Result<Manifest>,
        subject: Digest,
    ) -> Result<Verdict> {
        let referrers = referrers?;
        let entries = referrers.index().into_iter().flat_map(|index| index.manifests.iter().rev());
        let entries = entries.filter(|entry| {
            entry
                .artifact_type
                .as_ref()
                .is_none_or(|of| of.starts_with(BUNDLE_TYPE) || of == EMPTY_TYPE)
        });
        let mut verdict = Verdict::Unsigned;
        for entry in entries.take(MAX_SIGNATURES).collect::<Vec<_>>() {
            let Ok(digest) = entry.digest.parse() else { continue };
            let manifest = unless_broken(repository.at_digest(digest).manifest().await)?;
            let layer =
                manifest.as_ref().and_then(|manifest| manifest.image().ok()?.layers.first());
            let Some(layer) = layer.filter(|layer| layer.media_type.starts_with(BUNDLE_TYPE))
            else {
                continue;
            };
            verdict = Verdict::Untrusted;
            let bundle = small_blob(repository, layer).await?;
            if bundle
                .is_some_and(|bundle| self.envelope_signs(&json(&bundle)["dsseEnvelope"], subject))
            {
                return Ok(Verdict::Trusted);
            }
        }
        Ok(verdict)
    }

    /// Whether a DSSE envelope holds a signed statement that approves `subject`.
    fn envelope_signs(&self, envelope: &Value, subject: Digest) -> bool {
        let payload =
            envelope["payload"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let Some(payload) = payload else { return false };
        let head = format!("DSSEv1 {} {STATEMENT_TYPE} {} ", STATEMENT_TYPE.len(), payload.len());
        let message = [head.as_bytes(), &payload].concat();
        let statement = json(&payload);
        let signatures = items(&envelope["signatures"]).take(MAX_SIGNATURES);
        statement["predicateType"] == SIGNATURE_PREDICATE
            && items(&statement["subject"]).any(|named| named["digest"]["sha256"] == subject.hex())
            && signatures
                .filter_map(|one| one["sig"].as_str())
                .any(|sig| self.signed(&message, sig))
    }

    fn signed(&self, message: &[u8], signature: &str) -> bool {
        let Ok(signature) = BASE64_STANDARD.decode(signature) else { return false };
        self.keys.iter().filter_map(|key| RawPublicKeyEntity::try_from(key).ok()).any(|key| {
            let mut algorithms = ALL_VERIFICATION_ALGS.iter();
            algorithms
                .any(|algorithm| key.verify_signature(*algorithm, message, &signature).is_ok())
        })
    }
}

async fn small_blob(repository: &Repository, layer: &OciDescriptor) -> Result<Option<Bytes>> {
    if layer.size <= MAX_SIGNATURE_BYTES {
        unless_broken(repository.blob(layer, &no_progress).await)
    } else {
        Ok(None)
    }
}

/// One signature that is broken or deleted must not hide the others.
fn unless_broken<T>(pulled: Result<T>) -> Result<Option<T>> {
    match pulled {
        Err(error) if error.kind() == ErrorKind::Unavailable => Err(error),
        pulled => Ok(pulled.ok()),
    }
}

fn json(text: &[u8]) -> Value {
    serde_json::from_slice(text).unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
