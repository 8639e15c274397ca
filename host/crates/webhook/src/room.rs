//! Bounds the memory of what anyone who reaches the port can send.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

/// Places for a number of holders. Those that are not small also share a number of bytes, and wait
/// for them first, so that they keep no small one from a place.
pub struct Room {
    places: Arc<Semaphore>,
    small_bytes: usize,
    shared_bytes: Arc<Semaphore>,
}

/// A place in a [`Room`], until it is dropped.
pub struct Turn {
    _place: OwnedSemaphorePermit,
    _bytes: Option<OwnedSemaphorePermit>,
}

impl Room {
    /// It holds at most `places * small_bytes + shared_bytes`.
    pub fn new(places: usize, small_bytes: usize, shared_bytes: usize) -> Self {
        let permits = |count| Arc::new(Semaphore::new(count));
        Self { places: permits(places), small_bytes, shared_bytes: permits(shared_bytes) }
    }

    /// `None` if there is no room by the deadline.
    pub async fn enter(&self, bytes: usize, deadline: Instant) -> Option<Turn> {
        let enter = async {
            let mut _bytes = None;
            if bytes > self.small_bytes {
                let wanted = self.shared_bytes.clone().acquire_many_owned(bytes.try_into().ok()?);
                _bytes = Some(wanted.await.ok()?);
            }
            Some(Turn { _place: self.places.clone().acquire_owned().await.ok()?, _bytes })
        };
        timeout_at(deadline, enter).await.ok()?
    }
}
