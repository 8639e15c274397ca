//! JSON, base64, base32 and checksums.

use crate::json::{self, Numbers, Style};
use crate::{Call, Function, Result, Value, function};
use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use data_encoding::{BASE32, HEXLOWER};
use sha2::Digest;

/// Go ignores the spare bits of the last character.
pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

pub const FUNCTIONS: &[Function] = &[
    function("toJson", "a", |c| {
        c.text(json::write(&c.args[0], Style::Escaped).unwrap_or_default())
    }),
    function("mustToJson", "a", |c| c.text(json::write(&c.args[0], Style::Escaped)?)),
    function("toPrettyJson", "a", |c| {
        c.text(json::write(&c.args[0], Style::Indented).unwrap_or_default())
    }),
    function("mustToPrettyJson", "a", |c| c.text(json::write(&c.args[0], Style::Indented)?)),
    function("toRawJson mustToRawJson", "a", |c| {
        let text = json::write(&c.args[0], Style::Plain)?;
        c.text(text.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029"))
    }),
    function("fromJson", "s", |c| from_json(c).or(Ok(Value::Nil))),
    function("mustFromJson", "s", from_json),
    function("b64enc", "s", |c| c.text(BASE64.encode(c.bytes(0)))),
    function("b64dec", "s", |c| {
        decoded(c, "base64", decode_base64(c.bytes(0)).map_err(|(_, at)| at))
    }),
    function("b32enc", "s", |c| c.text(BASE32.encode(c.bytes(0)))),
    function("b32dec", "s", |c| {
        let mut lenient = BASE32.specification();
        lenient.check_trailing_bits = false;
        let text = without_line_ends(c.bytes(0));
        let lenient = lenient.encoding().expect("the specification is valid");
        decoded(c, "base32", lenient.decode(&text).map_err(|_| base32_fault(&text)))
    }),
    function("sha1sum", "s", |c| c.text(HEXLOWER.encode(&sha1::Sha1::digest(c.bytes(0))))),
    function("sha256sum", "s", |c| c.text(HEXLOWER.encode(&sha2::Sha256::digest(c.bytes(0))))),
    function("sha512sum", "s", |c| c.text(HEXLOWER.encode(&sha2::Sha512::digest(c.bytes(0))))),
    function("adler32sum", "s", |c| c.text(adler2::adler32_slice(c.bytes(0)).to_string())),
];

fn from_json(call: &Call<'_>) -> Result<Value> {
    json::read(&call.str(0), Numbers::Floats)
}

/// sprig returns the error's text in place of the data.
fn decoded(
    call: &Call<'_>,
    name: &str,
    data: std::result::Result<Vec<u8>, usize>,
) -> Result<Value> {
    call.text(data.unwrap_or_else(|at| format!("illegal {name} data at input byte {at}").into()))
}

/// The offset that Go blames.
fn base32_fault(text: &[u8]) -> usize {
    let good = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count();
    match (text.get(good), good % 8) {
        (None, spare) => good - spare,
        (Some(b'='), spare @ 2..) if text.len() < good - spare + 8 => text.len(),
        _ => good,
    }
}

fn without_line_ends(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect()
}

/// Decodes as Go does. A failure has the data before the fault, and the offset that Go blames.
pub fn decode_base64(text: &[u8]) -> std::result::Result<Vec<u8>, (Vec<u8>, usize)> {
    let compact = without_line_ends(text);
    BASE64.decode(&compact).map_err(|_| {
        let in_alphabet = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
        let good = compact.iter().take_while(in_alphabet).count();
        let offset = |index| {
            let mut offsets = (0..text.len()).filter(|at| !b"\r\n".contains(&text[*at]));
            offsets.nth(index).unwrap_or(text.len())
        };
        let whole = good - good % 4;
        let (end, at) = match (good % 4, &compact[good..]) {
            (spare, []) => (whole, text.len() - spare),
            (2, [b'=', b'=', ..]) | (3, [b'=', ..]) => (whole + 4, offset(whole + 4)),
            (2, [b'=']) => (whole, text.len()),
            (2, [b'=', ..]) => (whole, offset(good + 1) - 1),
            _ => (whole, offset(good)),
        };
        (BASE64.decode(&compact[..end]).unwrap_or_default(), at)
    })
}
