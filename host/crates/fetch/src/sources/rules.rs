//! What the caller's policy asks of one download.

use std::fmt::Debug;
use std::sync::Arc;

use reqwest::Url;

use super::Result;
use super::remote::Remote;
use crate::registry::cosign::Keys;
use crate::registry::{Digest, Reference};

/// Decides which sources a caller may use. An error says what the operator could change.
pub trait SourcePolicy: Debug + Send + Sync {
    /// Allows an artifact, with the keys of which one must have signed it, if there are any.
    fn allow_artifact(&self, reference: &Reference) -> Result<Option<Keys>>;

    /// Allows a request to a git or web server.
    fn allow_url(&self, url: &Url) -> Result<()>;

    /// Equal only for policies that treat every source alike, and `None` if all sources are allowed.
    /// What was fetched or prepared under one may serve under the other.
    fn fingerprint(&self) -> Option<Digest>;
}

#[derive(Default)]
pub struct Rules {
    /// One of them must have signed an artifact, if there are any.
    pub signers: Keys,
    /// Decides where a git or web server may redirect to.
    pub redirects: Option<Arc<dyn SourcePolicy>>,
    /// Part of the cache's key, so that a download serves only under the rules that it passed.
    pub fingerprint: Option<Digest>,
}

impl Rules {
    /// Refuses a source that the policy does not allow, be it cached or not.
    pub fn of(remote: &Remote, policy: Option<&Arc<dyn SourcePolicy>>) -> Result<Self> {
        let Some(policy) = policy else { return Ok(Self::default()) };
        Ok(match remote {
            Remote::Oci(reference) => {
                let signers = policy.allow_artifact(reference)?;
                let fingerprint = signers.as_ref().map(Keys::fingerprint);
                Self { signers: signers.unwrap_or_default(), redirects: None, fingerprint }
            }
            Remote::Git { url, .. } | Remote::Http { url, .. } => {
                policy.allow_url(url)?;
                Self {
                    signers: Keys::default(),
                    redirects: Some(policy.clone()),
                    fingerprint: policy.fingerprint(),
                }
            }
        })
    }
}
