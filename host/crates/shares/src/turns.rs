//! Which call runs next: weighted fair queueing, with fuel as its measure.
//!
//! Each tenant has a position, which is the fuel that it has spent divided by its weight. A free
//! core goes to the waiting tenant that is furthest behind, and to its calls in rotation.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

use tokio::time::Instant;

use crate::{Call, Share};

/// How far behind a tenant may fall, so that it cannot save up while idle and then starve the rest.
const MAX_LAG: u64 = 40_000_000;
/// A tenant this far behind takes a spare turn, and waits for nobody's slice to end. One
/// `memory.fill` can make a slice a hundred times as long as a small call.
const SPARE_TURN_LAG: u64 = MAX_LAG / 2;
/// Fuel that a tenant with a rate may spend at once, as the time in which it earns that.
const BURST: Duration = Duration::from_secs(1);

pub struct Turns {
    cores: usize,
    /// Turns that may be under way at once, the spare ones included.
    most: usize,
    running: usize,
    /// The furthest position at which a turn has begun.
    front: u64,
    lanes: HashMap<Arc<str>, Lane>,
    /// The tenants that have a call waiting, by position.
    line: BTreeSet<(u64, Arc<str>)>,
}

#[derive(Default)]
struct Lane {
    position: u64,
    waiting: VecDeque<Call>,
    /// When its rate will have paid for all that it has spent.
    paid_at: Option<Instant>,
}

impl Turns {
    pub fn new(cores: usize, most: usize) -> Self {
        let (lanes, line) = Default::default();
        Self { cores, most, running: 0, front: MAX_LAG, lanes, line }
    }

    pub fn running(&self) -> usize {
        self.running
    }

    /// Gives the call a turn now or later. If its tenant is over its rate, says when to ask again.
    pub fn ask(&mut self, call: &Call, share: &Share) -> Result<(), Instant> {
        self.book(call, 0, share);
        let name = call.0.tenant.key();
        let lane = self.lanes.get_mut(name).expect("booking opens the lane");
        if let Some(paid_at) = lane.paid_at.filter(|at| *at > Instant::now()) {
            return Err(paid_at);
        }
        if self.line.is_empty() && self.running < self.cores {
            self.running += 1;
            self.front = self.front.max(lane.position);
            call.0.has_turn.store(true, Relaxed);
            return Ok(());
        }
        lane.waiting.push_back(call.clone());
        self.line.insert((lane.position, name.clone()));
        self.deal();
        Ok(())
    }

    /// Ends the call's turn. One that only yields asks again at once, so that it keeps the core
    /// unless another deserves it more.
    pub fn end(&mut self, call: &Call, fuel: u64, share: &Share, asks_again: bool) -> bool {
        call.0.has_turn.store(false, Relaxed);
        self.running -= 1;
        self.book(call, fuel, share);
        let has_asked = asks_again && self.ask(call, share).is_ok();
        self.deal();
        has_asked
    }

    /// Takes out a call that has asked and is dropped, with or without its turn.
    pub fn withdraw(&mut self, call: &Call, fuel: u64, share: &Share) {
        if call.0.has_turn.load(Acquire) {
            self.end(call, fuel, share, false);
            return;
        }
        let name = call.0.tenant.key();
        let Some(lane) = self.lanes.get_mut(name) else { return };
        lane.waiting.retain(|other| !other.is(call));
        if lane.waiting.is_empty() {
            self.line.remove(&(lane.position, name.clone()));
        }
    }

    /// Forgets an idle tenant, unless that would forgive it a debt.
    pub fn forget(&mut self, name: &str) -> bool {
        let owes = |lane: &Lane| {
            lane.position > self.front + MAX_LAG || lane.paid_at > Some(Instant::now())
        };
        if self.lanes.get(name).is_some_and(owes) {
            return false;
        }
        self.lanes.remove(name);
        true
    }

    fn book(&mut self, call: &Call, fuel: u64, share: &Share) {
        let name = call.0.tenant.key();
        let fuel = fuel.saturating_add(call.0.tenant.take_owed());
        let lane = self.lanes.entry(name.clone()).or_default();
        let before = lane.position;
        let earliest = before.max(self.front - MAX_LAG);
        lane.position = earliest.saturating_add(fuel / u64::from(share.weight.max(1)));
        if !lane.waiting.is_empty() && lane.position != before {
            self.line.remove(&(before, name.clone()));
            self.line.insert((lane.position, name.clone()));
        }
        lane.paid_at = share.fuel_per_second.map(|rate| {
            let now = Instant::now();
            let full = now.checked_sub(BURST).unwrap_or(now);
            let cost = Duration::from_secs_f64((fuel as f64 / rate.max(1) as f64).min(1e6));
            lane.paid_at.map_or(full, |at| at.max(full)) + cost
        });
    }

    fn deal(&mut self) {
        while let Some((position, name)) = self.line.first() {
            let is_far_behind = self.front.saturating_sub(*position) >= SPARE_TURN_LAG;
            if self.running >= if is_far_behind { self.most } else { self.cores } {
                return;
            }
            self.front = self.front.max(*position);
            let lane = self.lanes.get_mut(name).expect("a tenant in line has a lane");
            let call = lane.waiting.pop_front().expect("a tenant in line has a call");
            if lane.waiting.is_empty() {
                self.line.pop_first();
            }
            self.running += 1;
            call.give_turn();
        }
    }
}
