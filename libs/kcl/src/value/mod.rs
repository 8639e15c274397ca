//! The values of a running KCL program.
//!
//! A [`Value`] is `Copy`, and all that it points to lives in one [`Arena`] that is never swept: an
//! instance serves one request. Values are shared, and a change makes a new one.
//!
//! - [`Dict`] is both a dict and a schema's instance; [`DictBuilder`] makes one.
//! - [`Foreign`] backs a dict with data that is read only when the program asks for it.
//! - [`Host`] is all that a program can see of the world.
//! - [`Error`] ends a run.

mod builder;
mod compare;
mod dict;
mod display;
mod error;
mod foreign;
mod host;
mod index;
mod variants;

pub use crate::fail;
pub use builder::DictBuilder;
pub use bumpalo::Bump as Arena;
pub use dict::{Dict, Entry, Instance, Merge};
pub use error::{Depth, Error, Failure, MAX_DEPTH, MAX_LENGTH, Result, checked_length};
pub use foreign::Foreign;
pub use host::{Host, NoHost};
pub use variants::{Arguments, Function, Quantity, Value};
