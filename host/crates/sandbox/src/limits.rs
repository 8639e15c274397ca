//! What one call may use.

use std::time::Duration;

use bulkhead_shares::parse_amount;
use bytesize::ByteSize;

/// The limits of one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// About one unit per WebAssembly instruction, plus the host's work for the guest.
    pub fuel: u64,
    /// Bytes in all of the instance's memories and tables.
    pub memory: u64,
    /// Time from the start of the instance, but for its waits for a turn at a core.
    pub timeout: Duration,
    /// Bytes of the response.
    pub output: u64,
    /// Bytes written to stdout and stderr.
    pub log: u64,
}

/// The limits that the operator sets for all guests.
#[derive(Debug, Clone, Copy)]
pub struct Ceilings {
    /// [`Limits::fuel`]. With none, each guest has its own default.
    pub fuel: Option<u64>,
    /// [`Limits::memory`]. With none, each guest has its own default.
    pub memory: Option<u64>,
    /// [`Limits::timeout`].
    pub timeout: Duration,
    /// [`Limits::output`].
    pub output: u64,
    /// [`Limits::log`].
    pub log: u64,
}

/// A guest's default limits.
#[derive(Debug, Clone, Copy)]
pub struct DefaultLimits {
    /// [`Limits::fuel`].
    pub fuel: u64,
    /// [`Limits::memory`].
    pub memory: u64,
}

impl DefaultLimits {
    /// An endless loop burns this fuel in a second or two.
    pub const STANDARD: Self = Self { fuel: 2_000_000_000, memory: 256 << 20 };
}

impl Ceilings {
    /// The limits of a guest with these defaults.
    pub fn for_guest(&self, defaults: DefaultLimits) -> Limits {
        Limits {
            fuel: self.fuel.unwrap_or(defaults.fuel),
            memory: self.memory.unwrap_or(defaults.memory),
            timeout: self.timeout,
            output: self.output,
            log: self.log,
        }
    }
}

/// One of the limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    /// [`Limits::fuel`].
    Fuel,
    /// [`Limits::memory`].
    Memory,
    /// [`Limits::timeout`].
    Timeout,
    /// [`Limits::output`].
    Output,
    /// [`Limits::log`].
    Log,
    /// [`SandboxOptions::stack_limit`](crate::SandboxOptions::stack_limit).
    Stack,
}

impl Limit {
    /// The flag that raises it.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Fuel => "--fuel",
            Self::Memory => "--memory-limit",
            Self::Timeout => "--timeout",
            Self::Output => "--output-limit",
            Self::Log => "--log-limit",
            Self::Stack => "--stack-limit",
        }
    }

    /// What a guest that hit it did, and the likely cause.
    pub fn describe(self, limits: &Limits) -> String {
        match self {
            Self::Fuel => {
                format!("ran out of fuel (limit {}). Look for an endless loop", limits.fuel)
            }
            Self::Memory => {
                format!("hit its memory limit ({}). Build smaller values", ByteSize(limits.memory))
            }
            Self::Timeout => format!(
                "hit its timeout ({}). Look for a sleep or an endless loop",
                humantime::format_duration(limits.timeout)
            ),
            Self::Output => format!(
                "hit its output limit ({}). Compose fewer or smaller resources",
                ByteSize(limits.output)
            ),
            Self::Log => format!("hit its log limit ({}). Print less", ByteSize(limits.log)),
            Self::Stack => "hit its stack limit. Look for an endless recursion".to_owned(),
        }
    }
}

/// Reads an amount of fuel: `2000000`, `500M`, `2G`.
pub fn parse_fuel(text: &str) -> Result<u64, String> {
    parse_amount(text).ok_or_else(|| "use a count above zero, such as 2000000, 500M or 2G".into())
}

/// Reads a size as Kubernetes or people write it: `1048576`, `64Mi`, `64MiB`, `1GB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    parse_amount(text).ok_or_else(|| "use a size above zero, such as 64Mi or 1Gi".into())
}

/// Reads a time limit: `30s`, `2m`. Zero would fail every run, and not lift the limit.
pub fn parse_timeout(text: &str) -> Result<Duration, String> {
    let time = humantime::parse_duration(text).ok().filter(|time| !time.is_zero());
    time.ok_or_else(|| "use a time above zero, such as 30s or 2m".into())
}
