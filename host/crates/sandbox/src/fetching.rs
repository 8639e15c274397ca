//! `sources.fetch`: who may call it, with which credentials, and what a guest has fetched.

use std::collections::BTreeMap;
use std::sync::Arc;

use bulkhead_fetch::registry::{Credentials, ErrorKind};
use bulkhead_fetch::sources::{Caller, Fetcher, Kind, Pin, SourcePolicy, Tree};
use bytes::Bytes;

use crate::Meter;
use crate::bindings::sources::{Entry, EntryKind, Error, FetchOptions, Login};

/// Sources that one call may open, and the memory that their trees may hold together.
const MAX_FETCHES: usize = 256;
const MAX_TREE_BYTES: usize = 1 << 30;

/// In the items that `Meter::charge_items` counts.
const ITEMS_PER_FETCH: usize = 2000;
const ITEMS_PER_LOOKUP: usize = 20;

/// What a pin takes in memory, besides its reference.
const PIN_OVERHEAD: usize = 1024;

/// A call's right to fetch.
#[derive(Clone)]
pub struct FetchPermit {
    fetcher: Arc<Fetcher>,
    logins: Arc<Logins>,
    /// The tenant's rule, if there is a policy.
    policy: Option<Arc<dyn SourcePolicy>>,
    /// In a run, all that may be fetched: nothing of a request can thus leave in a URL.
    only: Option<Pins>,
    failure: Option<ErrorKind>,
}

/// What the host knows, and the guest does not.
#[derive(Default)]
pub struct Logins {
    /// The keys of the step's credential for pulling.
    pub step: BTreeMap<String, Bytes>,
    /// For a step that has none.
    pub fallback: Credentials,
}

/// What was fetched, by reference.
#[derive(Clone, Default)]
pub struct Pins(Option<Arc<BTreeMap<String, Pin>>>);

/// One instance's fetches.
pub struct Fetches {
    /// Or else what a guest that tries is told.
    permit: Result<FetchPermit, &'static str>,
    pub pins: Pins,
    /// How one failed, so that what the guest made of that is not kept.
    pub failure: Option<ErrorKind>,
    count: usize,
    bytes: usize,
    /// The most that reading a file has taken besides the file itself.
    read_overhead: u64,
}

impl FetchPermit {
    /// The right to fetch with these logins, within a tenant's rule if there is one.
    pub fn new(
        fetcher: Arc<Fetcher>,
        logins: Arc<Logins>,
        policy: Option<Arc<dyn SourcePolicy>>,
    ) -> Self {
        Self { fetcher, logins, policy, only: None, failure: None }
    }

    /// Why `prepare` could not fetch, if it could not.
    pub fn failure(&self) -> Option<ErrorKind> {
        self.failure
    }

    /// What `prepare` fetched.
    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.only.iter().flat_map(Pins::iter).map(|(_, pin)| pin)
    }

    /// Leaves only the right to open again what `prepare` fetched.
    pub(crate) fn narrowed(self, pins: Pins, failure: Option<ErrorKind>) -> Self {
        Self { only: Some(pins), failure, ..self }
    }

    /// Whether its holder may still have all of these, and would get the same content.
    pub(crate) async fn can_reuse(&self, pins: &Pins) -> bool {
        let Pins(Some(pins)) = pins else { return true };
        for pin in pins.values() {
            if !self.fetcher.is_current(pin).await {
                return false;
            }
        }
        true
    }

    /// Equal only for permits that may fetch the same: by their credentials, and by their rules.
    /// The fallback credentials are the same for every step.
    pub(crate) fn fingerprint(&self) -> blake3::Hash {
        let mut hasher = match self.policy.as_ref().and_then(|policy| policy.fingerprint()) {
            Some(rule) => blake3::Hasher::new_keyed(rule.as_bytes()),
            None => blake3::Hasher::new(),
        };
        for part in self.logins.step.iter().flat_map(|(key, value)| [key.as_bytes(), value]) {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        hasher.finalize()
    }
}

impl Logins {
    fn credentials(&self, login: Option<&Login>) -> Result<Credentials, String> {
        let get = |key: &str| {
            let from_step = self.step.get(key).map(|value| &value[..]);
            from_step.or_else(|| field_of(login?, key))
        };
        if ["password", ".dockerconfigjson", "config.json"].iter().all(|key| get(key).is_none()) {
            return Ok(self.fallback.clone());
        }
        // A token needs no user name.
        Credentials::from_secret(|key| get(key).or((key == "username").then_some(b"")))
            .map_err(|error| format!("cannot use the credentials for pulling: {error}"))
    }
}

/// A field of the login that an input has written out, by its key in a Secret.
fn field_of<'a>(login: &'a Login, key: &str) -> Option<&'a [u8]> {
    let value = match key {
        "url" => &login.url,
        "username" => &login.username,
        "password" => &login.password,
        _ => return None,
    };
    (!value.is_empty()).then_some(value.as_bytes())
}

impl Pins {
    fn iter(&self) -> impl Iterator<Item = (&String, &Pin)> {
        self.0.iter().flat_map(|pins| pins.iter())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// About the bytes that the record takes.
    pub fn weight(&self) -> usize {
        self.iter().map(|(reference, _)| 2 * reference.len() + PIN_OVERHEAD).sum()
    }
}

impl Fetches {
    pub fn new(permit: Result<FetchPermit, &'static str>) -> Self {
        Self { permit, pins: Pins::default(), failure: None, count: 0, bytes: 0, read_overhead: 0 }
    }

    pub async fn fetch(
        &mut self,
        reference: String,
        options: FetchOptions,
        meter: &mut Meter,
    ) -> Result<Tree, Error> {
        meter.charge_items(ITEMS_PER_FETCH);
        meter.charge_transcoding(reference.len());
        let permit = self.permit.as_ref().map_err(|refusal| Error::Other(refusal.to_string()))?;
        let FetchPermit { fetcher, logins, policy, only, .. } = permit;
        self.count += 1;
        if self.count > MAX_FETCHES {
            return Err(Error::Other(format!("an input may have at most {MAX_FETCHES} sources")));
        }
        let tree = if let Some(Pins(only)) = only {
            let pin = only.as_ref().and_then(|pins| pins.get(&reference));
            let pin = pin.ok_or_else(|| Error::Other("`prepare` did not fetch it".into()))?;
            fetcher.reopen(pin).await
        } else {
            let FetchOptions { main: is_main, allow_insecure, login } = options;
            let credentials = logins.credentials(login.as_ref()).map_err(Error::Other)?;
            let caller = Caller { credentials, is_main, allow_insecure, policy: policy.clone() };
            fetcher.fetch(&reference, &caller).await.map(|(tree, pin)| {
                Arc::make_mut(self.pins.0.get_or_insert_default()).insert(reference, pin);
                tree
            })
        };
        if let Err(error) = &tree {
            self.failure = Some(error.kind());
        }
        let tree = tree.map_err(explain)?;
        self.bytes += tree.weight();
        if self.bytes > MAX_TREE_BYTES {
            return Err(Error::Other("an input's sources take more than 1 GiB together".into()));
        }
        meter.hold(tree.weight());
        Ok(tree)
    }

    pub fn read(
        &mut self,
        tree: &Tree,
        path: &str,
        meter: &mut Meter,
    ) -> wasmtime::Result<Result<Vec<u8>, Error>> {
        charge_lookup(path, meter);
        let file = match found(tree.file(path)) {
            Ok(file) => file,
            Err(error) => return Ok(Err(error)),
        };
        meter.check_fits(file.peak())?;
        let overhead = file.peak() - file.size();
        meter.hold(overhead.saturating_sub(self.read_overhead) as usize);
        self.read_overhead = self.read_overhead.max(overhead);
        meter.charge_copying(file.cost() as usize);
        Ok(file.read().map_err(explain))
    }
}

pub fn kind(tree: &Tree, path: &str, meter: &mut Meter) -> Result<EntryKind, Error> {
    charge_lookup(path, meter);
    found(tree.kind(path)).map(entry_kind)
}

pub fn entries(tree: &Tree, path: &str, meter: &mut Meter) -> Result<Vec<Entry>, Error> {
    charge_lookup(path, meter);
    let entry = |(name, kind): (&str, _)| {
        charge_lookup(name, meter);
        Entry { name: name.to_owned(), kind: entry_kind(kind) }
    };
    Ok(found(tree.entries(path))?.map(entry).collect())
}

fn charge_lookup(path: &str, meter: &mut Meter) {
    meter.charge_items(ITEMS_PER_LOOKUP);
    meter.charge_transcoding(path.len());
}

fn found<T>(looked_up: bulkhead_fetch::sources::Result<Option<T>>) -> Result<T, Error> {
    looked_up.map_err(explain)?.ok_or(Error::NotFound)
}

fn entry_kind(kind: Kind) -> EntryKind {
    match kind {
        Kind::File => EntryKind::File,
        Kind::Folder => EntryKind::Folder,
    }
}

fn explain(error: bulkhead_fetch::sources::Error) -> Error {
    Error::Other(error.to_string())
}
