//! What the caller's policy rule asks of one download.

use bulkhead_policy::{Grant, Refusal};
use bulkhead_registry::Digest;
use bulkhead_registry::cosign::Keys;

use crate::Error;
use crate::remote::Remote;

#[derive(Default)]
pub struct Rules {
    /// One of them must have signed an artifact, if there are any.
    pub signers: Keys,
    /// Decides where a git or web server may redirect to.
    pub redirects: Option<Grant>,
    /// Part of the cache's key, so that a download serves only under the rules that it passed.
    pub fingerprint: Option<Digest>,
}

impl Rules {
    /// Refuses a source that the grant does not allow, be it cached or not.
    pub fn of(remote: &Remote, grant: Option<&Grant>) -> Result<Self, Refusal> {
        let Some(grant) = grant else { return Ok(Self::default()) };
        Ok(match remote {
            Remote::Oci(reference) => {
                let signers = grant.artifact(reference)?.signers();
                let fingerprint = signers.as_ref().map(Keys::fingerprint);
                Self { signers: signers.unwrap_or_default(), redirects: None, fingerprint }
            }
            Remote::Git { url, .. } | Remote::Http { url, .. } => {
                grant.url(url)?;
                let (redirects, fingerprint) = (Some(grant.clone()), grant.sources_fingerprint());
                Self { signers: Keys::default(), redirects, fingerprint }
            }
        })
    }
}

pub fn forbidden(refusal: Refusal) -> Error {
    Error::invalid(refusal.to_string())
}
