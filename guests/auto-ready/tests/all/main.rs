//! Runs the guest natively.

mod custom;
mod readiness;
