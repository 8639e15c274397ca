//! Errors for misspelt words.

use bulkhead_sdk::{Error, nearest};

/// The error for a word that is none of the valid ones. It is not quoted: it may come from a secret.
#[cold]
pub fn unknown(what: &str, word: &str, valid: &[&str]) -> Error {
    let all = valid.join(", ");
    Error::new(match nearest(word, valid.iter().copied()) {
        Some(likely) => format!("unknown {what}; did you mean {likely:?}? Or use one of: {all}"),
        None => format!("unknown {what}; use one of: {all}"),
    })
}
