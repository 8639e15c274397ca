//! Grows large buffers by an eighth. One that doubled could never fill more than half the memory.

use crate::value::{Result, checked_length};

/// Up to this size a buffer doubles, as any `Vec` does.
const SMALL_BYTES: usize = 256 << 10;

/// More than a writer adds before it asks for room again.
const PUNCTUATION_BYTES: usize = 4096;

/// Makes room for `more` items.
#[inline(always)]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) {
    if items.capacity() - items.len() < more && size_of_val(&items[..]) > SMALL_BYTES {
        items.reserve_exact(more.max(items.len() / 8));
    }
}

#[inline(always)]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) {
    reserve(items, 1);
    items.push(item);
}

/// Makes room for `more` bytes, and for some punctuation.
#[inline(always)]
pub(crate) fn reserve_text(text: &mut String, more: usize) -> Result<()> {
    if text.len() + more > SMALL_BYTES { reserve_large_text(text, more) } else { Ok(()) }
}

#[inline(never)]
fn reserve_large_text(text: &mut String, more: usize) -> Result<()> {
    if text.capacity() - text.len() < more + PUNCTUATION_BYTES {
        // Twice, so that a few more bytes after one long text do not make it grow again.
        let room = (more + 2 * PUNCTUATION_BYTES).max(text.len() / 8);
        checked_length(text.len() as u128 + room as u128)?;
        text.reserve_exact(room);
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn push_str(text: &mut String, more: &str) -> Result<()> {
    reserve_text(text, more.len())?;
    text.push_str(more);
    Ok(())
}
