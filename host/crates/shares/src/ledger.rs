//! Who gets the memory for instances: all the rules, with no waiting in them.
//!
//! A call starts when its turn comes and its memory is free, and grows while there is room. If
//! there is none, it gives everything back and queues again for twice what it had reached. No call
//! waits for memory while holding any, so there is no deadlock. A reserve lets a tenant with nothing
//! running start a small call past the queue. A tenant far above its share is preempted: its newest
//! call queues again too.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::oneshot;

use crate::holder::{Holder, Id, Kind};

/// Room for any built-in guest to start, and to answer a usual request.
const SMALL_CALL: u64 = 48 << 20;
/// The reserve is more than an eighth only where that leaves this much for the rest.
const LEAST_MAIN: u64 = 64 << 20;

/// How a pool is divided.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// All but the reserve, and so the most for one holder.
    pub main: u64,
    reserve: u64,
    /// The most for a call in the reserve.
    small: u64,
    /// An instance counts as at least this, so that instance slots never run out before memory does.
    pub instance: u64,
}

impl Sizes {
    pub fn new(bytes: u64, instances: usize) -> Self {
        let main = Self::main_of(bytes);
        let reserve = bytes - main;
        let instance = bytes.div_ceil(instances.max(1) as u64).min(main);
        Self { main, reserve, small: SMALL_CALL.max(reserve / 4).max(instance), instance }
    }

    pub fn main_of(bytes: u64) -> u64 {
        bytes - (bytes / 8).max(SMALL_CALL.min(bytes.saturating_sub(LEAST_MAIN)))
    }
}

/// Why a holder cannot have more.
pub enum Denial {
    /// There is no room at present.
    Short,
    /// There never will be.
    TooLarge { most: u64 },
}

pub struct Ledger {
    sizes: Sizes,
    totals: Totals,
    grants: BTreeMap<Id, Grant>,
    /// By tenant. None is empty.
    queues: HashMap<Arc<str>, Queue>,
    turns: u64,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    main: u64,
    /// The part of `main` that calls hold, which may yet grow.
    calls: u64,
    reserve: u64,
}

struct Grant {
    holder: Arc<Holder>,
    bytes: u64,
    /// The part of `bytes` that leases stand for.
    used: u64,
    is_in_reserve: bool,
    /// Only what outlasts the work is left, such as a call's response.
    has_ended: bool,
}

struct Queue {
    /// By each call's first attempt.
    waiters: BTreeMap<Id, Waiter>,
    /// When the tenant began to wait, or was last served.
    turn: u64,
    /// Another was preempted for it. It is served next, or the other might take the room again.
    is_owed_room: bool,
}

struct Waiter {
    holder: Arc<Holder>,
    bytes: u64,
    granted: oneshot::Sender<u64>,
}

/// What one tenant holds.
#[derive(Clone, Copy, Default)]
struct Holding {
    /// Outside the reserve, as `grants` is.
    bytes: u64,
    grants: usize,
    has_call: bool,
}

type Holdings = HashMap<Arc<str>, Holding>;

impl Ledger {
    pub fn new(sizes: Sizes) -> Self {
        Self {
            sizes,
            totals: Totals::default(),
            grants: BTreeMap::new(),
            queues: HashMap::new(),
            turns: 0,
        }
    }

    pub fn in_use(&self) -> u64 {
        self.totals.main + self.totals.reserve
    }

    pub fn waiting(&self) -> usize {
        self.queues.values().map(|queue| queue.waiters.len()).sum()
    }

    pub fn used_by(&self, holder: &Holder) -> u64 {
        self.grants.get(&holder.id).map_or(0, |grant| grant.used)
    }

    /// Adds `more` to what a holder uses, and up to `slack` on top. Gives what it added.
    pub fn grow(&mut self, holder: &Arc<Holder>, more: u64, slack: u64) -> Result<u64, Denial> {
        let used = self.used_by(holder);
        let wanted = used.saturating_add(more);
        if wanted > self.sizes.main {
            return Err(Denial::TooLarge { most: self.sizes.main });
        }
        let most = self.room_for(holder, wanted);
        if wanted > most {
            holder.deny(wanted);
            return Err(Denial::Short);
        }
        let now_used = (wanted + slack).min(most);
        self.update(holder.id, |grant| {
            grant.used = now_used;
            grant.bytes = grant.bytes.max(now_used);
        });
        Ok(now_used - used)
    }

    /// The most that a holder can use now.
    fn room_for(&mut self, holder: &Arc<Holder>, wanted: u64) -> u64 {
        if !self.grants.contains_key(&holder.id) {
            let is_call = matches!(holder.kind, Kind::Call);
            let bytes = if is_call { wanted.max(holder.history.needs) } else { 0 };
            if is_call && !(self.queues.is_empty() && self.can_start(self.totals, bytes, true)) {
                return 0;
            }
            self.insert(holder.clone(), bytes, false);
        }
        let Grant { bytes, is_in_reserve, .. } = self.grants[&holder.id];
        if holder.is_preempted() {
            return bytes;
        }
        if is_in_reserve {
            return (bytes + self.sizes.reserve - self.totals.reserve).min(self.sizes.small);
        }
        if let Kind::Job(callers) = &holder.kind {
            // Its callers may have reserved memory for it.
            for caller in callers.0.lock().iter().flatten() {
                let lacking = wanted.saturating_sub(bytes + self.free());
                self.take_spare(*caller, lacking);
            }
        }
        bytes + self.free()
    }

    /// Frees up to `most` of what a holder has and does not use.
    fn take_spare(&mut self, id: Id, most: u64) {
        self.update(id, |grant| {
            if !grant.is_in_reserve {
                grant.bytes -= most.min(grant.bytes - grant.used);
            }
        });
    }

    /// A holder that is running keeps the bytes for its next lease.
    pub fn release(&mut self, holder: &Holder, bytes: u64) {
        self.update(holder.id, |grant| grant.used -= bytes);
    }

    pub fn end(&mut self, holder: &Holder) {
        self.update(holder.id, |grant| grant.has_ended = true);
        self.trim(holder);
    }

    /// Leaves a holder only what it uses.
    pub fn trim(&mut self, holder: &Holder) {
        self.update(holder.id, |grant| grant.bytes = grant.used);
        if self.grants.get(&holder.id).is_some_and(|grant| grant.bytes == 0) {
            self.grants.remove(&holder.id);
        }
        self.dispatch();
    }

    /// Queues a holder that has nothing.
    pub fn enqueue(&mut self, holder: Arc<Holder>, bytes: u64) -> oneshot::Receiver<u64> {
        let (granted, receiver) = oneshot::channel();
        self.turns += 1;
        let new_queue =
            || Queue { waiters: BTreeMap::new(), turn: self.turns, is_owed_room: false };
        let queue = self.queues.entry(holder.tenant.clone()).or_insert_with(new_queue);
        queue.waiters.insert(holder.history.first, Waiter { holder, bytes, granted });
        self.dispatch();
        receiver
    }

    /// Takes out a holder, whether it has a grant or waits for one.
    pub fn close(&mut self, holder: &Holder) {
        if let Some(grant) = self.grants.remove(&holder.id) {
            self.totals.subtract(&grant);
        } else {
            self.dequeue(holder);
        }
        self.dispatch();
    }

    /// Gets a waiting compiler going, if no instance or compiler is sure to end.
    ///
    /// A compiler is the one holder that others wait for while it queues, and they may hold memory.
    /// Instances that wait for a job are preempted. With none left, it starts with what is free.
    pub fn start_stalled_compiler(&mut self, compiler: &Holder) {
        let instances = || {
            let main = self.grants.values().filter(|grant| !grant.is_in_reserve);
            main.filter(|grant| grant.holder.has_instance.load(Relaxed))
        };
        if self.grants.values().any(|grant| grant.holder.is_compiler())
            || instances().any(|grant| grant.holder.awaited_jobs.load(Relaxed) == 0)
        {
            return;
        }
        if instances().next().is_some() {
            instances().for_each(|grant| grant.holder.preempt(grant.bytes));
            self.owe_room(compiler.tenant.clone());
            return;
        }
        let Some(waiter) = self.dequeue(compiler) else { return };
        for id in Vec::from_iter(self.grants.keys().copied()) {
            self.take_spare(id, waiter.bytes.saturating_sub(self.free()));
        }
        let bytes = waiter.bytes.min(self.free());
        self.insert(waiter.holder, bytes, false);
        _ = waiter.granted.send(bytes);
        self.dispatch();
    }

    /// Starts the waiters that there is room for, and makes room for the next if it is owed some.
    pub fn dispatch(&mut self) {
        while !self.queues.is_empty() {
            let holdings = self.holdings();
            let head = self.head(&holdings);
            let (holder, is_in_reserve) = if let Some(head) = head
                && self.has_room(self.totals, head, &holdings)
            {
                (head.holder.clone(), false)
            } else if let Some(small) = self.next_for_reserve(&holdings) {
                (small.holder.clone(), true)
            } else {
                if let Some(head) = head
                    && let Some(victim) = self.victim_for(head, &holdings)
                {
                    victim.holder.preempt(victim.bytes);
                    self.owe_room(head.holder.tenant.clone());
                }
                return;
            };
            let waiter = self.dequeue(&holder).expect("it was found in its queue");
            self.turns += 1;
            if let Some(queue) = self.queues.get_mut(&holder.tenant) {
                queue.turn = self.turns;
                queue.is_owed_room &= is_in_reserve;
            }
            self.insert(holder, waiter.bytes, is_in_reserve);
            _ = waiter.granted.send(waiter.bytes);
        }
    }

    fn owe_room(&mut self, tenant: Arc<str>) {
        self.queues.entry(tenant).and_modify(|queue| queue.is_owed_room = true);
    }

    /// The oldest waiter of the tenant that holds least. Equal tenants take turns.
    fn head(&self, holdings: &Holdings) -> Option<&Waiter> {
        // One that must wait for a compiler to end would hold the others up for minutes.
        let compilers = self.grants.values().filter(|grant| grant.holder.is_compiler());
        let most = self.sizes.main - compilers.map(|grant| grant.bytes).sum::<u64>();
        let firsts = self.queues.iter().filter_map(|(tenant, queue)| {
            let waiter = queue.waiters.values().find(|waiter| waiter.bytes <= most)?;
            // What a compiler's tenant holds may be waiting for that very compiler.
            let held =
                if waiter.holder.is_compiler() { 0 } else { holding_of(holdings, tenant).bytes };
            Some(((!queue.is_owed_room, held, queue.turn), waiter))
        });
        firsts.min_by_key(|(rank, _)| *rank).map(|(_, waiter)| waiter)
    }

    fn next_for_reserve(&self, holdings: &Holdings) -> Option<&Waiter> {
        let free = self.sizes.reserve - self.totals.reserve;
        let quiet = self.queues.iter().filter(|(tenant, _)| !holding_of(holdings, tenant).has_call);
        let firsts = quiet.filter_map(|(_, queue)| {
            Some((queue.turn, queue.waiters.values().find(|waiter| self.is_small(waiter))?))
        });
        let fitting = firsts.filter(|(_, waiter)| waiter.bytes <= free);
        fitting.min_by_key(|(turn, _)| *turn).map(|(_, waiter)| waiter)
    }

    fn is_small(&self, Waiter { holder, bytes, .. }: &Waiter) -> bool {
        matches!(holder.kind, Kind::Call)
            && !holder.history.has_lost_work
            && *bytes <= self.sizes.small
    }

    fn has_room(&self, totals: Totals, waiter: &Waiter, holdings: &Holdings) -> bool {
        let is_call = matches!(waiter.holder.kind, Kind::Call);
        let is_quiet =
            self.is_small(waiter) && !holding_of(holdings, &waiter.holder.tenant).has_call;
        self.can_start(totals, waiter.bytes, is_call && !is_quiet)
    }

    /// With headroom, the running calls could double as things stand, which makes restarts rare.
    fn can_start(&self, totals: Totals, bytes: u64, needs_headroom: bool) -> bool {
        let free = self.sizes.main - totals.main;
        bytes <= free && (totals.calls <= free || !needs_headroom)
    }

    /// What to preempt for the head of the queue, if anything.
    fn victim_for(&self, head: &Waiter, holdings: &Holdings) -> Option<&Grant> {
        let stoppable = || self.grants.values().filter(|grant| grant.can_be_preempted());
        if stoppable().any(|grant| grant.holder.is_preempted()) {
            return None;
        }

        let abandoned = || stoppable().filter(|grant| grant.is_abandoned_job());
        let mut without_them = self.totals;
        abandoned().for_each(|grant| without_them.subtract(grant));
        if self.has_room(without_them, head, holdings) {
            return abandoned().max_by_key(|grant| grant.bytes);
        }

        let newcomers = self.queues.keys().filter(|tenant| !holdings.contains_key(*tenant));
        let share = self.sizes.main / (holdings.len() + newcomers.count()) as u64;
        let heads_tenant = holding_of(holdings, &head.holder.tenant).bytes + head.bytes;
        let is_far_above_share = |grant: &&Grant| {
            let holding = holding_of(holdings, &grant.holder.tenant);
            // So that each tenant gets on, however large its one call is.
            let is_spared = holding.grants == 1 && grant.holder.history.was_preempted;
            holding.bytes > share.max(2 * heads_tenant) && !is_spared
        };
        let rank =
            |grant: &&Grant| (holding_of(holdings, &grant.holder.tenant).bytes, grant.holder.id);
        stoppable().filter(is_far_above_share).max_by_key(rank)
    }

    fn holdings(&self) -> Holdings {
        let mut holdings = Holdings::new();
        for grant in self.grants.values() {
            let holding = holdings.entry(grant.holder.tenant.clone()).or_default();
            holding.has_call |= grant.is_running_call();
            if !grant.is_in_reserve {
                holding.bytes += grant.bytes;
                holding.grants += 1;
            }
        }
        holdings
    }

    fn free(&self) -> u64 {
        self.sizes.main - self.totals.main
    }

    fn insert(&mut self, holder: Arc<Holder>, bytes: u64, is_in_reserve: bool) {
        let grant = Grant { holder, bytes, used: 0, is_in_reserve, has_ended: false };
        self.totals.add(&grant);
        self.grants.insert(grant.holder.id, grant);
    }

    fn update(&mut self, id: Id, change: impl FnOnce(&mut Grant)) {
        let Some(grant) = self.grants.get_mut(&id) else { return };
        self.totals.subtract(grant);
        change(grant);
        self.totals.add(grant);
    }

    fn dequeue(&mut self, holder: &Holder) -> Option<Waiter> {
        let queue = self.queues.get_mut(&holder.tenant)?;
        // An earlier attempt at the same call may close while a later one waits.
        if queue.waiters.get(&holder.history.first)?.holder.id != holder.id {
            return None;
        }
        let waiter = queue.waiters.remove(&holder.history.first);
        if queue.waiters.is_empty() {
            self.queues.remove(&holder.tenant);
        }
        waiter
    }
}

fn holding_of(holdings: &Holdings, tenant: &str) -> Holding {
    holdings.get(tenant).copied().unwrap_or_default()
}

impl Totals {
    fn add(&mut self, grant: &Grant) {
        let part = grant.totals();
        self.main += part.main;
        self.calls += part.calls;
        self.reserve += part.reserve;
    }

    fn subtract(&mut self, grant: &Grant) {
        let part = grant.totals();
        self.main -= part.main;
        self.calls -= part.calls;
        self.reserve -= part.reserve;
    }
}

impl Grant {
    fn totals(&self) -> Totals {
        if self.is_in_reserve {
            return Totals { reserve: self.bytes, ..Totals::default() };
        }
        let calls = if self.is_running_call() { self.bytes } else { 0 };
        Totals { main: self.bytes, calls, reserve: 0 }
    }

    fn is_running_call(&self) -> bool {
        matches!(self.holder.kind, Kind::Call) && !self.has_ended
    }

    fn can_be_preempted(&self) -> bool {
        let can_stop = matches!(self.holder.kind, Kind::Call | Kind::Job(_));
        can_stop && !self.has_ended && !self.is_in_reserve && self.bytes > 0
    }

    fn is_abandoned_job(&self) -> bool {
        matches!(&self.holder.kind, Kind::Job(callers) if callers.0.lock().is_empty())
    }
}
