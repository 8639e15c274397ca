//! What is written, and in which order.

use std::borrow::Cow;

use crate::value::{Dict, Entry, Value};

/// The choices that a writer has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Write keys in byte order, and not in the order in which they came.
    pub sort_keys: bool,
    /// Leave `None` out of lists and dicts.
    pub skip_none: bool,
    /// Leave out keys that begin with `_`.
    pub skip_private: bool,
    /// JSON only: the spaces for each level, or 0 for all on one line.
    pub indent: usize,
    /// A YAML stream only: drop the last line end of a document even after a block of text.
    pub trim_blocks: bool,
}

impl Style {
    /// Whether a list's item is written.
    #[inline]
    pub fn shows(&self, value: Value) -> bool {
        match value {
            Value::Undefined | Value::Function(_) => false,
            Value::None => !self.skip_none,
            _ => true,
        }
    }

    /// Whether a dict's entry is written.
    #[inline]
    pub fn shows_entry(&self, entry: &Entry) -> bool {
        self.shows(entry.value) && !(self.skip_private && entry.key.starts_with('_'))
    }

    /// A dict's entries, in the order in which they are written.
    #[inline]
    pub fn ordered<'a>(&self, dict: &Dict<'a>) -> Cow<'a, [Entry<'a>]> {
        if self.sort_keys { sorted(dict).into() } else { dict.entries().into() }
    }
}

fn sorted<'a>(dict: &Dict<'a>) -> Vec<Entry<'a>> {
    let mut entries = dict.entries().to_vec();
    entries.sort_unstable_by_key(|entry| entry.key);
    entries
}
