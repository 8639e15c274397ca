//! Memory that work holds for a while outside any instance: a download, or a Chain's results.

use crate::{Lease, Tenant};

/// So much is not counted, which spares the usual call the budget's lock.
const FREE_BYTES: u64 = 256 << 10;

/// The budget has no room at present.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "the server is short of memory; try again, or raise the pod's memory limit or --memory-budget"
)]
pub struct NoMemory;

/// Counts against the current tenant until it is dropped.
///
/// It never waits, since the instance that waits for a download may hold the very memory it needs.
#[derive(Default)]
pub struct Reservation(Option<Lease>);

impl Reservation {
    /// Makes it this many bytes in all, if it is less.
    pub fn cover(&mut self, bytes: u64) -> Result<(), NoMemory> {
        if bytes <= FREE_BYTES {
            return Ok(());
        }
        if self.0.is_none() {
            self.0 = Tenant::current().empty_lease();
        }
        // With no scheduler there is no budget, and no lease.
        let Some(lease) = &mut self.0 else { return Ok(()) };
        if lease.try_cover(bytes) { Ok(()) } else { Err(NoMemory) }
    }
}
