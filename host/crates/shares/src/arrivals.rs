//! The requests that are still arriving, whose tenants are not yet known.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;

/// A request up to this size arrives at once, so it may displace any that has not.
const SMALL_BYTES: u64 = 256 << 10;
/// A request that has been arriving for this long gives way to any other.
const SLOW: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Arrivals {
    /// By age.
    entries: BTreeMap<u64, Entry>,
    next_id: u64,
    bytes: u64,
}

struct Entry {
    bytes: u64,
    since: Instant,
    /// Never sent on. Dropping it tells the request that it is displaced.
    _place: oneshot::Sender<()>,
}

impl Arrivals {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Gives the request's id, and what ends if it is displaced.
    pub fn insert(&mut self, bytes: u64) -> (u64, oneshot::Receiver<()>) {
        let (place, displaced) = oneshot::channel();
        self.next_id += 1;
        self.bytes += bytes;
        self.entries.insert(self.next_id, Entry { bytes, since: Instant::now(), _place: place });
        (self.next_id, displaced)
    }

    pub fn remove(&mut self, id: u64) {
        if let Some(entry) = self.entries.remove(&id) {
            self.bytes -= entry.bytes;
        }
    }

    /// Makes room for a request within `most` bytes, at the cost of the oldest that it may displace:
    /// those that are slow or twice its size. If that is not enough, it displaces none.
    pub fn make_room(&mut self, bytes: u64, most: u64) -> bool {
        let mut lacking = (self.bytes + bytes).saturating_sub(most);
        let mut displaced = Vec::new();
        let mut candidates = self.entries.iter().filter(|(_, entry)| {
            bytes <= SMALL_BYTES || entry.bytes >= 2 * bytes || entry.since.elapsed() >= SLOW
        });
        while lacking > 0 {
            let Some((id, entry)) = candidates.next() else { return false };
            lacking = lacking.saturating_sub(entry.bytes);
            displaced.push(*id);
        }
        displaced.into_iter().for_each(|id| self.remove(id));
        true
    }
}
