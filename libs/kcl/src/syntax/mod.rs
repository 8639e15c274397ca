//! Turns KCL text into a syntax tree.
//!
//! [`parse`] gives the statements of one file, or its first error. The tree ([`ast`]) lives in an
//! arena and borrows the text. It is never deeper than [`MAX_DEPTH`], so later stages may recurse.

pub mod ast;
mod escapes;
mod lexer;
mod margin;
mod parser;
pub(crate) mod regroup;
mod token;

use crate::source::{Diagnostic, ErrorKind, Span};
pub use margin::Margins;
pub use parser::parse;

/// How deep a tree may be. Each operator of a chain such as `a + b + c` is one level, and a pair
/// of brackets is four: this allows 250 nested brackets, and YAML's usual limit is 100.
pub const MAX_DEPTH: u32 = 1_000;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

#[cold]
fn error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(ErrorKind::Syntax, span, message))
}
