//! Where a signature is found. `tests/e2e` has those that cosign itself makes.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bulkhead_fetch::registry::cosign::Keys;
use bulkhead_fetch::registry::{Credentials, Digest, ErrorKind, Result};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

use super::mock::{Mock, Reply, assert_fails, descriptor, manifest};

const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const OCI_1_1: &str = "application/vnd.dev.cosign.artifact.sig.v1+json";
const EMPTY: &str = "application/vnd.oci.empty.v1+json";
const SIGNS: &str = "https://sigstore.dev/cosign/sign/v1";
const ATTESTS: &str = "https://slsa.dev/provenance/v1";
/// What comes before an Ed25519 key in its DER form.
const KEY_PREFIX: &str = "302a300506032b6570032100";
const OURS: u8 = 0;
const THEIRS: u8 = 1;

fn subject() -> Digest {
    Digest::of(b"subject")
}

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn sign(signer: u8, message: &str) -> String {
    BASE64_STANDARD.encode(key(signer).sign(message.as_bytes()))
}

/// What a repository serves, by path, with the query for the next page.
#[derive(Default)]
struct Content(HashMap<String, (String, Option<String>)>);

impl Content {
    fn store(&mut self, folder: &str, media_type: &str, value: &Value) -> Value {
        let text = value.to_string();
        let stored = descriptor(media_type, text.as_bytes());
        self.0.insert(format!("{folder}/{}", Digest::of(text.as_bytes())), (text, None));
        stored
    }

    fn payload(&mut self, signer: u8, digest: Digest) -> Value {
        let image = json!({ "docker-manifest-digest": digest.to_string() });
        let payload = json!({ "critical": { "image": image } });
        let media_type = "application/vnd.dev.cosign.simplesigning.v1+json";
        let mut layer = self.store("blobs", media_type, &payload);
        let signature = sign(signer, &payload.to_string());
        layer["annotations"] = json!({ "dev.cosignproject.cosign/signature": signature });
        layer
    }

    fn bundle(&mut self, signer: u8, predicate: &str) -> Value {
        let subjects = json!([{ "digest": { "sha256": subject().hex() } }]);
        let statement = json!({ "predicateType": predicate, "subject": subjects }).to_string();
        let message =
            format!("DSSEv1 28 application/vnd.in-toto+json {} {statement}", statement.len());
        let envelope = json!({
            "payload": BASE64_STANDARD.encode(&statement),
            "signatures": [{ "sig": sign(signer, &message) }],
        });
        self.store("blobs", BUNDLE, &json!({ "dsseEnvelope": envelope }))
    }

    fn referrer(&mut self, artifact_type: &str, layer: &Value) -> Value {
        let mut entry = self.store("manifests", "x", &manifest(layer));
        entry["artifactType"] = artifact_type.into();
        entry
    }

    fn list_by_api(&mut self, entries: &[Value]) {
        let mut path = format!("referrers/{}", subject());
        let count = entries.len().div_ceil(20);
        for (number, page) in entries.chunks(20).enumerate() {
            let next = format!("referrers/{}?page={number}", subject());
            let link = (number + 1 < count).then(|| format!("</v2/team/m/{next}>; rel=\"next\""));
            self.0.insert(path, (index(page), link));
            path = next;
        }
    }

    fn list_by_tag(&mut self, entries: &[Value]) {
        self.0.insert(format!("manifests/sha256-{}", subject().hex()), (index(entries), None));
    }

    async fn serve(self) -> Mock {
        Mock::new(move |request| match self.0.get(request.path.trim_start_matches("/v2/team/m/")) {
            Some((text, Some(link))) => Reply::new(200, text.clone()).with("link", link),
            Some((text, None)) => Reply::new(200, text.clone()),
            None if request.path.contains("/referrers/") => Reply::new(404, "404 page not found"),
            None => Reply::error(404, "unknown"),
        })
        .await
    }
}

fn index(entries: &[Value]) -> String {
    json!({ "schemaVersion": 2, "manifests": entries }).to_string()
}

async fn verify(registry: &Mock) -> Result<()> {
    let der = [&hex::decode(KEY_PREFIX).unwrap(), key(OURS).public_key().as_ref()].concat();
    let der = BASE64_STANDARD.encode(der);
    let pem = format!("-----BEGIN PUBLIC KEY-----\n{der}\n-----END PUBLIC KEY-----\n");
    let keys = Keys::from_pem(pem.as_bytes()).unwrap();
    keys.verify(&registry.repository(&Credentials::Operator), subject()).await
}

#[tokio::test]
async fn a_signature_is_found_among_attestations_in_each_form_and_list() {
    for list in [Content::list_by_api, Content::list_by_tag] {
        for artifact_type in [BUNDLE, EMPTY, OCI_1_1] {
            let mut content = Content::default();
            let attestation = content.bundle(OURS, ATTESTS);
            let mut entries = vec![content.referrer(BUNDLE, &attestation); 70];
            let signature = match artifact_type {
                OCI_1_1 => content.payload(OURS, subject()),
                _ => content.bundle(OURS, SIGNS),
            };
            entries.insert(35, content.referrer(artifact_type, &signature));
            // One that has been deleted.
            entries.insert(36, descriptor("x", b"gone"));
            list(&mut content, &entries);
            verify(&content.serve().await).await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_signature_is_found_among_those_of_others_under_its_tag() {
    let mut content = Content::default();
    let mut layers = vec![content.payload(THEIRS, subject()); 70];
    layers.insert(35, content.payload(OURS, subject()));
    let mut signatures = manifest(&Value::Null);
    signatures["layers"] = layers.into();
    let path = format!("manifests/sha256-{}.sig", subject().hex());
    content.0.insert(path, (signatures.to_string(), None));
    verify(&content.serve().await).await.unwrap();
}

#[tokio::test]
async fn nothing_else_counts_as_a_signature() {
    let mut content = Content::default();
    let layers = [
        content.bundle(OURS, ATTESTS),
        content.bundle(THEIRS, SIGNS),
        content.payload(THEIRS, subject()),
        content.payload(OURS, Digest::of(b"another")),
    ];
    let mut entries = layers.map(|layer| content.referrer(OCI_1_1, &layer));
    entries[0]["annotations"] = json!({ "dev.sigstore.bundle.predicateType": SIGNS });
    content.list_by_api(&entries);
    assert_fails(verify(&content.serve().await).await, "is by a trusted key");
}

#[tokio::test]
async fn what_is_listed_as_an_attestation_is_not_downloaded() {
    let mut content = Content::default();
    let attestation = content.bundle(OURS, ATTESTS);
    let mut entry = content.referrer(BUNDLE, &attestation);
    entry["annotations"] = json!({ "dev.sigstore.bundle.predicateType": ATTESTS });
    let other_type = content.referrer("application/spdx+json", &attestation);
    content.list_by_api(&[entry, other_type]);
    let registry = content.serve().await;
    assert_fails(verify(&registry).await, "has no signature");
    assert!(registry.requests().iter().all(|request| !request.path.contains("manifests/sha256:")));
}

#[tokio::test]
async fn an_ingresss_answer_does_not_make_an_artifact_unsigned() {
    let error = verify(&Mock::new(|_| Reply::new(404, "no route")).await).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unexpected);
}
