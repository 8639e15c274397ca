//! Calls a guest's `prepare` once for each distinct input, and keeps the answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bulkhead_fetch::registry::ErrorKind;
use bulkhead_proto::{Document, DocumentError};
use bulkhead_schema::Mismatch;
use bulkhead_shares::{CacheFigures, FairCache, Tenant, yield_now};
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::OnceCell;

use super::bindings::problems::{Place, Problem};
use super::fetching::{Permit, Pins};
use super::input_digests::InputDigests;
use super::sources::{Reads, SourceDirs};
use super::{Failure, Guest, Limits, Printed, Sandbox, Usage};

/// Bytes of answers and inputs kept. A plan or a program takes tens of kilobytes, so this holds thousands.
const CAPACITY: u64 = 128 << 20;
/// More than can be under way. One that all of its callers gave up stays until it is pushed out.
const MAX_ATTEMPTS: u64 = 4096;
/// About a mebibyte.
const MAX_FITTING: u64 = 4096;
/// What an entry takes besides its content, so that empty ones are bounded too.
const ENTRY_OVERHEAD: usize = 512;
/// How long an answer is trusted before the files that it was made from are looked at again.
const RECHECK_SOURCES_AFTER: Duration = Duration::from_secs(1);

/// The answers of `prepare`. All tenants share them, so the key is collision-resistant.
pub struct Preparations {
    digests: InputDigests,
    answers: FairCache<blake3::Hash, Arc<Preparation>>,
    /// The pairs of a guest and an input that fits its schema.
    fitting: FairCache<[blake3::Hash; 2], ()>,
    /// By tenant too, so that none waits for work that runs at another's pace.
    attempts: FairCache<(blake3::Hash, String), Arc<Attempt>>,
}

type Attempt = OnceCell<Result<Arc<Preparation>, Failure>>;

struct Preparation {
    answer: Result<Bytes, Problem>,
    reads: Reads,
    pins: Pins,
    /// A fetch failed, so only those who waited for this answer get it.
    failure: Option<ErrorKind>,
    checked: Mutex<Instant>,
}

impl Preparations {
    /// It holds no more than this many bytes, if the memory budget sets a bound.
    pub fn new(most_bytes: Option<u64>) -> Self {
        let capacity = CAPACITY.min(most_bytes.unwrap_or(u64::MAX));
        Self {
            digests: InputDigests::new(capacity / 4),
            answers: FairCache::new(capacity - capacity / 4),
            fitting: FairCache::new(MAX_FITTING),
            attempts: FairCache::new(MAX_ATTEMPTS),
        }
    }

    pub fn figures(&self) -> CacheFigures {
        self.answers.figures()
    }

    /// Checks an input against the JSON Schema that its guest carries, if any.
    ///
    /// No input counts as `{}`, which is how every SDK shows it to a guest.
    pub async fn check_input<S>(
        &self,
        guest: &Guest<S>,
        input: Option<&Document>,
    ) -> Result<(), Problem> {
        let Some(schema) = &guest.input_schema else { return Ok(()) };
        let at =
            |pointer, message| Problem { message, place: Some(Place { pointer, position: None }) };
        let unreadable = |error: DocumentError| at(String::new(), error.to_string());
        let digest = input.map(|input| self.digests.of(input)).transpose().map_err(unreadable)?;
        let key = [guest.identity, digest.unwrap_or([0; 32].into())];
        if self.fitting.get(&key).is_none() {
            // A check can take longer than a slice, so it leaves the thread that serves the network.
            yield_now().await;
            let value =
                input.map_or_else(|| Ok(json!({})), Document::to_value).map_err(unreadable)?;
            schema.check(&value).map_err(|Mismatch { pointer, message }| at(pointer, message))?;
            self.fitting.insert(key, (), 1);
        }
        Ok(())
    }

    /// What the guest makes of an input. A guest's own refusal is kept; a failure never is.
    ///
    /// If this caller is the one to run `prepare`, that shows in `usage` and `printed`. The permit is
    /// narrowed to what `prepare` fetched.
    pub async fn get<S: Send>(
        &self,
        sandbox: &Sandbox<S>,
        guest: &Guest<S>,
        input: Option<&Document>,
        limits: &Limits,
        permit: &mut Option<Permit>,
        (usage, printed): (&mut Usage, &mut Printed),
    ) -> Result<Result<Bytes, Problem>, Failure> {
        let open = permit.clone();
        let mut narrow =
            |pins: &Pins| permit.iter_mut().for_each(|it| it.only = Some(pins.clone()));
        narrow(&Pins::default());
        let Some(export) = &guest.prepare else { return Ok(Ok(Bytes::new())) };
        let unreadable = |error| Failure::Refused(format!("cannot read its input: {error}"));
        let digest = input.map(|input| self.digests.of(input)).transpose().map_err(unreadable)?;
        let key = key(guest, digest, limits, open.as_ref());

        if let Some(kept) = self.answers.get(&key) {
            if kept.is_current(&sandbox.source_dirs) && kept.may_serve(open.as_ref(), limits).await
            {
                narrow(&kept.pins);
                return Ok(kept.answer.clone());
            }
            self.answers.remove(&key);
        }
        let prepare = async {
            let json = input.map(Document::to_json).transpose().map_err(unreadable)?;
            let finished = sandbox.call(guest, export, (json,), None, limits, open).await;
            *usage += finished.usage;
            printed.append(&finished.printed);
            let (answer,): (Result<Vec<u8>, Problem>,) = finished.result?;
            let (answer, reads) = (answer.map(Bytes::from), finished.reads);
            let (pins, failure) = (finished.fetches.pins, finished.fetches.failure);
            let checked = Mutex::new(Instant::now());
            Ok(Arc::new(Preparation { answer, reads, pins, failure, checked }))
        };
        // Boxed, so that the usual call does not carry room for this one.
        let made = Box::pin(self.attempt(key, prepare)).await?;
        narrow(&made.pins);
        permit.iter_mut().for_each(|it| it.failure = made.failure);
        Ok(made.answer.clone())
    }

    /// Joins the tenant's attempt that is under way, or else makes one.
    async fn attempt(
        &self,
        key: blake3::Hash,
        prepare: impl Future<Output = Result<Arc<Preparation>, Failure>>,
    ) -> Result<Arc<Preparation>, Failure> {
        let own_key = (key, Tenant::current().name().to_owned());
        let attempt = self.attempts.get_or_insert_with(own_key.clone(), 1, Arc::default);
        let prepare = || async {
            let made = prepare.await;
            if let Some(made) = made.as_ref().ok().filter(|made| made.failure.is_none()) {
                self.answers.insert(key, made.clone(), made.weight() as u64);
            }
            self.attempts.remove(&own_key);
            made
        };
        attempt.get_or_init(prepare).await.clone()
    }
}

/// Callers with one key share one attempt, so the limits are in it: otherwise a caller could fail
/// the others' attempt by narrowing its own. So are the right to fetch and its rule: what was made
/// from a private source is only for those who could pull it.
fn key<S>(
    guest: &Guest<S>,
    input: Option<blake3::Hash>,
    limits: &Limits,
    permit: Option<&Permit>,
) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&input.map_or([0; 32], Into::into));
    hasher.update(guest.identity.as_bytes());
    for limit in [limits.fuel.into(), limits.memory.into(), limits.timeout.as_nanos()] {
        hasher.update(&u128::to_le_bytes(limit));
    }
    hasher.update(&permit.map_or([0; 32], |permit| permit.fingerprint().into()));
    hasher.finalize()
}

impl Preparation {
    fn weight(&self) -> usize {
        let answer = match &self.answer {
            Ok(bytes) => bytes.len(),
            Err(Problem { message, place }) => {
                message.len() + place.as_ref().map_or(0, |place| place.pointer.len())
            }
        };
        ENTRY_OVERHEAD + answer + self.reads.weight() + self.pins.weight()
    }

    /// Whether what was fetched for it is still the same, and still the caller's to have.
    async fn may_serve(&self, permit: Option<&Permit>, limits: &Limits) -> bool {
        match permit {
            Some(permit) if !self.pins.is_empty() => {
                let check = Box::pin(self.pins.are_current(&permit.fetcher));
                tokio::time::timeout(limits.timeout, check).await == Ok(true)
            }
            _ => true,
        }
    }

    fn is_current(&self, dirs: &SourceDirs) -> bool {
        if self.reads.is_empty() {
            return true;
        }
        // Whoever holds the lock is checking; the others go on with what there is.
        let Some(mut checked) = self.checked.try_lock() else { return true };
        if checked.elapsed() < RECHECK_SOURCES_AFTER {
            return true;
        }
        let unchanged = self.reads.unchanged(dirs);
        if unchanged {
            *checked = Instant::now();
        }
        unchanged
    }
}
