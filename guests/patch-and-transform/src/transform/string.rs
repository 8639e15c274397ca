//! The `string` transform. It works on bytes, as `FromBase64` may give any.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};
use bulkhead_go::{Value, json, regexp, strings};
use bulkhead_sdk::{Error, Result, bail};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::format::{format, text};
use super::wrong_type;
use crate::patch::reach;
use crate::plan::{Conversion, StringTransform};

/// Go does not mind stray bits in the last character.
const GO_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

pub fn apply(transform: &StringTransform<'_>, value: Value) -> Result<Vec<u8>> {
    Ok(match transform {
        StringTransform::Format(pattern) => format(pattern, &[value])?,
        StringTransform::Convert(conversion) => convert(*reach(conversion)?, value)?,
        StringTransform::TrimPrefix(prefix) => {
            let text = text(value);
            text.strip_prefix(prefix.as_bytes()).map(Vec::from).unwrap_or(text)
        }
        StringTransform::TrimSuffix(suffix) => {
            let text = text(value);
            text.strip_suffix(suffix.as_bytes()).map(Vec::from).unwrap_or(text)
        }
        StringTransform::Regexp { translated, group } => capture(translated, *group, &text(value))?,
        StringTransform::Join(separator) => join(value, separator)?,
        StringTransform::Replace { search, replace } => {
            strings::replace_all(&text(value), search, replace)
        }
    })
}

fn convert(conversion: Conversion, value: Value) -> Result<Vec<u8>> {
    let hashed = |value| match value {
        Value::String(text) => Ok(text),
        other => json::marshal(&other).map(String::into_bytes),
    };
    let converted = match conversion {
        Conversion::ToUpper => strings::to_upper(&text(value)),
        Conversion::ToLower => strings::to_lower(&text(value)),
        Conversion::ToJson => json::marshal(&value)?,
        Conversion::ToBase64 => STANDARD.encode(text(value)),
        Conversion::FromBase64 => {
            let mut encoded = text(value);
            encoded.retain(|byte| !matches!(byte, b'\r' | b'\n'));
            let decoded = GO_BASE64.decode(encoded);
            return decoded.map_err(|_| Error::new("the value is not base64 with padding"));
        }
        Conversion::ToSha1 => format!("{:x}", Sha1::digest(hashed(value)?)),
        Conversion::ToSha256 => format!("{:x}", Sha256::digest(hashed(value)?)),
        Conversion::ToSha512 => format!("{:x}", Sha512::digest(hashed(value)?)),
        Conversion::ToAdler32 => adler2::adler32_slice(&hashed(value)?).to_string(),
    };
    Ok(converted.into_bytes())
}

fn capture(translated: &str, group: i64, text: &[u8]) -> Result<Vec<u8>> {
    let text = strings::to_valid_utf8(text);
    let Some(groups) = regexp::compile(translated)?.captures(&text) else {
        bail!("the value does not match regexp.match");
    };
    let Some(group) = usize::try_from(group).ok().filter(|group| *group < groups.len()) else {
        bail!("regexp.match has no group {group}; its last is {}", groups.len() - 1);
    };
    Ok(groups.get(group).map_or("", |found| found.as_str()).into())
}

fn join(value: Value, separator: &str) -> Result<Vec<u8>> {
    let Value::List(items) = value else { return Err(wrong_type("Join", "a list", &value)) };
    Ok(Vec::from_iter(items.into_iter().map(text)).join(separator.as_bytes()))
}
