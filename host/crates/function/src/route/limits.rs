//! `spec.limits`: an input may narrow the operator's limits, and never widen them.

use std::time::Duration;

use bulkhead_sandbox::{Limit, Limits, parse_fuel, parse_size};

use super::{Part, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct InputLimits {
    fuel: Option<u64>,
    memory: Option<u64>,
    timeout: Option<Duration>,
}

impl InputLimits {
    pub(super) fn read(limits: &Part) -> Result<Self> {
        let [fuel, memory, timeout] = limits.fields(["fuel", "memory", "timeout"])?;
        let parse_timeout = |text: &str| {
            humantime::parse_duration(text)
                .map_err(|_| "use a duration, such as 500ms or 5s".into())
        };
        Ok(Self {
            fuel: scalar(&fuel, parse_fuel)?,
            memory: scalar(&memory, parse_size)?,
            timeout: scalar(&timeout, parse_timeout)?,
        })
    }

    pub fn apply(&self, ceilings: Limits) -> Limits {
        Limits {
            fuel: ceilings.fuel.min(self.fuel.unwrap_or(u64::MAX)),
            memory: ceilings.memory.min(self.memory.unwrap_or(u64::MAX)),
            timeout: ceilings.timeout.min(self.timeout.unwrap_or(Duration::MAX)),
            ..ceilings
        }
    }

    /// The field that set a limit, if it was the input and not the operator.
    pub fn field(&self, limit: Limit, ceilings: &Limits) -> Option<&'static str> {
        let narrowed = self.apply(*ceilings);
        match limit {
            Limit::Fuel if narrowed.fuel < ceilings.fuel => Some("fuel"),
            Limit::Memory if narrowed.memory < ceilings.memory => Some("memory"),
            Limit::Timeout if narrowed.timeout < ceilings.timeout => Some("timeout"),
            _ => None,
        }
    }
}

/// Parses a string, or a number as its text.
fn scalar<T>(part: &Part, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
    let Some(value) = &part.value else { return Ok(None) };
    let json = value.to_json().map_err(|error| part.error(error))?;
    parse(json.trim_matches('"')).map(Some).map_err(|advice| part.error(advice))
}
