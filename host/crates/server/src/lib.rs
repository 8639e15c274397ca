//! Serves the Function over gRPC, and its checks as an admission [`webhook`].
//!
//! - [`serve`] starts and stops it all. The `listener` accepts connections, which `tls` secures.
//! - `connection` serves one. `joined` saves it writes, and `goaway` ends it without losing a call.
//! - `router` tells calls from health checks and reflection, and keeps their deadlines.
//! - `service` takes each call through the scheduler, `workers` picks its thread, and `monitoring`
//!   records what became of it.
//! - `unary` and `decoded_size` count a request against the memory budget from its first byte, and
//!   `unsent` a response until its last.
#![forbid(unsafe_code)]

mod connection;
mod decoded_size;
mod goaway;
mod grpc;
mod joined;
mod lifecycle;
mod listener;
mod monitoring;
mod router;
mod service;
mod tls;
mod unary;
mod unsent;
pub mod webhook;
mod workers;

pub use crate::lifecycle::{ServerOptions, serve};
pub use crate::listener::Network;
