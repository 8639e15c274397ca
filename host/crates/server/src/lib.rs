//! Serves the Function over gRPC, and its checks as an admission [`webhook`].
//!
//! - [`serve`] starts and stops it all. The `listener` accepts connections, which `tls` secures and
//!   `goaway` ends without losing a call.
//! - `service` takes each call through the scheduler, `workers` picks its thread, and `monitoring`
//!   records what became of it.
#![forbid(unsafe_code)]

mod goaway;
mod grpc;
mod lifecycle;
mod listener;
mod monitoring;
mod service;
mod tls;
pub mod webhook;
mod workers;

pub use crate::lifecycle::{ServerOptions, serve};
pub use crate::listener::Network;
