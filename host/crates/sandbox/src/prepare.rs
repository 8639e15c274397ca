//! Calls a guest's `prepare` once for each distinct input, and keeps the answer.

use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bulkhead_fetch::registry::ErrorKind;
use bulkhead_proto::{Document, DocumentError};
use bulkhead_schema::Mismatch;
use bulkhead_shares::{CacheStats, FairCache, SingleFlight, Tenant, leave_network_thread};
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::json;

use crate::bindings::problems::{Place, Problem};
use crate::fetching::{FetchPermit, Pins};
use crate::sources::{Reads, SourceDirs};
use crate::{Failure, Guest, Limits, Printed, Sandbox, Usage};

/// Bytes of answers kept. A plan or a program takes tens of kilobytes, so this holds thousands.
const CAPACITY: u64 = 128 << 20;
/// Inputs that are known to fit their guest's schema. They take about a mebibyte.
const MAX_FITTING: u64 = 4096;
/// What an entry takes besides its content, so that empty ones are bounded too.
const ENTRY_OVERHEAD: usize = 512;
/// How long an answer is trusted before the files that it was made from are looked at again.
const RECHECK_SOURCES_AFTER: Duration = Duration::from_secs(1);
/// How long a tenant waits for another's `prepare`, which runs at that tenant's pace and may be
/// behind its downloads. Those who wait then start one more.
const PATIENCE: Duration = Duration::from_secs(3);

/// The answers of `prepare`. All tenants share them, so the key is collision-resistant.
pub struct Preparations {
    answers: FairCache<blake3::Hash, Arc<Preparation>>,
    /// The pairs of a guest and an input that fits its schema.
    fitting: FairCache<[blake3::Hash; 2], ()>,
    /// By tenant too, whose calls share any outcome.
    tenants_attempts: SingleFlight<(blake3::Hash, String), Attempt>,
    /// By round too. Tenants share only what could be cached: a failure may be due to one of them.
    shared_attempts: SingleFlight<(blake3::Hash, u32), Option<Arc<Preparation>>>,
}

type Attempt = Result<Arc<Preparation>, Failure>;

/// A step's input, which is hashed once at most.
pub struct Input<'a> {
    document: Option<&'a Document>,
    digest: OnceLock<blake3::Hash>,
}

/// What one caller gets of `prepare`.
pub struct Prepared {
    /// The bytes for each run, or why the guest refuses the input.
    pub answer: Result<Bytes, Problem>,
    /// The caller's permit, narrowed to what `prepare` fetched.
    pub permit: Option<FetchPermit>,
}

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
            answers: FairCache::new(capacity),
            fitting: FairCache::new(MAX_FITTING),
            tenants_attempts: SingleFlight::default(),
            shared_attempts: SingleFlight::default(),
        }
    }

    /// Of the cache of answers.
    pub fn stats(&self) -> CacheStats {
        self.answers.stats()
    }

    /// Checks an input against the JSON Schema that its guest carries, if any.
    ///
    /// No input counts as `{}`, which is how every SDK shows it to a guest.
    pub async fn check_input(&self, guest: &Guest, input: &Input<'_>) -> Result<(), Problem> {
        let Some(schema) = &guest.input_schema else { return Ok(()) };
        let at =
            |pointer, message| Problem { message, place: Some(Place { pointer, position: None }) };
        let unreadable = |error: DocumentError| at(String::new(), error.to_string());
        let digest = input.digest().map_err(unreadable)?;
        let key = [guest.identity, digest];
        if self.fitting.get(&key).is_none() {
            // A check can take longer than a slice.
            leave_network_thread().await;
            let value = input.document.map_or_else(|| Ok(json!({})), Document::to_value);
            let value = value.map_err(unreadable)?;
            schema.check(&value).map_err(|Mismatch { pointer, message }| at(pointer, message))?;
            self.fitting.insert(key, (), 1);
        }
        Ok(())
    }

    /// What the guest makes of an input. A guest's own refusal is kept; a failure never is.
    ///
    /// If this caller is the one to run `prepare`, that shows in `usage` and `printed`.
    pub async fn get(
        &self,
        sandbox: &Sandbox,
        guest: &Guest,
        input: &Input<'_>,
        limits: &Limits,
        permit: Option<FetchPermit>,
        (usage, printed): (&mut Usage, &mut Printed),
    ) -> Result<Prepared, Failure> {
        let Some(export) = &guest.prepare else {
            let permit = permit.map(|permit| permit.narrowed(Pins::default(), None));
            return Ok(Prepared { answer: Ok(Bytes::new()), permit });
        };
        let unreadable = |error| Failure::Refused(format!("cannot read its input: {error}"));
        let digest = input.digest().map_err(unreadable)?;
        let key = key(guest, digest, limits, permit.as_ref());

        if let Some(kept) = self.answers.get(&key) {
            if kept.are_files_unchanged(&sandbox.source_dirs)
                && kept.are_fetches_unchanged(permit.as_ref(), limits).await
            {
                return Ok(kept.for_holder_of(permit));
            }
            self.answers.remove(&key);
        }

        let prepare = async {
            let json = input.to_json().map_err(unreadable)?;
            let finished =
                sandbox.call(guest, export, (json,), None::<()>, limits, permit.clone()).await;
            *usage += finished.usage;
            printed.append(&finished.printed);
            let (answer,): (Result<Vec<u8>, Problem>,) = finished.result?;
            let made = Arc::new(Preparation {
                answer: answer.map(Bytes::from),
                reads: finished.reads,
                pins: finished.fetches.pins,
                failure: finished.fetches.failure,
                checked: Mutex::new(Instant::now()),
            });
            if made.failure.is_none() {
                self.answers.insert(key, made.clone(), made.weight() as u64);
            }
            Ok(made)
        };
        let attempt_key = (key, Tenant::current().name().to_owned());
        // Boxed, so that the usual call does not carry room for this one.
        let attempt = Box::pin(self.tenants_attempts.run(attempt_key, self.share(key, prepare)));
        Ok(attempt.await?.for_holder_of(permit))
    }

    /// Takes another tenant's answer if that comes soon, and runs `prepare` otherwise.
    async fn share(&self, key: blake3::Hash, prepare: impl Future<Output = Attempt>) -> Attempt {
        let mut prepare = pin!(prepare);
        let mut round = 0;
        loop {
            let mut own = None;
            let attempt = async {
                let made = own.insert(prepare.as_mut().await);
                made.as_ref().ok().filter(|made| made.failure.is_none()).cloned()
            };
            let shared = self.shared_attempts.run_or_give_up((key, round), PATIENCE, attempt).await;
            if let Some(own) = own {
                return own;
            }
            // An earlier round may have ended meanwhile.
            if let Some(made) = shared.flatten().or_else(|| self.answers.get(&key)) {
                return Ok(made);
            }
            round += 1;
        }
    }
}

impl<'a> Input<'a> {
    /// `None` for a step with no input.
    pub fn new(document: Option<&'a Document>) -> Self {
        Self { document, digest: OnceLock::new() }
    }

    fn to_json(&self) -> Result<Option<String>, DocumentError> {
        self.document.map(Document::to_json).transpose()
    }

    /// Of canonical JSON, since Go sends the same input in another byte order each time.
    fn digest(&self) -> Result<blake3::Hash, DocumentError> {
        if let Some(digest) = self.digest.get() {
            return Ok(*digest);
        }
        // No JSON text is empty, so no input differs from every input.
        let json = self.to_json()?.unwrap_or_default();
        Ok(*self.digest.get_or_init(|| blake3::hash(json.as_bytes())))
    }
}

/// Callers with one key share one attempt, so the limits are in it: otherwise a caller could fail
/// the others' attempt by narrowing its own. So are the right to fetch and its rule: what was made
/// from a private source is only for those who could pull it.
fn key(
    guest: &Guest,
    input: blake3::Hash,
    limits: &Limits,
    permit: Option<&FetchPermit>,
) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(input.as_bytes());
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

    fn for_holder_of(&self, permit: Option<FetchPermit>) -> Prepared {
        Prepared {
            answer: self.answer.clone(),
            permit: permit.map(|permit| permit.narrowed(self.pins.clone(), self.failure)),
        }
    }

    /// Whether what was fetched for it is still the same, and still the caller's to have.
    async fn are_fetches_unchanged(&self, permit: Option<&FetchPermit>, limits: &Limits) -> bool {
        match permit {
            Some(permit) if !self.pins.is_empty() => {
                let check = Box::pin(permit.can_reuse(&self.pins));
                tokio::time::timeout(limits.timeout, check).await == Ok(true)
            }
            _ => true,
        }
    }

    fn are_files_unchanged(&self, dirs: &SourceDirs) -> bool {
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
