//! Cutting and wrapping.

use crate::{Result, fail};

const ELLIPSIS: &[u8] = b"...";

/// A negative count keeps the end.
pub fn truncate(text: &[u8], count: i64) -> &[u8] {
    let kept = count.unsigned_abs().min(text.len() as u64) as usize;
    if count < 0 { &text[text.len() - kept..] } else { &text[..kept] }
}

pub fn part(text: &[u8], start: i64, end: i64) -> Result<&[u8]> {
    let length = text.len() as i64;
    let (from, to) = if start >= 0 && !(0..=length).contains(&end) {
        (start, length)
    } else {
        (start.max(0), end)
    };
    if from > to || to > length {
        fail!("the start or the end is out of range; compare them with len first");
    }
    Ok(&text[from as usize..to as usize])
}

/// Fits a text to a width, keeping what stands at an offset.
pub fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    let length = text.len() as i64;
    if width < 4 || offset > 0 && width < 7 || length <= width {
        return text.into();
    }
    let room = width - 3;
    match offset.min(length - room) {
        ..=4 => [&text[..room as usize], ELLIPSIS].concat(),
        start if start + room < length => {
            [ELLIPSIS, &abbreviate(&text[start as usize..], 0, room)].concat()
        }
        start => [ELLIPSIS, &text[start as usize..]].concat(),
    }
}

pub fn wrap(mut text: &[u8], width: i64, line_end: &[u8], cuts_words: bool) -> Vec<u8> {
    let width = width.clamp(1, i32::MAX.into()) as usize;
    let is_space = |byte: &u8| *byte == b' ';
    let mut lines = Vec::new();
    while text.len() > width {
        if text[0] == b' ' {
            text = &text[1..];
            continue;
        }
        let (end, next) = match text[..=width].iter().rposition(is_space) {
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => match text.iter().position(is_space) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        lines.push(&text[..end]);
        text = &text[next..];
    }
    lines.push(text);
    lines.join(if line_end.is_empty() { &b"\n"[..] } else { line_end })
}
