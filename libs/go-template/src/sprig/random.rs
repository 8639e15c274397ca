//! Random text and numbers, from the host's secure generator.

use crate::{Call, Function, Result, Value, fail, function};
use base64::Engine;
use data_encoding::HEXLOWER;
use rand_core::{OsRng, RngCore};

use crate::sprig::encoding::BASE64;

pub const FUNCTIONS: &[Function] = &[
    function("randAlphaNum", "i", |c| text(c, u8::is_ascii_alphanumeric)),
    function("randAlpha", "i", |c| text(c, u8::is_ascii_alphabetic)),
    function("randNumeric", "i", |c| text(c, u8::is_ascii_digit)),
    function("randAscii", "i", |c| text(c, |byte| matches!(byte, b' '..=b'~'))),
    function("randBytes", "i", |c| {
        let mut data = vec![0; c.int(0).try_into()?];
        OsRng.fill_bytes(&mut data);
        c.text(BASE64.encode(data))
    }),
    function("randInt", "ii", |c| match c.int(1).checked_sub(c.int(0)) {
        Some(span @ 1..) => Ok(Value::Int(c.int(0) + below(span as u64) as i64)),
        _ => fail!("the maximum must be above the minimum"),
    }),
    function("shuffle", "s", |c| {
        let mut chars: Vec<_> = c.str(0).chars().collect();
        (1..chars.len()).for_each(|at| chars.swap(at, below(at as u64 + 1) as usize));
        c.text(String::from_iter(chars))
    }),
    function("uuidv4", "", |c| {
        let mut id = bytes::<16>();
        (id[6], id[8]) = (id[6] & 0x0f | 0x40, id[8] & 0x3f | 0x80);
        c.text([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| HEXLOWER.encode(&id[part])).join("-"))
    }),
];

pub fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    OsRng.fill_bytes(&mut bytes);
    bytes
}

/// A random number below a bound that is not zero. The bias is under one in 2^64.
pub fn below(bound: u64) -> u64 {
    (u128::from_le_bytes(bytes()) % u128::from(bound)) as u64
}

fn text(call: &Call<'_>, allowed: fn(&u8) -> bool) -> Result<Value> {
    let drawn = std::iter::repeat_with(bytes::<256>).flatten().filter(allowed);
    call.text(drawn.take(call.int(0).max(0).try_into()?).collect::<Vec<_>>())
}
