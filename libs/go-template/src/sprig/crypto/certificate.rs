//! X.509 certificates.

use std::net::IpAddr;
use std::time::Duration;

use crate::{Call, Class, Form, Function, Result, Value, fail, function};
use sha2::{Digest, Sha256};
use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::der::asn1::{BitString, GeneralizedTime, Ia5String, OctetString, UtcTime};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Any, Decode, Encode, Tag};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages,
    SubjectAltName, SubjectKeyIdentifier,
};
use x509_cert::name::{Name, RdnSequence};
use x509_cert::serial_number::SerialNumber;
use x509_cert::time::{Time, Validity};
use x509_cert::{Certificate, TbsCertificate, Version};

use super::key::{Key, from_pem, to_pem};
use crate::sprig::{dates, decode_base64, random};

const RSA_BITS: usize = 2048;

static PAIR: Class =
    Class::plain("sprig.certificate", Form::Struct(&[("Cert", "Cert"), ("Key", "Key")]));

pub const CERTIFICATES: &[Function] = &[
    function("genCA", "si", |c| issue(c, Role::Authority, None)),
    function("genCAWithKey", "sis", |c| issue(c, Role::Authority, Some(2))),
    function("genSelfSignedCert", "slli", |c| issue(c, Role::SelfSigned, None)),
    function("genSelfSignedCertWithKey", "sllis", |c| issue(c, Role::SelfSigned, Some(4))),
    function("genSignedCert", "sllia", |c| issue(c, Role::Signed, None)),
    function("genSignedCertWithKey", "sllias", |c| issue(c, Role::Signed, Some(5))),
    function("buildCustomCert", "ss", |c| {
        let (Ok(certificate), Ok(key)) = (decode_base64(c.bytes(0)), decode_base64(c.bytes(1)))
        else {
            fail!("expected a certificate and a key in base64");
        };
        let pair = PAIR.record([c.text(certificate)?, c.text(key)?]);
        read_pair(&pair).map(|_| pair)
    }),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Authority,
    SelfSigned,
    Signed,
}

fn read_pair(pair: &Value) -> Result<(TbsCertificate, Key)> {
    let Some([certificate, key]) = PAIR.values(pair) else {
        fail!("expected a certificate from genCA or buildCustomCert, got {}", pair.type_name());
    };
    let certificate =
        Certificate::from_der(&from_pem(certificate.as_str().unwrap_or_default())?.1)?;
    Ok((certificate.tbs_certificate, Key::parse(key.as_str().unwrap_or_default())?))
}

fn issue(call: &Call<'_>, role: Role, key_argument: Option<usize>) -> Result<Value> {
    let is_authority = role == Role::Authority;
    let names = if is_authority { Vec::new() } else { alternative_names(call)? };
    let parent = (role == Role::Signed).then(|| read_pair(&call.args[4])).transpose()?;
    let key = key_argument.map_or_else(|| Key::rsa(RSA_BITS), |at| Key::parse(&call.str(at)))?;
    let subject = common_name(call.bytes(0))?;
    let public = key.public()?;

    let mut usage = KeyUsages::KeyEncipherment | KeyUsages::DigitalSignature;
    if is_authority {
        usage |= KeyUsages::KeyCertSign;
    }
    let mut extensions = vec![
        extension(&KeyUsage(usage), true)?,
        extension(
            &ExtendedKeyUsage(vec![rfc5280::ID_KP_SERVER_AUTH, rfc5280::ID_KP_CLIENT_AUTH]),
            false,
        )?,
        extension(&BasicConstraints { ca: is_authority, path_len_constraint: None }, true)?,
    ];
    if is_authority {
        let digest = Sha256::digest(public.subject_public_key.raw_bytes());
        extensions.push(extension(&SubjectKeyIdentifier(OctetString::new(&digest[..20])?), false)?);
    }
    let (issuer, signer) = match &parent {
        Some((parent, signer)) if parent.subject_public_key_info == signer.public()? => {
            if let Some((_, SubjectKeyIdentifier(id))) = parent.get()? {
                let authority =
                    AuthorityKeyIdentifier { key_identifier: Some(id), ..Default::default() };
                extensions.push(extension(&authority, false)?);
            }
            (parent.subject.clone(), signer)
        }
        Some(_) => fail!("the authority's key does not belong to its certificate"),
        None => (subject.clone(), &key),
    };
    if !names.is_empty() {
        extensions.push(extension(&SubjectAltName(names), subject.is_empty())?);
    }

    let tbs_certificate = TbsCertificate {
        version: Version::V3,
        serial_number: SerialNumber::new(&random::bytes::<16>())?,
        signature: signer.algorithm(),
        issuer,
        validity: Validity {
            not_before: in_days(0)?,
            not_after: in_days(call.int(if is_authority { 1 } else { 3 }))?,
        },
        subject,
        subject_public_key_info: public,
        issuer_unique_id: None,
        subject_unique_id: None,
        extensions: Some(extensions),
    };
    let signature = BitString::from_bytes(&signer.sign(&tbs_certificate.to_der()?)?)?;
    let der = Certificate { tbs_certificate, signature_algorithm: signer.algorithm(), signature }
        .to_der()?;
    Ok(PAIR.record([call.text(to_pem("CERTIFICATE", &der))?, call.text(key.to_pem()?)?]))
}

fn extension<T: AssociatedOid + Encode>(content: &T, critical: bool) -> Result<Extension> {
    Ok(Extension { extn_id: T::OID, critical, extn_value: OctetString::new(content.to_der()?)? })
}

fn common_name(name: &[u8]) -> Result<Name> {
    if name.is_empty() {
        return Ok(Name::default());
    }
    let part = AttributeTypeAndValue { oid: rfc4519::CN, value: Any::new(Tag::Utf8String, name)? };
    Ok(RdnSequence(vec![vec![part].try_into()?]))
}

fn alternative_names(call: &Call<'_>) -> Result<Vec<GeneralName>> {
    let texts = |index| {
        let Value::List(list) = &call.args[index] else { return Ok(Vec::new()) };
        let texts: Option<Vec<_>> =
            list.items().iter().map(|item| item.as_str().map(str::to_owned)).collect();
        texts.map_or_else(|| fail!("addresses and DNS names must be strings"), Ok)
    };
    let hosts = texts(2)?.into_iter().map(|host| Ok(GeneralName::DnsName(Ia5String::new(&host)?)));
    let addresses = texts(1)?.into_iter().map(|address| match address.parse::<IpAddr>() {
        Ok(address) => Ok(address.to_canonical().into()),
        Err(_) => fail!("the first list must hold IP addresses"),
    });
    hosts.chain(addresses).collect()
}

fn in_days(days: i64) -> Result<Time> {
    let seconds = dates::now().seconds.saturating_add(days.saturating_mul(86_400));
    let instant = Duration::from_secs(seconds.try_into()?);
    // X.509 has one spelling up to 2049, and another after.
    let short = UtcTime::from_unix_duration(instant).map(Time::from);
    Ok(short.or_else(|_| GeneralizedTime::from_unix_duration(instant).map(Time::from))?)
}
