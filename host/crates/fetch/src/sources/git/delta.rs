//! A pack's deltas, as `gitformat-pack` describes them.

use super::damaged;
use crate::sources::Result;
use crate::sources::tree::{MAX_FILE_BYTES, too_large};

/// What a copy of size zero stands for.
const LONGEST_COPY: usize = 0x10000;

pub fn byte(data: &mut &[u8]) -> Result<u8> {
    data.split_off_first().copied().ok_or_else(damaged)
}

/// Seven bits a byte, least significant first, for as long as the top bit is set.
pub fn size(data: &mut &[u8]) -> Result<u64> {
    let mut size = 0;
    for shift in (0..56).step_by(7) {
        let byte = byte(data)?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(size);
        }
    }
    Err(damaged())
}

pub fn within_limit(size: u64) -> Result<usize> {
    if size <= MAX_FILE_BYTES {
        Ok(size as usize)
    } else {
        Err(too_large("a file", MAX_FILE_BYTES))
    }
}

/// The length of what a delta makes.
pub fn result_length(mut delta: &[u8]) -> Result<usize> {
    let _of_base = size(&mut delta)?;
    within_limit(size(&mut delta)?)
}

pub fn apply(base: &[u8], mut delta: &[u8]) -> Result<Vec<u8>> {
    if size(&mut delta)? != base.len() as u64 {
        return Err(damaged());
    }
    let length = within_limit(size(&mut delta)?)?;
    let mut result = Vec::with_capacity(length);
    while let Some(&command) = delta.split_off_first() {
        let piece = match command {
            0 => None,
            1..0x80 => delta.split_off(..usize::from(command)),
            _ => {
                let from = sparse(&mut delta, command & 0xf)?;
                let count = sparse(&mut delta, (command >> 4) & 0x7)?;
                let count = if count == 0 { LONGEST_COPY } else { count };
                base.get(from..).and_then(|rest| rest.get(..count))
            }
        };
        let piece = piece.filter(|piece| result.len() + piece.len() <= length);
        result.extend_from_slice(piece.ok_or_else(damaged)?);
    }
    if result.len() == length { Ok(result) } else { Err(damaged()) }
}

/// A number of which only the bytes that `present` marks are written.
fn sparse(data: &mut &[u8], present: u8) -> Result<usize> {
    let mut places = (0..4).filter(|place| present & (1 << place) != 0);
    places.try_fold(0, |number, place| Ok(number | (usize::from(byte(data)?) << (8 * place))))
}
