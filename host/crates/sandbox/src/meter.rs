//! Counts what an instance uses, and stops it at a limit.
//!
//! Host work is tallied beside wasmtime's fuel and not taken out of it: `Store::set_fuel` restarts
//! the yield interval, so a guest that kept calling the host would never yield.

use std::future::poll_fn;
use std::ops::AddAssign;
use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use bulkhead_shares::{CallHandle, Lease, TooLarge, yield_now};
use bytesize::ByteSize;
use wasmtime::{CallHook, CallHookHandler, ResourceLimiterAsync, Store, StoreContextMut};

use crate::{Context, Failure, Limit, Limits};

/// Fuel between yields, which are where turns, deadlines and cancellation act: about 2 ms.
const YIELD_INTERVAL: u64 = 4_000_000;
/// Memory that an instance's first lease covers. Growing past it ends the slice, as touching new
/// pages takes far longer than its fuel shows.
const FIRST_MEMORY: u64 = 6 << 20;
/// The longest that a guest keeps its thread through host calls, which burn little of that fuel.
const TIME_SLICE: Duration = Duration::from_millis(2);

/// The host's work in fuel, at about the rate at which a guest would spend it on the same work.
const FUEL_PER_CALL: u64 = 500;
const FUEL_PER_BYTE: u64 = 8;
const FUEL_PER_ITEM: u64 = 100;

/// A guest may replace what it handed back, so in all it may hand back this many outputs' worth.
const OUTPUT_REWRITES: u64 = 4;
/// What the host holds for each thing handed back, on top of its content.
const OUTPUT_OVERHEAD: u64 = 64;

/// The host's form of a list of short strings takes this many times the guest's.
const COPY_GROWTH: u64 = 3;

/// What calls used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Time in the sandbox.
    pub time: Duration,
    /// Fuel, the host's work included.
    pub fuel: u64,
    /// The most bytes of memories and tables that one instance had.
    pub peak_memory: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.time += other.time;
        self.fuel = self.fuel.saturating_add(other.fuel);
        self.peak_memory = self.peak_memory.max(other.peak_memory);
    }
}

/// Counts what an instance uses. The host charges its own work for the guest here.
pub struct Meter {
    limits: Limits,
    host_fuel: u64,
    memory: u64,
    /// What the guest is trusted to start with, on top of [`FIRST_MEMORY`].
    initial_memory: u64,
    /// Whether growth past the limit fails in the guest, in place of a trap.
    pub(crate) declines_growth: bool,
    /// Whether it has.
    pub(crate) has_declined: bool,
    output: u64,
    /// What else the host holds for the instance.
    held: u64,
    last_pause: Instant,
    scheduled: Option<Scheduled>,
}

/// What an instance has from the scheduler, in a server.
struct Scheduled {
    call: CallHandle,
    lease: Lease,
    /// What the lease covers besides [`Meter::bytes`].
    stack: u64,
    reported_fuel: u64,
}

impl Meter {
    pub(crate) fn new(limits: &Limits, initial_memory: u64) -> Self {
        Self {
            limits: *limits,
            host_fuel: 0,
            memory: 0,
            initial_memory,
            declines_growth: false,
            has_declined: false,
            output: 0,
            held: 0,
            last_pause: Instant::now(),
            scheduled: None,
        }
    }

    /// What an instance counts as when it starts. All of its stack counts: nothing tells how much of
    /// it a guest touches.
    pub(crate) fn starting_memory(stack: u64, initial_memory: u64) -> u64 {
        stack + initial_memory + FIRST_MEMORY
    }

    /// Under a scheduler, takes room for an instance with this much stack.
    pub(crate) async fn lease_memory(&mut self, stack: u64) -> Result<(), Failure> {
        let Some(call) = CallHandle::current() else { return Ok(()) };
        let lease = Lease::for_instance(Self::starting_memory(stack, self.initial_memory)).await?;
        self.scheduled = Some(Scheduled { call, lease, stack, reported_fuel: 0 });
        Ok(())
    }

    /// Charges for bytes that the host parses or writes.
    pub fn charge_transcoding(&mut self, bytes: usize) {
        self.host_fuel += bytes as u64 * FUEL_PER_BYTE;
    }

    /// Charges for bytes that the host only copies.
    pub fn charge_copying(&mut self, bytes: usize) {
        self.host_fuel += bytes as u64;
    }

    /// Charges for members, names or handles that the host goes over.
    pub fn charge_items(&mut self, items: usize) {
        self.host_fuel += items as u64 * FUEL_PER_ITEM;
    }

    /// Charges for names that the host copies into the guest, one call of its allocator each.
    pub fn charge_names<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let charged = |name: &str| {
            self.host_fuel += FUEL_PER_CALL + name.len() as u64;
            name.to_owned()
        };
        names.into_iter().map(charged).collect()
    }

    /// Accounts for one thing that the guest hands back and the host keeps.
    pub fn keep_output(&mut self, bytes: usize) -> wasmtime::Result<()> {
        self.charge_copying(bytes);
        self.output += bytes as u64 + OUTPUT_OVERHEAD;
        if self.output > self.limits.output.saturating_mul(OUTPUT_REWRITES) {
            return Err(Failure::Limit(Limit::Output).into());
        }
        Ok(())
    }

    /// Accounts for memory that the instance keeps alive, such as a source's files.
    pub fn hold(&mut self, bytes: usize) {
        self.held += bytes as u64;
    }

    /// Accounts for several texts.
    pub fn keep_texts<'a>(
        &mut self,
        texts: impl IntoIterator<Item = &'a String>,
    ) -> wasmtime::Result<()> {
        texts.into_iter().try_for_each(|text| self.keep_output(text.len()))
    }

    /// Refuses what could never be copied into the guest, before the host reads it.
    pub fn check_fits(&self, bytes: u64) -> wasmtime::Result<()> {
        if bytes > self.limits.memory {
            return Err(Failure::Limit(Limit::Memory).into());
        }
        Ok(())
    }

    pub(crate) fn finish(mut self, fuel_left: u64, time: Duration) -> Usage {
        Usage { time, fuel: self.report_fuel(fuel_left), peak_memory: self.memory }
    }

    /// Tells the scheduler what is new of the fuel spent, and returns all of it.
    fn report_fuel(&mut self, fuel_left: u64) -> u64 {
        let spent = self.limits.fuel.saturating_sub(fuel_left).saturating_add(self.host_fuel);
        if let Some(scheduled) = &mut self.scheduled
            && spent > scheduled.reported_fuel
        {
            scheduled.call.spend(spent - scheduled.reported_fuel);
            scheduled.reported_fuel = spent;
        }
        spent
    }

    fn bytes(&self) -> u64 {
        self.memory + self.output + self.held
    }

    /// Whether the slice has had its time, or the instance has outgrown its lease.
    fn must_pause(&self) -> bool {
        match &self.scheduled {
            Some(Scheduled { call, lease, stack, .. }) => {
                !lease.covers(stack + self.bytes()) || call.slice_age() > TIME_SLICE
            }
            None => self.last_pause.elapsed() > TIME_SLICE,
        }
    }

    async fn pause(&mut self, fuel_left: u64) -> wasmtime::Result<()> {
        self.report_fuel(fuel_left);
        self.extend_lease().await?;
        yield_now().await;
        self.last_pause = Instant::now();
        Ok(())
    }

    /// Takes room in the memory budget for what the instance holds.
    async fn extend_lease(&mut self) -> Result<(), Failure> {
        let bytes = self.bytes();
        let Some(Scheduled { lease, stack, .. }) = &mut self.scheduled else { return Ok(()) };
        Ok(lease.cover(*stack + bytes).await?)
    }

    /// Traps at the limit: a guest might catch a plain refusal, and answer with part of its resources.
    async fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        let total = self.memory.saturating_add(bytes as u64);
        if self.declines_growth && total > self.limits.memory {
            self.has_declined = true;
            return Ok(false);
        }
        self.check_fits(total)?;
        let before = std::mem::replace(&mut self.memory, total);
        self.extend_lease().await?;
        let steps = |bytes: u64| bytes.saturating_sub(self.initial_memory) / FIRST_MEMORY;
        if steps(total) > steps(before) {
            yield_now().await;
        }
        Ok(true)
    }
}

impl From<TooLarge> for Failure {
    fn from(TooLarge { most }: TooLarge) -> Self {
        Self::Refused(format!(
            "needs more memory than the server has for one instance ({}, its stack included). \
             Build smaller values, or raise the pod's memory limit or --memory-budget",
            ByteSize(most)
        ))
    }
}

/// Sums over the store, where `StoreLimits` would allow the limit to each memory.
#[async_trait::async_trait]
impl ResourceLimiterAsync for Meter {
    async fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(to - from).await
    }

    async fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow((to - from).saturating_mul(size_of::<usize>())).await
    }
}

/// Puts a store under its meter.
pub fn attach(store: &mut Store<Context>, limits: &Limits) -> wasmtime::Result<()> {
    store.limiter_async(|context| &mut context.meter);
    store.call_hook_async(HostCalls);
    store.fuel_async_yield_interval(Some(YIELD_INTERVAL))?;
    store.set_fuel(limits.fuel)
}

/// Runs around every call out of the guest: our imports, WASI's, and each yield for fuel.
struct HostCalls;

// Without `async_trait`, which would allocate for each of a run's hundreds of events.
impl CallHookHandler<Context> for HostCalls {
    fn handle_call_event<'hook: 'both, 'store: 'both, 'both>(
        &'hook self,
        mut store: StoreContextMut<'store, Context>,
        event: CallHook,
    ) -> Pin<Box<dyn Future<Output = wasmtime::Result<()>> + Send + 'both>> {
        let fuel_left = store.get_fuel().unwrap_or(0);
        // Lists can alias, so without this a guest could have the host copy far more than it holds.
        let most_copied = store.data().meter.memory.saturating_mul(COPY_GROWTH);
        store.set_hostcall_fuel(usize::try_from(most_copied).unwrap_or(usize::MAX));
        let meter = &mut store.data_mut().meter;
        match event {
            CallHook::CallingHost => _ = meter.report_fuel(fuel_left),
            CallHook::ReturningFromHost => {
                meter.host_fuel += FUEL_PER_CALL;
                if meter.host_fuel > fuel_left {
                    return Box::pin(async { Err(Failure::Limit(Limit::Fuel).into()) });
                }
                if meter.must_pause() {
                    return Box::pin(async move { store.data_mut().meter.pause(fuel_left).await });
                }
            }
            CallHook::CallingWasm | CallHook::ReturningFromWasm => {}
        }
        Box::pin(poll_fn(|_| Poll::Ready(Ok(()))))
    }
}

#[cfg(test)]
mod tests {
    use std::task::Waker;

    use super::*;

    #[test]
    fn only_memory_beyond_the_initial_memory_ends_a_slice() {
        let limits = Limits { fuel: 1, memory: 1 << 30, timeout: Duration::MAX, output: 1, log: 1 };
        let yields = |initial_memory, bytes| {
            let mut context = std::task::Context::from_waker(Waker::noop());
            let mut meter = Meter::new(&limits, initial_memory);
            meter.memory_growing(0, bytes, None).as_mut().poll(&mut context).is_pending()
        };
        let grown = [yields(0, 20 << 20), yields(20 << 20, 20 << 20), yields(20 << 20, 30 << 20)];
        assert_eq!(grown, [true, false, true]);
    }

    #[tokio::test]
    async fn memory_is_summed_over_all_memories_and_tables() {
        let limits = Limits { fuel: 1, memory: 1000, timeout: Duration::MAX, output: 1, log: 1 };
        let mut meter = Meter::new(&limits, 0);
        assert!(meter.memory_growing(0, 400, None).await.unwrap());
        assert!(meter.memory_growing(0, 400, None).await.unwrap());
        assert!(meter.table_growing(0, 200 / size_of::<usize>(), None).await.unwrap());
        let error = meter.memory_growing(400, 401, None).await.unwrap_err();
        assert_eq!(error.downcast_ref(), Some(&Failure::Limit(Limit::Memory)));
    }

    #[tokio::test]
    async fn a_guest_whose_growth_is_declined_may_ask_for_less() {
        let limits = Limits { fuel: 1, memory: 1000, timeout: Duration::MAX, output: 1, log: 1 };
        let mut meter = Meter { declines_growth: true, ..Meter::new(&limits, 0) };
        assert!(meter.memory_growing(0, 600, None).await.unwrap());
        assert!(!meter.memory_growing(600, 1200, None).await.unwrap());
        assert!(meter.memory_growing(600, 1000, None).await.unwrap());
        assert!(meter.has_declined);
    }
}
