//! The sandbox on its own. `bulkhead-function` tests it with hostile guests and whole requests.

mod fuel;
mod wit;
