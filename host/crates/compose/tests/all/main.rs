//! Tests of the public API.

mod render;
mod validate;
