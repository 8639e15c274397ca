//! What is written, and in which order.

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
    pub fn shows(&self, value: &Value) -> bool {
        match value {
            Value::Undefined | Value::Function(_) => false,
            Value::None => !self.skip_none,
            _ => true,
        }
    }

    /// Whether a dict's entry is written.
    #[inline]
    pub fn shows_entry(&self, entry: &Entry) -> bool {
        self.shows(&entry.value) && !(self.skip_private && entry.key.starts_with('_'))
    }

    /// A dict with the entries of this one, in the order in which they are written.
    #[inline]
    pub fn ordered<'a>(&self, dict: &Dict<'a>) -> Dict<'a> {
        if self.sort_keys { sorted(dict) } else { dict.clone() }
    }
}

fn sorted<'a>(dict: &Dict<'a>) -> Dict<'a> {
    let mut entries = dict.entries().to_vec();
    entries.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    Dict::new(entries)
}
