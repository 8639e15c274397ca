//! Serves the Function over gRPC, and its checks as an admission [`webhook`].
//!
//! - [`serve`] starts and stops it all. The `listener` accepts connections, which `tls` secures and
//!   `goaway` ends without losing a call.
//! - `service` takes each call through the scheduler, `workers` picks its thread, and `monitoring`
//!   records what became of it.
//! - `unary` and `decoded_size` count a request against the memory budget from its first byte, and
//!   `unsent` a response until its last.
#![forbid(unsafe_code)]

mod closable;
mod decoded_size;
mod goaway;
mod grpc;
mod lifecycle;
mod listener;
mod monitoring;
mod service;
mod tls;
mod unary;
mod unsent;
pub mod webhook;
mod workers;

pub use crate::lifecycle::{ServerOptions, serve};
pub use crate::listener::Network;
