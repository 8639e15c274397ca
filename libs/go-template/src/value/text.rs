//! Strings, which share their bytes.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::ops::Deref;
use std::ptr::NonNull;
use std::rc::Rc;

/// Bytes that never change, and need not be UTF-8. A clone or a view shares them.
#[derive(Clone)]
pub struct Text {
    /// They are static, or lie in `buffer`.
    bytes: NonNull<[u8]>,
    buffer: Option<Rc<Vec<u8>>>,
}

impl Text {
    /// No bytes.
    pub const EMPTY: Self = Self::constant("");

    /// A text that needs no memory.
    pub const fn constant(text: &'static str) -> Self {
        Self { bytes: NonNull::from_ref(text.as_bytes()), buffer: None }
    }

    /// Whether a slice lies in this text's own memory.
    #[inline]
    pub(crate) fn holds(&self, slice: &[u8]) -> bool {
        let own = self.as_ptr_range();
        let other = slice.as_ptr_range();
        own.start <= other.start && other.end <= own.end
    }

    /// A slice of this text, which keeps all of it alive. Any other slice is copied.
    #[inline]
    #[must_use]
    pub fn view(&self, slice: &[u8]) -> Self {
        if self.holds(slice) {
            Self { bytes: slice.into(), buffer: self.buffer.clone() }
        } else {
            slice.into()
        }
    }

    /// A slice of this text. A short one is copied, so that it keeps no long text alive.
    pub(crate) fn part(&self, slice: &[u8]) -> Self {
        let kept_alive = self.buffer.as_ref().map_or(0, |buffer| buffer.len());
        if slice.len() < kept_alive / 2 { slice.into() } else { self.view(slice) }
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline(always)]
    #[expect(unsafe_code, reason = "a range into the buffer would be checked at each comparison")]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are static, or lie in a buffer that this text keeps and nothing changes.
        unsafe { self.bytes.as_ref() }
    }
}

impl From<Vec<u8>> for Text {
    fn from(mut bytes: Vec<u8>) -> Self {
        // A little spare room is not worth a call of the allocator.
        if bytes.capacity() - bytes.len() > 64 + bytes.len() / 16 {
            bytes.shrink_to_fit();
        }
        let buffer = Rc::new(bytes);
        Self { bytes: buffer.as_slice().into(), buffer: Some(buffer) }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl From<&[u8]> for Text {
    #[inline(never)]
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<Cow<'_, [u8]>> for Text {
    fn from(bytes: Cow<'_, [u8]>) -> Self {
        bytes.into_owned().into()
    }
}

impl Borrow<[u8]> for Text {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    /// Most keys differ in their first byte, which saves the call to `memcmp`.
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        self.first().cmp(&other.first()).then_with(|| (**self).cmp(other))
    }
}

#[test]
fn a_view_outlives_its_text_and_a_short_part_is_a_copy() {
    let text = Text::from("0123456789");
    let view = text.view(&text[1..3]);
    let foreign = text.view(b"ab");
    assert!(text.holds(&view) && !text.holds(&foreign));
    assert!(text.holds(&text.part(&text[1..])) && !text.holds(&text.part(&text[1..3])));
    drop(text);
    assert_eq!([&*view, &*foreign], [b"12", b"ab"]);
}
