//! Checks the signatures that `cosign sign --key` makes, against public keys alone.
//!
//! cosign 3 attaches a Sigstore bundle as a referrer. Earlier versions put a signed payload under
//! the tag `sha256-DIGEST.sig` or, in `oci-1-1` mode, attach it as a referrer. No transparency log
//! is asked.
//!
//! `search` finds the signatures, and this file has the keys and what they must have signed.

mod search;

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use webpki::{ALL_VERIFICATION_ALGS, RawPublicKeyEntity};

use self::search::Search;
use crate::registry::{Digest, Error, Repository, Result};

const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";
/// Tells a signature from an attestation by the same key, which approves nothing.
const SIGNATURE_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";

/// In one envelope, where cosign puts one.
const MAX_ENVELOPE_SIGNATURES: usize = 32;

/// The public keys of which one must have signed an artifact.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Keys {
    keys: Vec<SubjectPublicKeyInfoDer<'static>>,
    /// Follows "sign it with" in a refusal.
    description: Option<String>,
}

/// How far a search for a signature came, from worst to best.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    #[default]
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
        let verdict = Search::new(self, repository, subject).run().await;
        let key =
            self.description.as_deref().unwrap_or("a key that the operator lists in --cosign-key");
        match verdict.map_err(|error| error.context("cannot read its signatures"))? {
            Verdict::Trusted => Ok(()),
            Verdict::Unsigned => Err(Error::invalid(format!("{subject} has no signature"))
                .hint(format!("sign it with `cosign sign --key` and {key}"))),
            Verdict::Untrusted => {
                Err(Error::invalid(format!("no signature of {subject} is by a trusted key"))
                    .hint(format!("sign it with {key}")))
            }
        }
    }

    /// Whether a payload is signed, and approves `subject`.
    fn payload_signs(&self, payload: &[u8], signature: &str, subject: Digest) -> bool {
        self.signed(payload, signature)
            && json(payload)["critical"]["image"]["docker-manifest-digest"] == subject.to_string()
    }

    /// Whether a bundle's DSSE envelope holds a signed statement that approves `subject`.
    fn bundle_signs(&self, bundle: &[u8], subject: Digest) -> bool {
        let envelope = &json(bundle)["dsseEnvelope"];
        let payload =
            envelope["payload"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let Some(payload) = payload else { return false };
        let head = format!("DSSEv1 {} {STATEMENT_TYPE} {} ", STATEMENT_TYPE.len(), payload.len());
        let message = [head.as_bytes(), &payload].concat();
        let signatures = items(&envelope["signatures"]).take(MAX_ENVELOPE_SIGNATURES);
        if !signatures.filter_map(|one| one["sig"].as_str()).any(|sig| self.signed(&message, sig)) {
            return false;
        }
        // Only now, so that nobody but a trusted signer decides how large a statement is parsed.
        let statement = json(&payload);
        statement["predicateType"] == SIGNATURE_PREDICATE
            && items(&statement["subject"]).any(|named| named["digest"]["sha256"] == subject.hex())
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

fn json(text: &[u8]) -> Value {
    serde_json::from_slice(text).unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
