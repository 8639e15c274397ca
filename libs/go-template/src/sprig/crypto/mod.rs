//! Passwords, encryption and keys.

mod certificate;
mod key;
mod master_password;
mod prime;

use crate::{Call, Error, Function, Result, Value, fail, function};
use aes::Aes256;
use base64::Engine;
use cbc::cipher::block_padding::{NoPadding, Pkcs7};
use cbc::cipher::{BlockDecryptMut, BlockEncryptMut, KeyIvInit};

pub use self::certificate::CERTIFICATES;
use crate::sprig::encoding::{BASE64, decode_base64};
use crate::sprig::random;

const BCRYPT_COST: u32 = 10;
const BCRYPT_MAX_BYTES: usize = 72;
const BLOCK_BYTES: usize = 16;

pub const FUNCTIONS: &[Function] = &[
    function("bcrypt", "s", |c| c.text(hash(c.bytes(0))?)),
    function("htpasswd", "ss", |c| match c.str(0) {
        user if user.contains(':') => c.text(format!("invalid username: {user}")),
        user => c.text(format!("{user}:{}", hash(c.bytes(1))?)),
    }),
    function("derivePassword", "ussss", master_password::derive),
    function("genPrivateKey", "s", |c| c.text(key::generate(&c.str(0))?)),
    function("encryptAES", "ss", encrypt),
    function("decryptAES", "ss", decrypt),
];

/// These libraries' errors can quote bytes of a key or a certificate, so their text is dropped.
macro_rules! malformed {
    ($($error:ty),+) => {$(
        impl From<$error> for Error {
            fn from(_: $error) -> Self {
                Self::new("a key, a certificate, a name or a date is not valid in X.509")
            }
        }
    )+};
}
malformed!(
    rsa::Error,
    rsa::pkcs1::Error,
    rsa::pkcs8::Error,
    x509_cert::der::Error,
    x509_cert::spki::Error
);

fn hash(password: &[u8]) -> Result<String> {
    if password.len() > BCRYPT_MAX_BYTES {
        return Ok(
            "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into(),
        );
    }
    match bcrypt::hash_with_salt(password, BCRYPT_COST, random::bytes()) {
        Ok(parts) => Ok(parts.format_for_version(bcrypt::Version::TwoA)),
        Err(_) => fail!("bcrypt cannot hash the password"),
    }
}

/// The password is the key, cut or filled with zeros.
fn aes_key(password: &[u8]) -> [u8; 32] {
    std::array::from_fn(|at| password.get(at).copied().unwrap_or(0))
}

fn encrypt(call: &Call<'_>) -> Result<Value> {
    if call.bytes(1).is_empty() {
        return call.text("");
    }
    let vector = random::bytes::<BLOCK_BYTES>();
    let cipher = cbc::Encryptor::<Aes256>::new(&aes_key(call.bytes(0)).into(), &vector.into());
    call.text(
        BASE64
            .encode([&vector[..], &cipher.encrypt_padded_vec_mut::<Pkcs7>(call.bytes(1))].concat()),
    )
}

fn decrypt(call: &Call<'_>) -> Result<Value> {
    let decrypted = || {
        let data = decode_base64(call.bytes(1)).ok()?;
        let (vector, data) = data.split_first_chunk::<BLOCK_BYTES>()?;
        let cipher = cbc::Decryptor::<Aes256>::new(&aes_key(call.bytes(0)).into(), vector.into());
        // sprig trusts the padding's last byte, and checks no other.
        let mut text = cipher.decrypt_padded_vec_mut::<NoPadding>(data).ok()?;
        text.truncate(text.len().checked_sub((*text.last()?).into())?);
        Some(text)
    };
    match decrypted() {
        Some(text) => call.text(text),
        None if call.bytes(1).is_empty() => call.text(""),
        None => fail!("the text did not come from encryptAES with this password"),
    }
}
