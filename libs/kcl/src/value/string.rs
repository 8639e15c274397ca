//! Strings.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use crate::value::{Result, checked_length, growth};

/// A computed string keeps up to this much spare room, which is not worth a move.
const MAX_SPARE_BYTES: usize = 128;

/// A string, which never changes.
#[derive(Clone)]
pub enum Str<'a> {
    /// Text of the code or of the host, which outlasts the run.
    Borrowed(&'a str),
    /// Text that the program has computed.
    Shared(Rc<String>),
}

impl Str<'_> {
    /// A string with a copy of this text.
    pub fn copy(text: &str) -> Self {
        Self::Shared(Rc::new(text.to_owned()))
    }

    /// `self + more`, which extends a string that nobody else holds.
    pub(crate) fn append(mut self, more: &str) -> Result<Self> {
        let length = checked_length(self.len() as u128 + more.len() as u128)?;
        if let Self::Shared(text) = &mut self
            && let Some(text) = Rc::get_mut(text)
        {
            growth::push_str(text, more)?;
            return Ok(self);
        }
        let mut text = String::with_capacity(length);
        text.push_str(&self);
        text.push_str(more);
        Ok(text.into())
    }

    /// How a message names this key. Only the program's own keys and the host's are borrowed; any
    /// other was made from a value, which may be secret.
    pub(crate) fn as_key_in_message(&self) -> String {
        match self {
            Self::Borrowed(key) => format!("'{key}'"),
            Self::Shared(_) => "<a computed key>".to_owned(),
        }
    }
}

impl Deref for Str<'_> {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

impl Default for Str<'_> {
    fn default() -> Self {
        Self::Borrowed("")
    }
}

impl<'a> From<&'a str> for Str<'a> {
    #[inline(always)]
    fn from(text: &'a str) -> Self {
        Self::Borrowed(text)
    }
}

impl From<String> for Str<'_> {
    fn from(mut text: String) -> Self {
        if text.capacity() - text.len() > MAX_SPARE_BYTES {
            text.shrink_to_fit();
        }
        Self::Shared(Rc::new(text))
    }
}

impl PartialEq for Str<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Str<'_> {}

impl Ord for Str<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        str::cmp(self, other)
    }
}

impl PartialOrd for Str<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Str<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        str::hash(self, state);
    }
}

impl PartialEq<&str> for Str<'_> {
    #[inline(always)]
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

impl fmt::Display for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
