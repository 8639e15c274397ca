//! `crypto`

use bulkhead_kcl_signatures::Native;
use bulkhead_kcl_value::{Result, Value};
use data_encoding::HEXLOWER;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::file;
use crate::{Call, Runtime};

pub(super) fn run<'a>(runtime: &dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let hex = |digest: &[u8]| call.string(HEXLOWER.encode(digest));
    match call.native {
        Native::CryptoBlake3 => hex(blake3::hash(call.text(0)?.as_bytes()).as_bytes()),
        Native::CryptoFilesha256 => hex(&Sha256::digest(file::read(runtime, call)?)),
        Native::CryptoMd5 => hex(&Md5::digest(call.text(0)?)),
        Native::CryptoSha1 => hex(&Sha1::digest(call.text(0)?)),
        Native::CryptoSha224 => hex(&Sha224::digest(call.text(0)?)),
        Native::CryptoSha256 => hex(&Sha256::digest(call.text(0)?)),
        Native::CryptoSha384 => hex(&Sha384::digest(call.text(0)?)),
        Native::CryptoSha512 => hex(&Sha512::digest(call.text(0)?)),
        Native::CryptoUuid => call.string(uuid::Uuid::new_v4().to_string()),
        _ => Err(call.misrouted()),
    }
}
