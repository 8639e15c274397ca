//! Bytes of a download, which count against the memory budget for as long as they are held.

use std::ops::{Deref, DerefMut};

use bulkhead_shares::Reservation;
use bytes::Bytes;

use crate::sources::Result;

/// A `Vec` that reserves memory before it grows.
#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    reservation: Reservation,
}

impl Buffer {
    pub fn push(&mut self, more: &[u8]) -> Result<()> {
        let needed = self.bytes.len() + more.len();
        if needed > self.bytes.capacity() {
            // By an eighth, since doubling would reserve up to twice what is used.
            let capacity = needed.max(self.bytes.len() + self.bytes.len() / 8);
            self.reservation.cover(capacity as u64)?;
            self.bytes.reserve_exact(capacity - self.bytes.len());
        }
        self.bytes.extend_from_slice(more);
        Ok(())
    }

    pub fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
    }

    /// The bytes, and what stands for them in the budget.
    pub fn into_parts(self) -> (Bytes, Reservation) {
        (self.bytes.into_boxed_slice().into(), self.reservation)
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }
}
