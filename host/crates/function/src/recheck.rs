//! Checks a call's sources again before an answer from them lets Crossplane delete a resource.
//!
//! Replicas notice a moved tag at different times. One that has noticed may compose a new resource,
//! which one that has not would leave out. So an answer that lacks an observed resource is given
//! only after a check that began after the call did.
//!
//! A pipeline's early step always lacks the resources of the later steps. It shows by leaving out
//! the same resources of an unchanged XR again and again, and then a recent check will do.

use std::fmt;
use std::time::Duration;

use bulkhead_fetch::registry::{Digest, Error};
use bulkhead_fetch::sources::{Fetcher, Pin};
use bulkhead_proto::Document;
use bulkhead_proto::v1::{Resource, RunFunctionRequest, RunFunctionResponse};
use bulkhead_sandbox::FetchPermit;
use bulkhead_shares::FairCache;
use futures_util::future::join_all;
use tokio::time::{Instant, timeout};

use crate::Answer;
use crate::guests::GuestPin;
use crate::state::StepState;

/// Answers with one omission that get a check of their own. By then, Crossplane would have deleted
/// the resources if no later step composed them.
const STRICT_CHECKS: u8 = 3;
/// How old a check may be for further answers with that omission.
const RECENT: Duration = Duration::from_secs(5);
/// Omissions that are counted: about one for each XR and early step. Each takes 200 bytes.
const MAX_OMISSIONS: u64 = 16_384;
/// Longer than the cache waits for two checks, so that only the wait for a new version times out.
const LEAST_TIMEOUT: Duration = Duration::from_secs(10);
/// A new version may bring in other sources, which have moved too.
const MAX_RUNS: usize = 4;

/// What a call has used, under a name that may come to mean other content.
pub enum MutableSource {
    Fetched(Pin),
    Guest(GuestPin),
}

pub struct Rechecker {
    fetcher: Fetcher,
    /// How long a call waits for a new version.
    timeout: Duration,
    /// How often each omission has been answered.
    omissions: FairCache<blake3::Hash, u8>,
}

impl Rechecker {
    pub fn new(fetcher: Fetcher, timeout: Duration) -> Self {
        let timeout = timeout.max(LEAST_TIMEOUT);
        Self { fetcher, timeout, omissions: FairCache::new(MAX_OMISSIONS) }
    }

    /// The answer of `run`, which runs again if it has dropped a resource by a source that moved.
    pub async fn answer<F: Future<Output = Answer>>(
        &self,
        request: RunFunctionRequest,
        run: impl Fn(RunFunctionRequest) -> F,
    ) -> Answer {
        let arrived = Instant::now();
        let mut answer = run(request.clone()).await;
        let mut runs = 1;
        let cause = loop {
            match self.may_be_given(&request, &answer, arrived).await {
                Ok(true) => return answer,
                Ok(false) if runs == MAX_RUNS => break "its sources keep changing".to_owned(),
                Ok(false) => {}
                Err(cause) => break cause,
            }
            let mut usage = answer.usage;
            // Not held while its successor is made.
            drop(answer);
            answer = run(request.clone()).await;
            usage += answer.usage;
            answer.usage = usage;
            runs += 1;
        };
        let message = format!(
            "the step's answer lacks a composed resource, and is withheld since {cause}; nothing is \
             deleted, and Crossplane will call again"
        );
        Answer { response: StepState::new(request).fail(message), ..answer }
    }

    /// False if a source has moved. An error if it has, and the new version cannot be had.
    async fn may_be_given(
        &self,
        request: &RunFunctionRequest,
        answer: &Answer,
        arrived: Instant,
    ) -> Result<bool, String> {
        let Some(omission) = omission(request, &answer.response, &answer.sources) else {
            return Ok(true);
        };
        let count = self.omissions.get(&omission).unwrap_or_default();
        let leeway = if count < STRICT_CHECKS { Duration::ZERO } else { RECENT };
        let since = arrived.checked_sub(leeway).unwrap_or(arrived);
        let checks = answer.sources.iter().map(|source| self.confirm(source, since));
        let mut is_current = true;
        for verdict in join_all(checks).await {
            is_current &= verdict?;
        }
        if is_current && count < STRICT_CHECKS {
            self.omissions.insert(omission, count + 1, 1);
        }
        Ok(is_current)
    }

    async fn confirm(&self, source: &MutableSource, since: Instant) -> Result<bool, String> {
        let check = async {
            match source {
                MutableSource::Fetched(pin) => self.fetcher.confirm(pin, since).await,
                MutableSource::Guest(pin) => pin.confirm(since).await,
            }
        };
        let late = |_| Err(Error::unavailable("it is still being downloaded or compiled"));
        let verdict = timeout(self.timeout, check).await.unwrap_or_else(late);
        verdict.map_err(|cause| {
            format!("{source:?} has changed, and its new version is not loaded: {cause}")
        })
    }
}

/// Names what an answer from mutable sources leaves out: which resources, of which XR, by which
/// code. `None` if it needs no check.
fn omission(
    request: &RunFunctionRequest,
    response: &RunFunctionResponse,
    sources: &[MutableSource],
) -> Option<blake3::Hash> {
    if sources.is_empty() || response.fatal().is_some() {
        return None;
    }
    let observed = request.observed.as_ref()?;
    let is_desired =
        |name| response.desired.as_ref().is_some_and(|state| state.resources.contains_key(name));
    let mut dropped = observed.resources.iter().filter(|(name, _)| !is_desired(*name)).peekable();
    dropped.peek()?;

    let mut hasher = blake3::Hasher::new();
    let mut add = |part: &[u8]| {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    };
    for field in ["uid", "generation"] {
        let value = observed.composite.as_ref().and_then(|xr| metadata(xr, field));
        add(value.unwrap_or_default().as_bytes());
    }
    for source in sources {
        add(source.digest().as_bytes());
    }
    for (name, resource) in dropped {
        add(name.as_bytes());
        add(metadata(resource, "uid").unwrap_or_default().as_bytes());
    }
    Some(hasher.finalize())
}

/// A field of a resource's metadata, as JSON.
fn metadata(resource: &Resource, field: &str) -> Option<String> {
    let body = Document::from_struct(resource.resource.clone()?);
    body.at_keys(&["metadata", field])?.to_json().ok()
}

impl MutableSource {
    /// Those of a guest and its sources that can move.
    pub fn among(
        guest: Option<GuestPin>,
        permit: Option<&FetchPermit>,
    ) -> impl Iterator<Item = Self> {
        let sources = permit.into_iter().flat_map(FetchPermit::pins).filter(|pin| pin.is_mutable());
        let guest = guest.filter(GuestPin::is_mutable).map(Self::Guest);
        sources.cloned().map(Self::Fetched).chain(guest)
    }

    fn digest(&self) -> Digest {
        match self {
            Self::Fetched(pin) => pin.digest(),
            Self::Guest(pin) => pin.digest(),
        }
    }
}

/// Its reference, without any secret.
impl fmt::Debug for MutableSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fetched(pin) => f.write_str(&pin.name()),
            Self::Guest(pin) => f.write_str(&pin.name()),
        }
    }
}
