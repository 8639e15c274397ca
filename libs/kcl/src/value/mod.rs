//! The values of a running KCL program.
//!
//! Values count their references, so each is freed with its last holder. A clone of a [`List`] or a
//! [`Dict`] is the same list or dict, and a change shows to all who hold it. Nothing may stay
//! borrowed from one while the program runs on: `iter` is for that.
//!
//! - [`Str`], [`List`] and [`Dict`] are the values that hold others or text. A dict may be a
//!   schema's instance.
//! - `copy` makes a value that shares nothing, and `release` frees one of any depth.
//! - [`Foreign`] backs a dict with data that is read only when the program asks for it.
//! - [`Host`] is all that a program can see of the world.
//! - [`Error`] ends a run.

mod compare;
mod copy;
mod dict;
mod display;
mod error;
mod foreign;
pub(crate) mod growth;
mod host;
mod index;
mod list;
mod release;
mod string;
mod variants;

pub use crate::fail;
pub use dict::{Dict, Entry, Instance, Merge};
pub use error::{Depth, Error, Failure, MAX_BYTES, MAX_DEPTH, Result};
pub(crate) use error::{checked_count, checked_length};
pub use foreign::Foreign;
pub use host::{Host, NoHost};
pub use list::List;
pub use string::Str;
pub use variants::{Arguments, Closure, Function, Quantity, Value};
