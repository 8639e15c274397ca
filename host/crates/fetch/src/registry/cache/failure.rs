//! Remembers that a fetch failed, so that its server is left alone for a while.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use tokio::time::Instant;

use crate::registry::{Error, ErrorKind};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// Longer, since a few failed logins in a row may lock an account.
const FIRST_PAUSE_AFTER_DENIAL: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Failure {
    pub error: Error,
    pub at: Instant,
    /// Doubles with each failure in a row.
    pause: Duration,
    logins: LoginsStamp,
}

/// Changes when the operator's Docker config does. A caller's own login is part of the key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LoginsStamp(Option<(u64, u64, i64, i64)>);

impl LoginsStamp {
    pub fn of(docker_config: Option<&Path>) -> Self {
        let file = docker_config.and_then(|path| path.metadata().ok());
        Self(file.map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec())))
    }
}

impl Failure {
    /// `logins` is from before the fetch. `was_serving` says that callers have a cached copy.
    pub fn new(
        error: Error,
        logins: LoginsStamp,
        earlier: Option<Self>,
        was_serving: bool,
    ) -> Self {
        let earlier = earlier.filter(|earlier| earlier.logins == logins);
        let least = if error.kind() == ErrorKind::Denied {
            FIRST_PAUSE_AFTER_DENIAL
        } else if earlier.is_some() || was_serving {
            FIRST_PAUSE
        } else {
            // Whoever pushes the missing tag and tries again should not have to wait.
            Duration::ZERO
        };
        let doubled = earlier.map_or(Duration::ZERO, |earlier| earlier.pause * 2);
        Self { error, at: Instant::now(), pause: doubled.clamp(least, LONGEST_PAUSE), logins }
    }

    /// Whether it is too early to ask again. Other logins may be tried at once, unless the server
    /// has asked for a pause.
    pub fn is_remembered(&self, docker_config: Option<&Path>) -> bool {
        let age = self.at.elapsed();
        age < self.error.retry_after().unwrap_or_default()
            || age < self.pause && self.logins == LoginsStamp::of(docker_config)
    }
}
