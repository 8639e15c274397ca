//! Tokens.

use std::cmp::Ordering;

use crate::source::Span;

use crate::syntax::ast::{BinaryOp, CompareOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Keywords too: most are names where nothing else fits.
    Word,
    Number,
    Str,
    Operator(BinaryOp),
    /// `+=` and the like.
    Update(BinaryOp),
    Compare(CompareOp),
    /// One of `( ) [ ] { } , : . ? @ ~ =`.
    Mark(u8),
    Arrow,
    Ellipsis,
    /// One for any run of blank lines and comments.
    Newline,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// Of the token's line; for a [`Kind::Newline`], of the next line.
    pub indent: Indent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Indent {
    pub tabs: u16,
    pub spaces: u16,
}

/// Two indents have no order if it would depend on the width of a tab.
impl PartialOrd for Indent {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.tabs.cmp(&other.tabs), self.spaces.cmp(&other.spaces)) {
            (order, Ordering::Equal) | (Ordering::Equal, order) => Some(order),
            (tabs, spaces) => (tabs == spaces).then_some(tabs),
        }
    }
}
