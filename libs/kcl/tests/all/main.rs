//! Tests of the language, natively.

mod check;
mod formats;
mod language;
mod library;
mod sharing;
mod syntax;
