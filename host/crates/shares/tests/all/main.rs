//! The scheduler on a paused clock, with work that only reports its fuel.

mod amount;
mod cache;
mod folder;
mod job_queue;
mod memory;
mod model;
mod queues;
mod single_flight;
mod support;
mod turns;
