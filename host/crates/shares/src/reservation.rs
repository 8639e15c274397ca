//! Memory that work holds for a while outside any instance: a download, or a Chain's results.

use crate::Lease;

/// So much is not counted, which spares the usual call the budget's lock.
const FREE_BYTES: u64 = 256 << 10;
/// A reservation grows by this much more than it must, for the same reason.
const SLACK: u64 = 256 << 10;

/// The budget has no room at present.
///
/// The calls that needed the memory run again later, with it reserved. Only those for which there
/// could never be room get to see this error, so it must not be cached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "the server is short of memory; try again, or raise the pod's memory limit or --memory-budget"
)]
pub struct NoMemory;

/// A [`Lease`] for code that cannot await. It counts against the current call or job until it is
/// dropped.
#[derive(Default)]
pub struct Reservation(Option<Lease>);

impl Reservation {
    /// Makes it this many bytes in all, if it is less.
    pub fn cover(&mut self, bytes: u64) -> Result<(), NoMemory> {
        if bytes <= FREE_BYTES {
            return Ok(());
        }
        self.0.get_or_insert_with(Lease::empty).try_cover(bytes, SLACK).map_err(|_| NoMemory)
    }
}
