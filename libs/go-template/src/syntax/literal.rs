//! The values of Go's number, character and string literals.

use bulkhead_go::strconv;

use crate::code::{number, op};

/// A number's op and operands.
pub fn number(text: &str) -> Option<(u32, Vec<u32>)> {
    if let Some(text) = text.strip_suffix('i') {
        let splits = text.rmatch_indices(['+', '-']).map(|(at, _)| text.split_at(at));
        let both = |(real, imaginary)| {
            Some([strconv::parse_float(real)?, strconv::parse_float(imaginary)?])
        };
        let parts = splits.chain([("0", text)]).find_map(both)?;
        return Some((op::COMPLEX, parts.iter().flat_map(|part| halves(part.to_bits())).collect()));
    }
    if let Some(whole) = strconv::parse_integer(text).filter(|whole| *whole >= i64::MIN.into()) {
        return Some(real(whole.try_into().ok(), whole as f64, false));
    }
    let float = strconv::parse_float(text).filter(|_| text.contains(['.', 'e', 'E', 'p', 'P']))?;
    let whole = strconv::truncate(float);
    Some(real((whole as f64 == float).then_some(whole), float, true))
}

/// A character's op and operands.
pub fn character(text: &str) -> Option<(u32, Vec<u32>)> {
    let mut rest = &text[1..text.len() - 1];
    let (code, _) = unescape(&mut rest, '\'').filter(|_| rest.is_empty())?;
    Some(real(Some(code.into()), code.into(), false))
}

fn real(whole: Option<i64>, float: f64, written_as_float: bool) -> (u32, Vec<u32>) {
    let flags =
        u32::from(whole.is_some()) * number::WHOLE + u32::from(written_as_float) * number::FLOAT;
    (
        op::NUMBER,
        [&[flags][..], &halves(whole.unwrap_or(0) as u64), &halves(float.to_bits())].concat(),
    )
}

fn halves(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

pub fn string(text: &str) -> Option<Vec<u8>> {
    let mut rest = &text[1..text.len() - 1];
    if text.starts_with('`') {
        return Some(rest.replace('\r', "").into());
    }
    let mut bytes = Vec::new();
    while !rest.is_empty() {
        match unescape(&mut rest, '"')? {
            (byte, true) => bytes.push(byte.try_into().ok()?),
            (code, false) => bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Some(bytes)
}

/// Takes one character or escape, and says whether it stands for a byte.
fn unescape(rest: &mut &str, mark: char) -> Option<(u32, bool)> {
    let mut chars = rest.chars();
    let plain = match chars.next()? {
        '\\' => match chars.next()? {
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            c if c == '\\' || c == mark => c,
            c => {
                let (start, end, radix) = match c {
                    'x' => (2, 4, 16),
                    'u' => (2, 6, 16),
                    'U' => (2, 10, 16),
                    _ => (1, 4, 8),
                };
                let digits = rest.get(start..end).filter(|digits| !digits.starts_with('+'))?;
                *rest = &rest[end..];
                return Some((u32::from_str_radix(digits, radix).ok()?, end == 4));
            }
        },
        c => c,
    };
    *rest = chars.as_str();
    Some((plain.into(), false))
}
