//! A download in a caller's hands.

use std::ops::Deref;
use std::sync::Arc;

use bulkhead_shares::Reservation;
use bytes::Bytes;

use crate::registry::Result;

/// Bytes that count against the memory budget while they are held, since they may be too large
/// for the cache. Take the plain bytes only for what accounts for them by itself.
#[derive(Clone)]
pub struct Content {
    bytes: Bytes,
    _reservation: Option<Arc<Reservation>>,
}

impl Content {
    /// Bytes that the cache holds, and so accounts for.
    pub(super) fn cached(bytes: Bytes) -> Self {
        Self { bytes, _reservation: None }
    }

    pub(super) fn reserve(bytes: Bytes) -> Result<Self> {
        let mut reservation = Reservation::default();
        reservation.cover(bytes.len() as u64)?;
        Ok(Self::reserved(bytes, reservation))
    }

    pub(super) fn reserved(bytes: Bytes, reservation: Reservation) -> Self {
        Self { bytes, _reservation: Some(Arc::new(reservation)) }
    }
}

impl Deref for Content {
    type Target = Bytes;

    fn deref(&self) -> &Bytes {
        &self.bytes
    }
}

impl AsRef<[u8]> for Content {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
