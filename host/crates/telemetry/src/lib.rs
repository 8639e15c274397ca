//! What an operator sees of a running server.
//!
//! - A [`CallRecord`] and its [`Run`]s are recorded once each, as metrics and, if asked for, as spans.
//! - [`Metrics`] holds the counts, under a bounded number of labels.
//! - [`Endpoint`] serves `/metrics`, `/livez` and `/readyz`.
//! - [`Traces`] exports the spans over OTLP.
#![forbid(unsafe_code)]

mod endpoint;
mod exposition;
mod histogram;
mod metrics;
mod process;
mod record;
mod traces;

pub use self::endpoint::Endpoint;
pub use self::exposition::Page;
pub use self::metrics::{DEFAULT_MAX_TENANTS, Metrics};
pub use self::record::{CallRecord, Outcome, Run};
pub use self::traces::Traces;
