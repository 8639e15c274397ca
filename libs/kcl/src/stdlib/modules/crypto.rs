//! `crypto`

use crate::signatures::Native;
use crate::value::{Result, Value};
use data_encoding::HEXLOWER;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::file;
use crate::stdlib::invocation::text_or_empty;
use crate::stdlib::{Call, Runtime};

pub(super) fn run<'a>(runtime: &dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let hex = |digest: &[u8]| Ok(Value::string(HEXLOWER.encode(digest)));
    match call.native {
        Native::CryptoBlake3 => hex(blake3::hash(bytes(call)?).as_bytes()),
        Native::CryptoFilesha256 => hex(&Sha256::digest(file::read(runtime, call)?)),
        Native::CryptoMd5 => hex(&Md5::digest(bytes(call)?)),
        Native::CryptoSha1 => hex(&Sha1::digest(bytes(call)?)),
        Native::CryptoSha224 => hex(&Sha224::digest(bytes(call)?)),
        Native::CryptoSha256 => hex(&Sha256::digest(bytes(call)?)),
        Native::CryptoSha384 => hex(&Sha384::digest(bytes(call)?)),
        Native::CryptoSha512 => hex(&Sha512::digest(bytes(call)?)),
        Native::CryptoUuid => Ok(Value::string(uuid::Uuid::new_v4().to_string())),
        _ => Err(call.misrouted()),
    }
}

/// The bytes of `value` in `encoding`.
fn bytes<'c>(call: &'c Call) -> Result<&'c [u8]> {
    let text = call.text(0)?;
    let encoding = call.get(1).map_or("utf-8", text_or_empty);
    let is = |name: &str| encoding.eq_ignore_ascii_case(name);
    if is("utf-8") || is("utf8") || is("ascii") && text.is_ascii() {
        Ok(text.as_bytes())
    } else {
        Err(call.invalid(1, "is not supported here; use 'utf-8'"))
    }
}
