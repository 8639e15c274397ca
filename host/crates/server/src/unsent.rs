//! Responses that their clients have yet to take.
//!
//! A response holds its memory until its last byte is written. hyper cannot take one back, so the
//! only way to free it for calls that wait is to close its connection.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use bulkhead_shares::{Lease, Scheduler};
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::connection::Closer;

/// A response is late after this long.
const LATE: Duration = Duration::from_secs(2);
/// Late responses may hold this part of the memory for instances, so that a client's pause is no fault.
const LATE_DIVISOR: u64 = 8;
/// No response may keep a call waiting for longer.
const ABANDONED: Duration = Duration::from_secs(30);
const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// What a response holds besides its bytes: its stream, and the task that sends it.
pub const RESPONSE_OVERHEAD: u64 = 4 << 10;

#[derive(Default)]
pub struct Unsent {
    entries: Mutex<HashMap<u64, Entry>>,
    next_id: AtomicU64,
}

struct Entry {
    bytes: u64,
    since: Instant,
    connection: Arc<Closer>,
}

/// Lives for as long as any part of the response is in the transport.
struct Response {
    encoded: Vec<u8>,
    _lease: Lease,
    id: u64,
    unsent: Arc<Unsent>,
}

impl Unsent {
    /// Starts the task that closes connections whose responses keep calls waiting.
    pub fn watch(scheduler: Scheduler) -> Arc<Self> {
        let unsent = Arc::default();
        tokio::spawn(watch(Arc::downgrade(&unsent), scheduler));
        unsent
    }

    /// Ties a response's lease to its bytes.
    pub fn track(
        self: &Arc<Self>,
        encoded: Vec<u8>,
        lease: Lease,
        connection: Arc<Closer>,
    ) -> Bytes {
        let id = self.next_id.fetch_add(1, Relaxed);
        let bytes = encoded.len() as u64 + RESPONSE_OVERHEAD;
        self.entries.lock().insert(id, Entry { bytes, since: Instant::now(), connection });
        Bytes::from_owner(Response { encoded, _lease: lease, id, unsent: self.clone() })
    }

    /// Closes those with an abandoned response, and then the worst until late ones hold `most` bytes.
    fn close_slow_readers(&self, most: u64) {
        let entries = self.entries.lock();
        let mut slow = HashMap::<_, SlowReader<'_>>::new();
        for Entry { bytes, since, connection } in entries.values() {
            if since.elapsed() >= LATE && !connection.is_closed() {
                let new = SlowReader { has_abandoned: false, bytes: 0, connection };
                let reader = slow.entry(Arc::as_ptr(connection)).or_insert(new);
                reader.has_abandoned |= since.elapsed() >= ABANDONED;
                reader.bytes += bytes;
            }
        }
        let mut slow = Vec::from_iter(slow.into_values());
        slow.sort_by_key(|reader| (reader.has_abandoned, reader.bytes));
        let mut late: u64 = slow.iter().map(|reader| reader.bytes).sum();
        while let Some(reader) = slow.pop_if(|reader| reader.has_abandoned || late > most) {
            let bytes = reader.bytes;
            tracing::warn!(bytes, "closing a connection whose unread responses keep calls waiting");
            reader.connection.close();
            late -= bytes;
        }
    }
}

struct SlowReader<'a> {
    has_abandoned: bool,
    /// Of its late responses.
    bytes: u64,
    connection: &'a Closer,
}

async fn watch(unsent: Weak<Unsent>, scheduler: Scheduler) {
    loop {
        tokio::time::sleep(CHECK_INTERVAL).await;
        let Some(unsent) = unsent.upgrade() else { return };
        if scheduler.load().waiting_for_memory > 0 {
            unsent.close_slow_readers(scheduler.capacity().instance_bytes / LATE_DIVISOR);
        }
    }
}

impl AsRef<[u8]> for Response {
    fn as_ref(&self) -> &[u8] {
        &self.encoded
    }
}

impl Drop for Response {
    fn drop(&mut self) {
        self.unsent.entries.lock().remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_slowest_readers_are_closed_and_no_more() {
        let unsent = Arc::<Unsent>::default();
        let connections = [(); 3].map(|()| Arc::<Closer>::default());
        let send = |index: usize, kilobytes: usize| {
            unsent.track(vec![0; kilobytes * 1000], Lease::default(), connections[index].clone())
        };
        let closed_after = async |time| {
            tokio::time::sleep(time).await;
            unsent.close_slow_readers(500_000);
            connections.each_ref().map(|connection| connection.is_closed())
        };
        let _unread = [send(0, 200), send(0, 200), send(1, 300)];
        drop(send(2, 900));
        assert_eq!(closed_after(LATE / 2).await, [false, false, false]);
        assert_eq!(closed_after(LATE).await, [true, false, false]);
        assert_eq!(closed_after(ABANDONED).await, [true, true, false]);
    }
}
