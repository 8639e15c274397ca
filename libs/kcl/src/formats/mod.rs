//! KCL values as JSON and YAML text, exactly as official KCL reads and writes them.
//!
//! [`json`] and [`yaml`] each read a text and write to a `String`. A [`Style`] says what to
//! leave out; `Undefined` and functions are always left out.

mod decode;
mod float;
pub mod json;
mod style;
pub mod yaml;

pub use style::Style;
