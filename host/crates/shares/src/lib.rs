//! Shares CPU, memory and caches fairly between tenants.
//!
//! - A [`Scheduler`] gives each call a [`Ticket`], or a [`Rejection`].
//! - [`Ticket::run`] polls the call one slice at a time, each in a turn at a core. Turns go to the
//!   tenant that has spent the least fuel for its weight.
//! - Within the call, [`CallHandle::current`] takes its fuel, and [`Tenant::current`] says whose
//!   work it is.
//! - A [`MemoryBudget`] divides the process's memory between instances, requests and caches. Calls
//!   and jobs hold theirs by a [`Lease`] or a [`Reservation`]. A call that finds no room runs again
//!   later; `ledger.rs` has the rules.
//! - A [`FairCache`] makes room at the cost of the tenant that holds most of it, and so does a
//!   [`FairFolder`].
//! - [`SingleFlight`] lets callers share work. A [`JobQueue`] runs such work in the background, and
//!   keeps a slot for every tenant's downloads and compiles.
#![forbid(unsafe_code)]

mod amount;
mod arrivals;
mod budget;
mod cache;
mod call;
mod compiler_lease;
mod folder;
mod holder;
mod job_queue;
mod lease;
mod ledger;
mod memory;
mod network_thread;
mod private;
mod reservation;
mod scheduler;
mod single_flight;
mod tenant;
mod ticket;
mod turns;
mod weak_map;

pub use self::amount::parse_amount;
pub use self::budget::MemoryBudget;
pub use self::cache::{CacheStats, FairCache};
pub use self::call::CallHandle;
pub use self::compiler_lease::CompilerLease;
pub use self::folder::FairFolder;
pub use self::job_queue::{JobHandle, JobQueue};
pub use self::lease::{Lease, TooLarge};
pub use self::network_thread::{leave_network_thread, on_network_thread};
pub use self::private::{Owner, check_private};
pub use self::reservation::{NoMemory, Reservation};
pub use self::scheduler::{Arrival, Capacity, Load, NoRoom, Rejection, Scheduler, Share};
pub use self::single_flight::SingleFlight;
pub use self::tenant::{Tenant, run_blocking};
pub use self::ticket::{Ticket, yield_now};
