//! Admits calls, and bounds how many each tenant has under way and waiting.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::arrivals::Arrivals;
use crate::memory::Memory;
use crate::turns::Turns;
use crate::{CallHandle, Tenant, Ticket};

/// What a request holds besides its bytes: its stream, its task and its future.
const REQUEST_OVERHEAD: u64 = 16 << 10;
/// Idle tenants are forgotten once there are this many tenants, or twice as many as last stayed.
const TENANTS_BEFORE_SWEEP: usize = 1024;

/// What there is to share.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capacity {
    /// Slices that run at once, when no spare turn is needed.
    pub cores: usize,
    /// Instances alive at once.
    pub instances: usize,
    /// Bytes for those instances, and for compilers, downloads and responses.
    pub instance_bytes: u64,
    /// Bytes for the requests that are arriving, waiting or under way.
    pub request_bytes: u64,
}

impl Capacity {
    /// The cores that the process may use, by its affinity and its cgroup's quota.
    pub fn cores_of_process() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// The threads that the calls need on this many cores: one for each turn, the spare ones too.
    pub const fn threads(cores: usize) -> usize {
        cores + 2
    }
}

/// One tenant's part.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Share {
    /// Busy tenants get fuel in the ratio of their weights.
    pub weight: u32,
    /// Calls under way at once.
    pub concurrency: u32,
    /// Calls that may wait for one of those to end.
    pub queue: u32,
    /// The most that it may spend, even when the cores are idle.
    pub fuel_per_second: Option<u64>,
}

impl Share {
    /// Room for Crossplane's 100 concurrent reconciles of each of ten kinds of XR.
    pub const DEFAULT: Self =
        Self { weight: 1, concurrency: 128, queue: 1024, fuel_per_second: None };
}

impl Default for Share {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Why a call gets no answer now. A later try may get one. The text follows the tenant's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// Its tenant's queue is full.
    #[error(
        "has {} calls under way and {} waiting, which is all that it may; try again later, or \
         raise its `concurrency` or `queue` in the policy", .0.concurrency, .0.queue
    )]
    QueueFull(Share),
    /// Its tenant's requests hold their part of the memory budget.
    #[error(
        "has more requests waiting than fit its part of the memory; try again later, or raise \
         --memory-budget"
    )]
    TooManyBytes,
}

/// A request that is arriving has no room, or has lost it to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the server has no memory for this request; try again later, or raise --memory-budget")]
pub struct NoRoom;

/// The memory of a request that is arriving. Dropping it gives that back.
pub struct Arrival {
    scheduler: Scheduler,
    id: u64,
    displaced: oneshot::Receiver<()>,
}

impl Arrival {
    /// Ends when another request has taken the memory. This one must then be dropped.
    pub async fn displaced(&mut self) -> NoRoom {
        _ = (&mut self.displaced).await;
        NoRoom
    }
}

impl Drop for Arrival {
    fn drop(&mut self) {
        self.scheduler.0.state.lock().arrivals.remove(self.id);
    }
}

/// What is in use at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Load {
    /// Calls that are under way or waiting.
    pub calls: usize,
    /// Those that have a turn.
    pub running: usize,
    /// Those that wait for memory, and the compilers that do.
    pub waiting_for_memory: usize,
    /// Of [`Capacity::instances`].
    pub instances: usize,
    /// Of [`Capacity::instance_bytes`].
    pub instance_bytes: u64,
    /// Of [`Capacity::request_bytes`].
    pub request_bytes: u64,
}

/// The scheduler. Clones share it.
#[derive(Clone)]
pub struct Scheduler(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    capacity: Capacity,
    pub memory: Arc<Memory>,
    pub state: Mutex<Queues>,
}

pub(crate) struct Queues {
    pub turns: Turns,
    queues: HashMap<Arc<str>, Queue>,
    sweep_at: usize,
    calls: usize,
    /// Of those that are admitted.
    request_bytes: u64,
    arrivals: Arrivals,
}

struct Queue {
    tenant: Tenant,
    concurrency: usize,
    under_way: usize,
    /// Each call, with what starts it.
    waiting: VecDeque<(CallHandle, oneshot::Sender<()>)>,
    request_bytes: u64,
}

impl Scheduler {
    /// A scheduler with no calls.
    pub fn new(capacity: Capacity) -> Self {
        let state = Queues {
            turns: Turns::new(capacity.cores, Capacity::threads(capacity.cores)),
            queues: HashMap::new(),
            sweep_at: TENANTS_BEFORE_SWEEP,
            calls: 0,
            request_bytes: 0,
            arrivals: Arrivals::default(),
        };
        let memory = Arc::new(Memory::new(capacity.instance_bytes, capacity.instances));
        Self(Arc::new(Shared { capacity, memory, state: Mutex::new(state) }))
    }

    /// Makes room for a request of this size that has begun to arrive.
    pub fn receive(&self, bytes: usize) -> Result<Arrival, NoRoom> {
        let bytes = bytes as u64 + REQUEST_OVERHEAD;
        let mut state = self.0.state.lock();
        let free = self.0.capacity.request_bytes - state.request_bytes;
        if !state.arrivals.make_room(bytes, free) {
            return Err(NoRoom);
        }
        let (id, displaced) = state.arrivals.insert(bytes);
        Ok(Arrival { scheduler: self.clone(), id, displaced })
    }

    /// Takes a request of this size into its tenant's queue, or refuses it at once.
    pub fn admit(&self, tenant: &str, share: Share, bytes: usize) -> Result<Ticket, Rejection> {
        let bytes = bytes as u64 + REQUEST_OVERHEAD;
        let mut state = self.0.state.lock();
        let free = self.0.capacity.request_bytes - state.request_bytes;
        let held = state.queues.get(tenant).map_or(0, |queue| queue.request_bytes);
        // No tenant holds more than it leaves free, so there is always room for another.
        let is_over_share = held + bytes > free.saturating_sub(bytes) && state.calls > 0;
        if is_over_share || !state.arrivals.make_room(bytes, free) {
            return Err(Rejection::TooManyBytes);
        }
        let queue = state.queue(tenant, &self.0.memory);
        queue.concurrency = share.concurrency.max(1) as usize;
        queue.start_waiting();
        let must_wait = queue.under_way >= queue.concurrency;
        if must_wait && queue.waiting.len() >= share.queue as usize {
            return Err(Rejection::QueueFull(share));
        }
        let call = CallHandle::new(queue.tenant.clone());
        let start = if must_wait {
            let (start, started) = oneshot::channel();
            queue.waiting.push_back((call.clone(), start));
            Some(started)
        } else {
            queue.under_way += 1;
            None
        };
        queue.request_bytes += bytes;
        state.request_bytes += bytes;
        state.calls += 1;
        Ok(Ticket::new(self.clone(), call, share, bytes, start))
    }

    /// What it was made with.
    pub fn capacity(&self) -> Capacity {
        self.0.capacity
    }

    /// What is in use now.
    pub fn load(&self) -> Load {
        let instances = self.0.memory.instances.load(Relaxed);
        let ledger = self.0.memory.ledger.lock();
        let instance_bytes = ledger.in_use();
        let waiting_for_memory = ledger.waiting();
        drop(ledger);
        let state = self.0.state.lock();
        let request_bytes = state.request_bytes + state.arrivals.bytes();
        let running = state.turns.running();
        let calls = state.calls;
        Load { calls, running, waiting_for_memory, instances, instance_bytes, request_bytes }
    }

    /// How often a call has lost its work for want of memory, and queued again.
    pub fn restarts(&self) -> u64 {
        self.0.memory.restarts.load(Relaxed)
    }
}

impl Queues {
    /// Takes out a call that has ended, or that was dropped while it waited.
    pub fn leave(&mut self, call: &CallHandle, bytes: u64, may_be_waiting: bool) {
        self.calls -= 1;
        self.request_bytes -= bytes;
        let queue = self.queues.get_mut(call.0.tenant.key()).expect("a call keeps its queue");
        queue.request_bytes -= bytes;
        if may_be_waiting
            && let Some(index) = queue.waiting.iter().position(|(other, _)| other.is(call))
        {
            queue.waiting.remove(index);
        } else {
            queue.under_way -= 1;
        }
        queue.start_waiting();
    }

    fn queue(&mut self, name: &str, memory: &Arc<Memory>) -> &mut Queue {
        if !self.queues.contains_key(name) {
            if self.queues.len() >= self.sweep_at {
                self.queues
                    .retain(|name, queue| !(queue.tenant.is_settled() && self.turns.forget(name)));
                self.sweep_at = TENANTS_BEFORE_SWEEP.max(2 * self.queues.len());
            }
            let tenant = Tenant::within(Some(memory.clone()), name);
            let waiting = VecDeque::new();
            let key = tenant.key().clone();
            let queue = Queue { tenant, concurrency: 0, under_way: 0, waiting, request_bytes: 0 };
            self.queues.insert(key, queue);
        }
        self.queues.get_mut(name).expect("it was just put there")
    }
}

impl Queue {
    fn start_waiting(&mut self) {
        while self.under_way < self.concurrency
            && let Some((_, start)) = self.waiting.pop_front()
        {
            self.under_way += 1;
            _ = start.send(());
        }
    }
}
