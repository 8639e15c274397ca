//! Shares CPU, memory and caches fairly between tenants.
//!
//! - A [`Scheduler`] gives each call a [`Ticket`], or a [`Refusal`].
//! - [`Ticket::run`] polls the call one slice at a time, each in a turn at a core. Turns go to the
//!   tenant that has spent the least fuel for its weight.
//! - Within the call, [`Call::current`] takes its fuel, and gives each instance a [`Lease`] of the
//!   memory budget. [`Tenant::current`] says whose work it is.
//! - A [`MemoryBudget`] divides the process's memory between instances, requests and caches.
//!   [`Scratch`] counts what work holds outside an instance.
//! - A [`FairCache`] makes room at the cost of the tenant that holds most of it, and so does a
//!   [`FairFolder`]. [`Errands`] keep a place for every tenant's downloads and compiles.

mod budget;
mod cache;
mod call;
mod errands;
mod folder;
mod memory;
mod scheduler;
mod scratch;
mod tenant;
mod ticket;
mod turns;

pub use self::budget::MemoryBudget;
pub use self::cache::{CacheFigures, FairCache};
pub use self::call::Call;
pub use self::errands::{Awaited, Errands, run_blocking};
pub use self::folder::FairFolder;
pub use self::memory::{Lease, TooLarge};
pub use self::scheduler::{Capacity, Load, Refusal, Scheduler, Share};
pub use self::scratch::{Scratch, Short};
pub use self::tenant::Tenant;
pub use self::ticket::{Ticket, yield_now};
