//! `base32` and `base64`.

use crate::signatures::Native;
use crate::value::{Result, Value};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use data_encoding::BASE32;

use crate::stdlib::Call;

/// Writes padding, and reads text with or without it.
pub(super) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    let text = call.text(0)?;
    match call.native {
        Native::Base32Encode => Ok(Value::string(BASE32.encode(text.as_bytes()))),
        Native::Base32Decode => {
            let bytes = from_base32(text).ok_or_else(|| call.error("the string is not base32"))?;
            String::from_utf8(bytes).map_or(Ok(Value::None), |text| Ok(Value::string(text)))
        }
        Native::Base64Encode => Ok(Value::string(BASE64.encode(text))),
        Native::Base64Decode => {
            let bytes = BASE64.decode(text).map_err(|_| call.error("the string is not base64"))?;
            Ok(Value::string(
                String::from_utf8(bytes).map_err(|_| call.error("the data is not UTF-8"))?,
            ))
        }
        _ => Err(call.misrouted()),
    }
}

/// More lenient than any library: either case, any length, and spare bits are dropped.
fn from_base32(text: &str) -> Option<Vec<u8>> {
    let padding = text.bytes().rev().take(6).take_while(|byte| *byte == b'=').count();
    let mut bytes = Vec::new();
    let mut bits = 0_u32;
    let mut count = 0;
    for byte in text[..text.len() - padding].bytes() {
        let digit = match byte.to_ascii_uppercase() {
            letter @ b'A'..=b'Z' => letter - b'A',
            b'2'..=b'7' => byte - b'2' + 26,
            b'=' => 0,
            _ => return None,
        };
        (bits, count) = (bits << 5 | u32::from(digit), count + 5);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    Some(bytes)
}
