//! Bounds the memory of what anyone who reaches the port can send.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

/// Slots for a number of holders. Those that are not small also share a number of bytes, and wait
/// for them first, so that they keep no small one from a slot.
pub struct Limiter {
    slots: Arc<Semaphore>,
    small_bytes: usize,
    shared_bytes: Arc<Semaphore>,
}

/// A slot in a [`Limiter`], until it is dropped.
pub struct Permit {
    _slot: OwnedSemaphorePermit,
    _bytes: Option<OwnedSemaphorePermit>,
}

impl Limiter {
    /// It holds at most `slots * small_bytes + shared_bytes`.
    pub fn new(slots: usize, small_bytes: usize, shared_bytes: usize) -> Self {
        let permits = |count| Arc::new(Semaphore::new(count));
        Self { slots: permits(slots), small_bytes, shared_bytes: permits(shared_bytes) }
    }

    /// `None` if there is no room by the deadline.
    pub async fn acquire(&self, bytes: usize, deadline: Instant) -> Option<Permit> {
        let acquire = async {
            let mut shared = None;
            if bytes > self.small_bytes {
                let wanted = self.shared_bytes.clone().acquire_many_owned(bytes.try_into().ok()?);
                shared = Some(wanted.await.ok()?);
            }
            let slot = self.slots.clone().acquire_owned().await.ok()?;
            Some(Permit { _slot: slot, _bytes: shared })
        };
        timeout_at(deadline, acquire).await.ok()?
    }
}
