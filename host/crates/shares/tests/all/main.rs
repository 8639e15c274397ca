//! The scheduler on a paused clock, with work that only reports its fuel.

mod cache;
mod errands;
mod folder;
mod memory;
mod queues;
mod support;
mod turns;
