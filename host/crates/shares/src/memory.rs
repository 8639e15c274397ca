//! Shares the instances, and the memory for them.
//!
//! Three rules keep room for a tenant that has nothing running yet:
//!
//! 1. A tenant may start another instance only if that leaves as much free as the tenant already
//!    holds. So one tenant alone gets about half of the memory, and half of the instances.
//! 2. An eighth of the memory is a reserve, which only tenants that hold little may use.
//! 3. If memory runs out even so, one call of the tenant that holds most is stopped.

use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::CallHandle;

/// The part of the budget that is kept for tenants that hold no more than that.
const RESERVE_DIVISOR: u64 = 8;
/// A lease grows by at least this much, so that a growing guest seldom takes the lock.
const STEP: u64 = 4 << 20;
const SMALL_STEP: u64 = 512 << 10;

/// An instance needs more than the budget could ever give it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("one instance can have at most {most} bytes")]
pub struct TooLarge {
    /// What it could have.
    pub most: u64,
}

pub struct Memory {
    instances: usize,
    bytes: u64,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    total: Holding,
    tenants: HashMap<Arc<str>, Holding>,
    /// By age.
    leases: BTreeMap<u64, Entry>,
    opened: u64,
    /// How many leases wait for memory.
    waiting: usize,
}

#[derive(Default, Clone, Copy)]
struct Holding {
    instances: usize,
    bytes: u64,
}

struct Entry {
    call: CallHandle,
    /// None until the instance may start.
    bytes: Option<u64>,
    /// The size that it waits for.
    wanted: Option<(u64, Waker)>,
    eviction: Eviction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Eviction {
    Never,
    Possible,
    UnderWay,
}

/// One instance's room. Dropping it gives the room back.
pub struct Lease {
    call: CallHandle,
    id: u64,
    bytes: u64,
}

impl Lease {
    pub(crate) async fn open(
        call: CallHandle,
        bytes: u64,
        eviction: Eviction,
    ) -> Result<Self, TooLarge> {
        let mut lease = Self::enter(call, eviction);
        lease.cover(bytes.max(1)).await?;
        Ok(lease)
    }

    /// One that starts at once, with nothing, and grows by [`Lease::try_cover`].
    pub(crate) fn empty(call: CallHandle) -> Self {
        let lease = Self::enter(call, Eviction::Never);
        lease.call.0.memory.ledger.lock().grant(lease.id, 0);
        lease
    }

    fn enter(call: CallHandle, eviction: Eviction) -> Self {
        let id = {
            let mut ledger = call.0.memory.ledger.lock();
            ledger.opened += 1;
            let id = ledger.opened;
            let entry = Entry { call: call.clone(), bytes: None, wanted: None, eviction };
            ledger.leases.insert(id, entry);
            id
        };
        Self { call, id, bytes: 0 }
    }

    /// Grows to this many bytes in all, if there is room now.
    pub(crate) fn try_cover(&mut self, bytes: u64) -> bool {
        if bytes <= self.bytes {
            return true;
        }
        let memory = &self.call.0.memory;
        let wanted = bytes.next_multiple_of(SMALL_STEP);
        let ledger = &mut *memory.ledger.lock();
        let has_room = memory.has_room(ledger, &ledger.leases[&self.id], wanted, 0);
        if has_room {
            ledger.grant(self.id, wanted);
            self.bytes = wanted;
        }
        has_room
    }

    /// What it is for now.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Waits until the lease is for at least this many bytes in all.
    pub async fn cover(&mut self, bytes: u64) -> Result<(), TooLarge> {
        if bytes <= self.bytes {
            return Ok(());
        }
        let memory = &self.call.0.memory;
        let most = memory.bytes - memory.reserve();
        if bytes > most {
            return Err(TooLarge { most });
        }
        let wanted = bytes.max(self.bytes + STEP).min(most);
        let mut since = None;
        poll_fn(|context| {
            let granted = memory.ask(self.id, wanted, context.waker());
            if granted.is_pending() {
                since.get_or_insert_with(Instant::now);
            }
            granted
        })
        .await;
        if let Some(since) = since {
            self.call.add_wait(since.elapsed());
        }
        self.bytes = wanted;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.call.0.memory.close(self.id);
    }
}

impl Memory {
    pub fn new(instances: usize, bytes: u64) -> Self {
        Self { instances, bytes, ledger: Mutex::default() }
    }

    pub fn in_use(&self) -> (usize, u64) {
        let Holding { instances, bytes } = self.ledger.lock().total;
        (instances, bytes)
    }

    fn reserve(&self) -> u64 {
        self.bytes / RESERVE_DIVISOR
    }

    fn ask(&self, id: u64, wanted: u64, waker: &Waker) -> Poll<()> {
        let ledger = &mut *self.ledger.lock();
        let entry = &ledger.leases[&id];
        if entry.bytes >= Some(wanted) {
            return Poll::Ready(());
        }
        if ledger.waiting == 0 && self.has_room(ledger, entry, wanted, 0) {
            ledger.grant(id, wanted);
            return Poll::Ready(());
        }
        let earlier = ledger.entry(id).wanted.replace((wanted, waker.clone()));
        ledger.waiting += usize::from(earlier.is_none());
        self.settle(ledger);
        if ledger.leases[&id].wanted.is_none() { Poll::Ready(()) } else { Poll::Pending }
    }

    fn close(&self, id: u64) {
        let ledger = &mut *self.ledger.lock();
        let entry = ledger.leases.remove(&id).expect("a lease is closed once");
        ledger.waiting -= usize::from(entry.wanted.is_some());
        if let Some(bytes) = entry.bytes {
            let name = entry.call.0.tenant.key();
            let tenant = ledger.tenants.get_mut(name).expect("a lease keeps its tenant");
            for holding in [&mut ledger.total, &mut *tenant] {
                holding.instances -= 1;
                holding.bytes -= bytes;
            }
            if tenant.instances == 0 {
                ledger.tenants.remove(name);
            }
        }
        if ledger.waiting > 0 {
            self.settle(ledger);
        }
    }

    /// A holder that is not small must leave `promised` bytes free, on top of the reserve.
    fn has_room(&self, ledger: &Ledger, entry: &Entry, wanted: u64, promised: u64) -> bool {
        let held = ledger.holding(entry);
        let more = wanted - entry.bytes.unwrap_or(0);
        let Some(free) = (self.bytes - ledger.total.bytes).checked_sub(more) else { return false };
        let is_small = held.instances == 0 || held.bytes + more <= self.reserve();
        if !is_small && free < self.reserve() + promised {
            return false;
        }
        let has_started = entry.bytes.is_some();
        let free_instances = self.instances.saturating_sub(ledger.total.instances);
        has_started || (held.instances < free_instances && held.bytes <= free)
    }

    /// Grants what there is room for, to small holders and old leases first; then makes room.
    fn settle(&self, ledger: &mut Ledger) {
        let mut waiting = Vec::new();
        for (id, entry) in &ledger.leases {
            if let Some(wanted) = entry.wanted_bytes() {
                waiting.push((ledger.holding(entry).bytes, *id, wanted));
            }
        }
        waiting.sort_unstable();

        // A compiler needs much at once, and would never get it if instances kept starting.
        let compilers = ledger.leases.values().filter(|entry| entry.is_compiler());
        let for_compiler = compilers.filter_map(Entry::wanted_bytes).next().unwrap_or(0);
        for (_, id, wanted) in waiting {
            let entry = &ledger.leases[&id];
            let is_new_instance = entry.bytes.is_none() && !entry.is_compiler();
            let promised = if is_new_instance { for_compiler } else { 0 };
            if self.has_room(ledger, entry, wanted, promised) {
                ledger.grant(id, wanted);
            }
        }
        if let Some(id) = ledger.next_to_evict() {
            let entry = ledger.entry(id);
            entry.eviction = Eviction::UnderWay;
            entry.call.evict();
        }
    }
}

impl Entry {
    fn wanted_bytes(&self) -> Option<u64> {
        self.wanted.as_ref().map(|(bytes, _)| *bytes)
    }

    /// Or other work that cannot be stopped. Of those, only compilers wait.
    fn is_compiler(&self) -> bool {
        self.eviction == Eviction::Never
    }
}

impl Ledger {
    fn entry(&mut self, id: u64) -> &mut Entry {
        self.leases.get_mut(&id).expect("the lease is open")
    }

    fn holding(&self, entry: &Entry) -> Holding {
        self.tenants.get(entry.call.0.tenant.key()).copied().unwrap_or_default()
    }

    fn grant(&mut self, id: u64, bytes: u64) {
        let entry = self.entry(id);
        let before = entry.bytes.replace(bytes);
        let wanted = entry.wanted.take();
        let name = entry.call.0.tenant.key().clone();
        for holding in [&mut self.total, self.tenants.entry(name).or_default()] {
            holding.instances += usize::from(before.is_none());
            holding.bytes += bytes - before.unwrap_or(0);
        }
        if let Some((_, waker)) = wanted {
            self.waiting -= 1;
            waker.wake();
        }
    }

    /// The instance to stop, which is always one of the tenant that holds most.
    fn next_to_evict(&self) -> Option<u64> {
        let is_under_way = |entry: &Entry| entry.eviction == Eviction::UnderWay;
        if self.waiting == 0 || self.leases.values().any(is_under_way) {
            return None;
        }
        let (name, most) = self.tenants.iter().max_by_key(|(name, held)| (held.bytes, *name))?;
        let is_theirs = |entry: &Entry| entry.call.0.tenant.key() == name && entry.bytes.is_some();
        let theirs = || self.leases.iter().filter(|(_, entry)| is_theirs(entry));
        // If all of them wait to grow, none would ever end. The newest has done the least work.
        if theirs().all(|(_, entry)| entry.wanted.is_some()) {
            return theirs().next_back().map(|(id, _)| *id);
        }
        // Otherwise the largest goes, but only for a tenant that is stuck and would still hold less.
        let is_owed_room = |entry: &Entry| {
            let Some(wanted) = entry.wanted_bytes() else { return false };
            let held = self.holding(entry);
            // A tenant's further instances can wait for its own to end.
            let is_stuck = entry.bytes.is_some() || held.instances == 0;
            is_stuck && held.bytes + wanted - entry.bytes.unwrap_or(0) < most.bytes
        };
        let stoppable = theirs().filter(|(_, entry)| entry.eviction == Eviction::Possible);
        let largest = stoppable.max_by_key(|(_, entry)| entry.bytes).map(|(id, _)| *id);
        largest.filter(|_| self.leases.values().any(is_owed_room))
    }
}
