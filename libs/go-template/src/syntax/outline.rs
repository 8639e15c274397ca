//! A template as its texts and actions in order, for tools that look at it without running it.

use super::lex::{self, Kind};
use super::{Delimiters, literal};
use crate::{Error, Result};

/// A part of a template. Comments, and the white space that `{{-` and `-}}` trim, are left out.
#[derive(Debug)]
pub enum Piece<'a> {
    /// What is printed as it stands.
    Text(&'a str),
    /// What is between delimiters.
    Action(Action<'a>),
}

/// What is between two delimiters.
#[derive(Debug)]
pub struct Action<'a> {
    /// In order.
    pub terms: Vec<Term<'a>>,
    offset: u32,
}

/// A token of an action.
#[derive(Debug, PartialEq, Eq)]
pub enum Term<'a> {
    /// The value of a string literal.
    String(String),
    /// A keyword, a function, a field, a variable, a number or a mark, as it is written.
    Other(&'a str),
}

impl Action<'_> {
    /// An error that points here.
    pub fn blame(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.offset)
    }
}

/// Splits a template into its pieces.
pub fn outline<'a>(source: &'a str, delimiters: Delimiters<'a>) -> Result<Vec<Piece<'a>>> {
    let mut pieces = Vec::new();
    for token in lex::tokens(source, delimiters)? {
        match (token.kind, pieces.last_mut()) {
            (Kind::Text, _) => pieces.push(Piece::Text(token.text)),
            (Kind::Open, _) => {
                pieces.push(Piece::Action(Action { terms: Vec::new(), offset: token.offset }))
            }
            (Kind::Close | Kind::Space | Kind::End, _) | (_, None | Some(Piece::Text(_))) => {}
            (Kind::String, Some(Piece::Action(action))) => {
                let bytes = literal::string(token.text).unwrap_or_default();
                action.terms.push(Term::String(String::from_utf8_lossy(&bytes).into()));
            }
            (_, Some(Piece::Action(action))) => action.terms.push(Term::Other(token.text)),
        }
    }
    Ok(pieces)
}
