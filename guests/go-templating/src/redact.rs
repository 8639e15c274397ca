//! Decides what an error may show of the rendered text.
//!
//! Any of that text may be a value of the request, even where a key stands: a value with a line end
//! or a colon in it moves what follows. So an error shows only words that the templates spell out.

use memchr::memmem;

use crate::compose::NAME_ANNOTATION;

/// Set by `bulkhead render --show-values`.
const SHOW_VALUES: &str = "BULKHEAD_SHOW_VALUES";

/// Stands for a value of any length.
pub const HIDDEN: &str = "***";

#[derive(Clone, Copy)]
pub struct Redactor<'a> {
    /// The source of all templates.
    pub templates: &'a [u8],
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_./".contains(byte)
}

impl Redactor<'_> {
    pub fn shows_values(self) -> bool {
        std::env::var(SHOW_VALUES).is_ok_and(|value| value == "true")
    }

    /// Whether the templates have this before a colon.
    pub fn shows_key(self, key: &[u8]) -> bool {
        let is_key = |rest: &[u8]| matches!(rest, [b':', ..] | [b'"' | b'\'', b':', ..]);
        key == NAME_ANNOTATION.as_bytes() || self.shows(key, is_key)
    }

    /// A key in quotes, if it may be shown.
    pub fn key(self, key: &[u8]) -> String {
        quoted(key, self.shows_key(key))
    }

    /// A name or a kind in quotes, if the templates have it as a whole word.
    pub fn word(self, word: &[u8]) -> String {
        quoted(word, self.shows(word, |rest| !rest.first().is_some_and(is_in_word)))
    }

    fn shows(self, text: &[u8], may_follow: fn(&[u8]) -> bool) -> bool {
        let is_whole = |start: usize| {
            let (before, from) = self.templates.split_at(start);
            !before.last().is_some_and(is_in_word) && may_follow(&from[text.len()..])
        };
        self.shows_values() || memmem::find_iter(self.templates, text).any(is_whole)
    }
}

fn quoted(text: &[u8], is_shown: bool) -> String {
    if is_shown { format!("{:?}", String::from_utf8_lossy(text)) } else { HIDDEN.into() }
}
