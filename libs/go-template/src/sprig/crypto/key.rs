//! Private keys, in the PEM forms that sprig writes.

use crate::{Result, fail};
use base64::Engine;
use ed25519_dalek::pkcs8::KeypairBytes;
use p256::ecdsa::signature::Signer;
use p256::pkcs8::{AssociatedOid, DecodePrivateKey, EncodePrivateKey, EncodePublicKey};
use rand_core::OsRng;
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::{Pkcs1v15Sign, RsaPrivateKey};
use sha2::{Digest, Sha256};
use x509_cert::der::asn1::Uint;
use x509_cert::der::oid::db::{rfc5912, rfc8410};
use x509_cert::der::{Any, Decode, Encode};
use x509_cert::spki::{AlgorithmIdentifierOwned, SubjectPublicKeyInfoOwned};

use super::prime;
use crate::sprig::encoding::{BASE64, decode_base64};
use crate::sprig::random;

/// A key that can sign certificates.
pub enum Key {
    Rsa(Box<RsaPrivateKey>),
    Ecdsa(p256::SecretKey),
    Ed25519(Box<ed25519_dalek::SigningKey>),
}

pub fn generate(kind: &str) -> Result<String> {
    match kind {
        "" | "rsa" => Key::rsa(4096)?.to_pem(),
        "ecdsa" => Key::Ecdsa(p256::SecretKey::random(&mut OsRng)).to_pem(),
        "ed25519" => Key::Ed25519(Box::new(random::bytes().into())).to_pem(),
        "dsa" => {
            let components = dsa::Components::generate(&mut OsRng, dsa::KeySize::DSA_2048_256);
            let key = dsa::SigningKey::generate(&mut OsRng, components.clone());
            let numbers = [
                &0_u8.into(),
                components.p(),
                components.q(),
                components.g(),
                key.verifying_key().y(),
                key.x(),
            ];
            let numbers = numbers.iter().map(|number| Ok(Uint::new(&number.to_bytes_be())?));
            Ok(to_pem("DSA PRIVATE KEY", &numbers.collect::<Result<Vec<_>>>()?.to_der()?))
        }
        _ => Ok(format!("Unknown type {kind}")),
    }
}

pub fn to_pem(label: &str, der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|line| BASE64.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

/// The label and the content of the first block. Like Go, it takes lines of any length.
pub fn from_pem(text: &str) -> Result<(&str, Vec<u8>)> {
    let block = || {
        let (label, rest) = text.split_once("-----BEGIN ")?.1.split_once("-----")?;
        let body = rest.split_once("-----END ")?.0.replace([' ', '\t'], "");
        Some((label, decode_base64(body.as_bytes()).ok()?))
    };
    block().map_or_else(|| fail!("the text has no PEM block"), Ok)
}

impl Key {
    pub fn rsa(bits: usize) -> Result<Self> {
        let [p, q] = [(); 2].map(|()| prime::random(bits / 2));
        Ok(Self::Rsa(Box::new(RsaPrivateKey::from_p_q(p, q, prime::EXPONENT.into())?)))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let (_, der) = from_pem(text)?;
        let rsa =
            RsaPrivateKey::from_pkcs1_der(&der).or_else(|_| RsaPrivateKey::from_pkcs8_der(&der));
        let ecdsa =
            p256::SecretKey::from_sec1_der(&der).or_else(|_| p256::SecretKey::from_pkcs8_der(&der));
        match (rsa, ecdsa, DecodePrivateKey::from_pkcs8_der(&der)) {
            (Ok(key), ..) => Ok(Self::Rsa(Box::new(key))),
            (_, Ok(key), _) => Ok(Self::Ecdsa(key)),
            (.., Ok(key)) => Ok(Self::Ed25519(Box::new(key))),
            _ => fail!("expected an RSA, P-256 or Ed25519 private key"),
        }
    }

    pub fn to_pem(&self) -> Result<String> {
        Ok(match self {
            Self::Rsa(key) => to_pem("RSA PRIVATE KEY", key.to_pkcs1_der()?.as_bytes()),
            Self::Ecdsa(key) => {
                // The library leaves out the curve's name, without which others cannot read it.
                let unnamed = key.to_sec1_der()?;
                let mut named = sec1::EcPrivateKey::from_der(&unnamed)?;
                named.parameters = Some(p256::NistP256::OID.into());
                to_pem("EC PRIVATE KEY", &named.to_der()?)
            }
            Self::Ed25519(key) => {
                let secret = KeypairBytes { secret_key: key.to_bytes(), public_key: None };
                to_pem("PRIVATE KEY", secret.to_pkcs8_der()?.as_bytes())
            }
        })
    }

    pub fn public(&self) -> Result<SubjectPublicKeyInfoOwned> {
        let der = match self {
            Self::Rsa(key) => key.to_public_key().to_public_key_der(),
            Self::Ecdsa(key) => key.public_key().to_public_key_der(),
            Self::Ed25519(key) => key.verifying_key().to_public_key_der(),
        };
        Ok(der?.decode_msg()?)
    }

    pub fn algorithm(&self) -> AlgorithmIdentifierOwned {
        let (oid, parameters) = match self {
            Self::Rsa(_) => (rfc5912::SHA_256_WITH_RSA_ENCRYPTION, Some(Any::null())),
            Self::Ecdsa(_) => (rfc5912::ECDSA_WITH_SHA_256, None),
            Self::Ed25519(_) => (rfc8410::ID_ED_25519, None),
        };
        AlgorithmIdentifierOwned { oid, parameters }
    }

    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Rsa(key) => key.sign_with_rng(
                &mut OsRng,
                Pkcs1v15Sign::new::<Sha256>(),
                &Sha256::digest(message),
            )?,
            Self::Ecdsa(key) => {
                let signature: p256::ecdsa::DerSignature =
                    p256::ecdsa::SigningKey::from(key).sign(message);
                signature.as_bytes().into()
            }
            Self::Ed25519(key) => key.sign(message).to_bytes().into(),
        })
    }
}
