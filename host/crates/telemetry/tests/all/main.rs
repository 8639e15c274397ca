//! The metrics and their endpoint. The end-to-end suite has the traces, with a collector.

mod endpoint;
mod metrics;
