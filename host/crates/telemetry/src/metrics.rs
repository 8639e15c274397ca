//! The counts. Users choose the names of tenants and guests, so how many get a label is bounded.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::histogram::{BYTES, FUEL, Histogram, SECONDS};
use crate::{Outcome, Run};

/// Tenants with a label of their own. One that uses three guests takes about 150 series.
pub const DEFAULT_MAX_TENANTS: usize = 100;
/// Guests with a label of their own in one tenant, so that no tenant uses up another's.
const MAX_GUESTS: usize = 16;
/// Longer than a namespace, and than any repository that people use.
const MAX_LABEL_BYTES: usize = 200;
/// A name that has not been seen for this long gives up its label. Crossplane calls each minute.
const FORGET_AFTER: Duration = Duration::from_secs(60 * 60);

/// Stands for the names that get no label. No namespace can have this name.
const OTHER: &str = "_other";

/// Counts calls and runs. Recording takes one lock, and allocates only for a new label.
pub struct Metrics(Mutex<Counts>);

#[derive(Clone)]
pub(crate) struct Counts {
    max_tenants: usize,
    pub tenants: Labelled<TenantCounts>,
}

#[derive(Clone)]
pub(crate) struct TenantCounts {
    pub outcomes: [u64; Outcome::ALL.len()],
    pub duration: Histogram,
    pub queue_wait: Histogram,
    pub guests: Labelled<GuestCounts>,
}

#[derive(Clone)]
pub(crate) struct GuestCounts {
    pub outcomes: BTreeMap<&'static str, u64>,
    pub duration: Histogram,
    pub fuel: Histogram,
    pub peak_memory: Histogram,
}

impl Metrics {
    /// Has counted nothing.
    pub const fn new() -> Self {
        Self(Mutex::new(Counts { max_tenants: DEFAULT_MAX_TENANTS, tenants: Labelled::new() }))
    }

    /// The process's own.
    pub fn global() -> &'static Self {
        static GLOBAL: Metrics = Metrics::new();
        &GLOBAL
    }

    /// Sets how many tenants get a label of their own.
    pub fn set_max_tenants(&self, max_tenants: usize) {
        self.lock().max_tenants = max_tenants;
    }

    pub(crate) fn count_call(
        &self,
        tenant: &str,
        outcome: Outcome,
        started: Instant,
        wait: Duration,
    ) {
        let took = started.elapsed();
        let mut counts = self.lock();
        let tenant = counts.tenant(tenant, started);
        tenant.outcomes[outcome as usize] += 1;
        // A flood of quick refusals would hide how slow the other calls are.
        if outcome != Outcome::Refused {
            tenant.duration.observe(took.as_secs_f64());
            tenant.queue_wait.observe(wait.as_secs_f64());
        }
    }

    pub(crate) fn count_run(&self, run: &Run<'_>) {
        let took = run.started.elapsed();
        let mut counts = self.lock();
        let guests = &mut counts.tenant(run.tenant, run.started).guests;
        let guest = guests.get(run.guest, MAX_GUESTS, run.started);
        *guest.outcomes.entry(run.failure.unwrap_or("ok")).or_default() += 1;
        guest.duration.observe(took.as_secs_f64());
        guest.fuel.observe(run.fuel as f64);
        guest.peak_memory.observe(run.peak_memory as f64);
    }

    /// A copy, so that calls do not wait while it is written out. Idle names are forgotten first.
    pub(crate) fn snapshot(&self, now: Instant) -> Counts {
        let mut counts = self.lock();
        counts.tenants.forget_idle(now);
        counts.tenants.rows.iter_mut().for_each(|row| row.counts.guests.forget_idle(now));
        counts.clone()
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Metrics {
    fn default() -> Self {
        Self::new()
    }
}

impl Counts {
    fn tenant(&mut self, name: &str, now: Instant) -> &mut TenantCounts {
        self.tenants.get(name, self.max_tenants, now)
    }
}

impl Default for TenantCounts {
    fn default() -> Self {
        let duration = Histogram::new(SECONDS);
        let queue_wait = Histogram::new(SECONDS);
        Self { outcomes: [0; _], duration, queue_wait, guests: Labelled::new() }
    }
}

impl Default for GuestCounts {
    fn default() -> Self {
        let [duration, fuel, peak_memory] = [SECONDS, FUEL, BYTES].map(Histogram::new);
        Self { outcomes: BTreeMap::new(), duration, fuel, peak_memory }
    }
}

/// Counts by a name that a user chooses.
#[derive(Clone)]
pub(crate) struct Labelled<T> {
    /// Sorted by name.
    rows: Vec<Row<T>>,
    other: Option<Box<T>>,
}

#[derive(Clone)]
struct Row<T> {
    name: Box<str>,
    seen: Instant,
    counts: Box<T>,
}

impl<T: Default> Labelled<T> {
    const fn new() -> Self {
        Self { rows: Vec::new(), other: None }
    }

    fn get(&mut self, name: &str, max_rows: usize, now: Instant) -> &mut T {
        let at = match self.rows.binary_search_by(|row| (*row.name).cmp(name)) {
            Ok(at) => at,
            Err(at) if self.rows.len() < max_rows && can_label(name) => {
                self.rows.insert(at, Row { name: name.into(), seen: now, counts: Box::default() });
                at
            }
            Err(_) => return self.other.get_or_insert_default(),
        };
        let row = &mut self.rows[at];
        row.seen = now;
        &mut row.counts
    }

    fn forget_idle(&mut self, now: Instant) {
        self.rows.retain(|row| now.duration_since(row.seen) < FORGET_AFTER);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> + Clone {
        let named = self.rows.iter().map(|row| (&*row.name, &*row.counts));
        named.chain(self.other.as_deref().map(|other| (OTHER, other)))
    }
}

/// One name that Prometheus cannot read, or reads as another's, would cost it the whole scrape.
fn can_label(name: &str) -> bool {
    (1..=MAX_LABEL_BYTES).contains(&name.len()) && name != OTHER && !name.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_name_gives_its_label_to_a_new_one() {
        let metrics = Metrics::new();
        let start = Instant::now();
        metrics.set_max_tenants(2);
        let run = |tenant, guest, started| {
            metrics.count_run(&Run {
                tenant,
                guest,
                started,
                failure: None,
                fuel: 0,
                peak_memory: 0,
            });
        };
        let labels = |now| {
            let counts = metrics.snapshot(now);
            let pairs = counts.tenants.iter().flat_map(|(tenant, counts)| {
                counts.guests.iter().map(move |(guest, _)| format!("{tenant}/{guest}"))
            });
            pairs.collect::<Vec<_>>()
        };
        run("busy", "old", start);
        run("gone", "kcl", start);
        run("new", "kcl", start);
        assert_eq!(labels(start), ["busy/old", "gone/kcl", "_other/kcl"]);

        let later = start + FORGET_AFTER;
        run("busy", "kcl", later);
        assert_eq!(labels(later), ["busy/kcl", "_other/kcl"]);
        run("new", "kcl", later);
        assert_eq!(labels(later), ["busy/kcl", "new/kcl", "_other/kcl"]);
    }
}
