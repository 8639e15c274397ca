//! Tests of the public API.

mod render;
mod replaced;
mod validate;
