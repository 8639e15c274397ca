//! Which call runs next: weighted fair queueing, with fuel as its measure.
//!
//! Each tenant has a position, which is the fuel that it has spent divided by its weight. A free
//! core goes to the waiting tenant that is furthest behind, and to its calls in rotation.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

use tokio::time::Instant;

use crate::{CallHandle, Share};

/// How far behind a tenant may fall, so that it cannot save up while idle and then starve the rest.
const MAX_LAG: u64 = 40_000_000;
/// A tenant this far behind takes a spare turn, and waits for nobody's slice to end. One
/// `memory.fill` can make a slice a hundred times as long as a small call.
const SPARE_TURN_LAG: u64 = MAX_LAG / 2;
/// Fuel that a tenant with a rate may spend at once, as the time in which it earns that.
const BURST: Duration = Duration::from_secs(1);
/// The most that one slice can cost a tenant with a rate, which keeps an `Instant` from overflowing.
const MAX_DEBT_SECONDS: f64 = 1e6;

pub struct Turns {
    cores: usize,
    /// Turns that may be under way at once, the spare ones included.
    most: usize,
    running: usize,
    /// The furthest position at which a turn has begun.
    front: u64,
    tenants: HashMap<Arc<str>, TenantTurns>,
    /// The tenants that have a call waiting, by position.
    line: BTreeSet<(u64, Arc<str>)>,
}

#[derive(Default)]
struct TenantTurns {
    position: u64,
    waiting: VecDeque<CallHandle>,
    /// When its rate will have paid for all that it has spent.
    paid_at: Option<Instant>,
}

impl Turns {
    pub fn new(cores: usize, most: usize) -> Self {
        Self {
            cores,
            most,
            running: 0,
            front: MAX_LAG,
            tenants: HashMap::new(),
            line: BTreeSet::new(),
        }
    }

    pub fn running(&self) -> usize {
        self.running
    }

    /// Gives the call a turn now or later. If its tenant is over its rate, says when to ask again.
    pub fn ask(&mut self, call: &CallHandle, share: &Share) -> Result<(), Instant> {
        self.book(call, 0, share);
        let name = call.0.tenant.key();
        let tenant = self.tenants.get_mut(name).expect("booking adds the tenant");
        if let Some(paid_at) = tenant.paid_at.filter(|at| *at > Instant::now()) {
            return Err(paid_at);
        }
        if self.line.is_empty() && self.running < self.cores {
            self.running += 1;
            self.front = self.front.max(tenant.position);
            call.0.has_turn.store(true, Relaxed);
            return Ok(());
        }
        tenant.waiting.push_back(call.clone());
        self.line.insert((tenant.position, name.clone()));
        self.dispatch();
        Ok(())
    }

    /// Ends the call's turn. One that only yields asks again at once, so that it keeps the core
    /// unless another deserves it more.
    pub fn end(&mut self, call: &CallHandle, fuel: u64, share: &Share, asks_again: bool) -> bool {
        call.0.has_turn.store(false, Relaxed);
        self.running -= 1;
        self.book(call, fuel, share);
        let has_asked = asks_again && self.ask(call, share).is_ok();
        self.dispatch();
        has_asked
    }

    /// Takes out a call that has asked and is dropped, with or without its turn.
    pub fn withdraw(&mut self, call: &CallHandle, fuel: u64, share: &Share) {
        if call.0.has_turn.load(Acquire) {
            self.end(call, fuel, share, false);
            return;
        }
        let name = call.0.tenant.key();
        let Some(tenant) = self.tenants.get_mut(name) else { return };
        tenant.waiting.retain(|other| !other.is(call));
        if tenant.waiting.is_empty() {
            self.line.remove(&(tenant.position, name.clone()));
        }
    }

    /// Forgets an idle tenant, unless that would forgive it a debt.
    pub fn forget(&mut self, name: &str) -> bool {
        let owes = |tenant: &TenantTurns| {
            tenant.position > self.front + MAX_LAG || tenant.paid_at > Some(Instant::now())
        };
        if self.tenants.get(name).is_some_and(owes) {
            return false;
        }
        self.tenants.remove(name);
        true
    }

    /// Moves a tenant on by the fuel that it has spent, in a turn or outside of any.
    fn book(&mut self, call: &CallHandle, fuel: u64, share: &Share) {
        let name = call.0.tenant.key();
        let fuel = fuel.saturating_add(call.0.tenant.take_owed());
        let tenant = self.tenants.entry(name.clone()).or_default();
        let before = tenant.position;
        let earliest = before.max(self.front - MAX_LAG);
        tenant.position = earliest.saturating_add(fuel / u64::from(share.weight.max(1)));
        if !tenant.waiting.is_empty() && tenant.position != before {
            self.line.remove(&(before, name.clone()));
            self.line.insert((tenant.position, name.clone()));
        }
        tenant.paid_at = share.fuel_per_second.map(|rate| add_debt(tenant.paid_at, fuel, rate));
    }

    /// Gives each free turn to the first tenant in line.
    fn dispatch(&mut self) {
        while let Some((position, name)) = self.line.first() {
            let is_far_behind = self.front.saturating_sub(*position) >= SPARE_TURN_LAG;
            let allowed = if is_far_behind { self.most } else { self.cores };
            if self.running >= allowed {
                return;
            }
            self.front = self.front.max(*position);
            let tenant = self.tenants.get_mut(name).expect("a tenant in line is known");
            let call = tenant.waiting.pop_front().expect("a tenant in line has a call");
            if tenant.waiting.is_empty() {
                self.line.pop_first();
            }
            self.running += 1;
            call.give_turn();
        }
    }
}

/// A token bucket: when a rate will have paid for this fuel too. Idle time counts up to [`BURST`].
fn add_debt(paid_at: Option<Instant>, fuel: u64, fuel_per_second: u64) -> Instant {
    let now = Instant::now();
    let earliest = now.checked_sub(BURST).unwrap_or(now);
    let start = paid_at.map_or(earliest, |paid_at| paid_at.max(earliest));
    let seconds = fuel as f64 / fuel_per_second.max(1) as f64;
    start + Duration::from_secs_f64(seconds.min(MAX_DEBT_SECONDS))
}
