//! What Go's standard library does with untyped values, for guests that replace Go functions.
//!
//! [`Value`] is Go's `any`, as far as JSON can fill it. Each module is named after the Go package
//! whose results it gives, byte for byte: [`fmt`], [`json`], [`regexp`], [`strconv`], [`strings`],
//! [`time`]. [`conditions`] is what `encoding/json` makes of a resource's conditions, and
//! [`quantity`] reads Kubernetes' amounts.

pub mod conditions;
pub mod fmt;
pub mod json;
pub mod quantity;
pub mod regexp;
pub mod strconv;
pub mod strings;
pub mod time;
mod value;

pub use value::Value;
