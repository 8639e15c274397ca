//! The Master Password algorithm, which derives a site's password from one secret.

use crate::{Call, Result, Value, fail};
use hmac::{Hmac, Mac};

const SCOPE: &[u8] = b"com.lyndir.masterpassword";

/// The algorithm's patterns for each kind of password. A letter names a class of characters.
fn patterns(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        "long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv \
             CvccCvcvCvcvno CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc \
             CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno \
             CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc \
             CvccCvcvCvccno"
        }
        "medium" => "CvcnoCvc CvcCvcno",
        "short" => "Cvcn",
        "basic" => "aaanaaan aannaaan aaannaaa",
        "pin" => "nnnn",
        _ => return None,
    })
}

fn characters(class: u8) -> &'static [u8] {
    const ALL: &[u8] = b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()";
    match class {
        b'v' => &ALL[5..10],
        b'C' => &ALL[10..31],
        b'c' => &ALL[31..52],
        b'a' => &ALL[..52],
        b'n' => &ALL[52..62],
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => ALL,
    }
}

/// Takes a counter, a kind, the secret, a user and a site.
pub fn derive(call: &Call<'_>) -> Result<Value> {
    let Some(patterns) = patterns(&call.str(1)) else {
        return call.text(format!("cannot find password template {}", call.str(1)));
    };
    let scoped = |name: &[u8]| [SCOPE, &(name.len() as u32).to_be_bytes(), name].concat();
    let seed = || {
        let mut key = [0; 64];
        let cost = scrypt::Params::new(15, 8, 2, key.len()).ok()?;
        scrypt::scrypt(call.bytes(2), &scoped(call.bytes(3)), &cost, &mut key).ok()?;
        let mac =
            Hmac::<sha2::Sha256>::new_from_slice(&key).ok()?.chain_update(scoped(call.bytes(4)));
        Some(mac.chain_update((call.int(0) as u32).to_be_bytes()).finalize().into_bytes())
    };
    let Some(seed) = seed() else { fail!("cannot derive the key") };
    let patterns: Vec<_> = patterns.split(' ').collect();
    let classes = patterns[usize::from(seed[0]) % patterns.len()].bytes().map(characters);
    call.text(
        classes
            .zip(&seed[1..])
            .map(|(class, byte)| class[usize::from(*byte) % class.len()])
            .collect::<Vec<_>>(),
    )
}
