//! Tests of the public API.

mod list;
mod round_trip;
