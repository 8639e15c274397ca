//! Follows the policy file as it changes.
//!
//! The file is read again by its path and compared, since a mounted ConfigMap changes by a swap of
//! links, of which a watch on the file would hear nothing.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use arc_swap::ArcSwap;

use crate::{Grant, Invalid, Policy, Refusal};

/// The pause between two looks at the file.
const INTERVAL: Duration = Duration::from_millis(500);
/// All that a ConfigMap can hold.
const MAX_BYTES: u64 = 1 << 20;

/// The content, or why it cannot be read.
type Reading = Result<Vec<u8>, Invalid>;

/// The last good version of a policy file.
#[derive(Debug)]
pub struct PolicyFile {
    path: PathBuf,
    builtins: Vec<&'static str>,
    policy: ArcSwap<Policy>,
    readings: Mutex<Readings>,
}

#[derive(Debug)]
struct Readings {
    latest: Reading,
    /// The last that was applied or reported.
    judged: Reading,
    reloads: Reloads,
}

/// How the changes to a policy file have gone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reloads {
    /// Versions that took effect.
    pub applied: u64,
    /// Versions that could not be used.
    pub failed: u64,
    /// The latest is one of those.
    pub is_stale: bool,
}

impl PolicyFile {
    /// Fails unless the file is good now. `builtins` are the names of the built-in guests.
    pub fn open(path: &Path, builtins: Vec<&'static str>) -> Result<Self, Invalid> {
        let reading = read(path);
        let policy = ArcSwap::from_pointee(parse(path, &reading, &builtins)?);
        let readings = Mutex::new(Readings {
            latest: reading.clone(),
            judged: reading,
            reloads: Reloads::default(),
        });
        Ok(Self { path: path.into(), builtins, policy, readings })
    }

    /// What a tenant may do now.
    pub fn grant(&self, tenant: &str) -> Result<Grant, Refusal> {
        self.policy.load().grant(tenant)
    }

    /// Looks at the file once, and gives the verdict on a version that is new.
    ///
    /// A version counts once two looks in a row have found it: the start of a file that is still
    /// being written may well be a valid policy, and a looser one.
    pub fn refresh(&self) -> Option<Result<(), Invalid>> {
        let reading = read(&self.path);
        let mut readings = self.readings.lock().unwrap_or_else(PoisonError::into_inner);
        if reading != readings.latest {
            readings.latest = reading;
            return None;
        }
        if reading == readings.judged {
            return None;
        }
        let parsed = parse(&self.path, &reading, &self.builtins);
        readings.judged = reading;
        readings.reloads.applied += u64::from(parsed.is_ok());
        readings.reloads.failed += u64::from(parsed.is_err());
        readings.reloads.is_stale = parsed.is_err();
        Some(parsed.map(|policy| self.policy.store(policy.into())))
    }

    /// The verdicts so far.
    pub fn reloads(&self) -> Reloads {
        self.readings.lock().unwrap_or_else(PoisonError::into_inner).reloads
    }

    /// Refreshes it in a thread, which logs each verdict and ends when the file is dropped.
    pub fn follow(self: &Arc<Self>) -> std::io::Result<()> {
        let file = Arc::downgrade(self);
        let follow = move || {
            while let Some(verdict) = file.upgrade().map(|file| file.refresh()) {
                match verdict {
                    Some(Ok(())) => tracing::info!("reloaded the policy"),
                    Some(Err(error)) => {
                        tracing::error!(%error, "cannot reload the policy; the last good one stays");
                    }
                    None => {}
                }
                std::thread::sleep(INTERVAL);
            }
        };
        std::thread::Builder::new().name("policy".into()).spawn(follow).map(drop)
    }
}

fn read(path: &Path) -> Reading {
    let mut content = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut content)) {
        Ok(size) if size as u64 <= MAX_BYTES => Ok(content),
        Ok(_) => Err(Invalid(format!("{}: it is larger than 1 MiB", path.display()))),
        Err(error) => Err(Invalid(format!("{}: cannot read it: {error}", path.display()))),
    }
}

fn parse(path: &Path, reading: &Reading, builtins: &[&str]) -> Result<Policy, Invalid> {
    Policy::parse(&path.display().to_string(), reading.as_ref().map_err(Clone::clone)?, builtins)
}
