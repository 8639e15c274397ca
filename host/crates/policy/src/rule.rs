//! The fields of the policy file.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;

use bulkhead_fetch::registry::cosign::Keys;
use bulkhead_shares::Share;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::pattern::Pattern;
use crate::place::Place;

/// Beyond this ratio to a weight of 1, the lighter tenant would hardly run.
const MAX_WEIGHT: u32 = 1000;

/// One page of WebAssembly memory. No guest starts with less.
const MIN_MEMORY: u64 = 64 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `rules`")]
pub struct Contents {
    #[serde(default)]
    pub keys: BTreeMap<String, PublicKeys>,
    pub rules: Vec<Rule>,
}

/// A list that is left out allows everything, except the Secrets of other namespaces.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a rule")]
pub struct Rule {
    pub name: String,
    pub tenants: Vec<Pattern>,
    weight: Option<Weight>,
    concurrency: Option<NonZeroU32>,
    queue: Option<u32>,
    fuel_per_second: Option<Amount>,
    #[serde(default)]
    limits: Limits,
    pub guests: Option<Vec<Entry>>,
    pub sources: Option<Vec<Entry>>,
    pub credentials: Option<Vec<Pattern>>,
    pub require: Option<Vec<Objects>>,
    /// Namespaces whose Secrets a step may require, besides what `require` or its default allows.
    #[serde(default)]
    pub secrets_from: Vec<Pattern>,
    pub compose: Option<Vec<Objects>>,
}

/// How much a rule gives each of its tenants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Allowance {
    /// Its part of the cores, and its queue.
    pub share: Share,
    /// The most fuel for one run of a guest, unless the flags allow less.
    pub fuel: Option<u64>,
    /// The same for memory.
    pub memory: Option<u64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `fuel` or `memory`")]
struct Limits {
    fuel: Option<Amount>,
    memory: Option<Memory>,
}

/// Kinds of objects, and where.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a mapping with `kinds`")]
pub struct Objects {
    pub api_groups: Option<Vec<Pattern>>,
    pub kinds: Vec<Pattern>,
    pub namespaces: Option<Vec<Pattern>>,
}

/// An entry of `guests` or `sources`: a pattern alone, or a mapping.
#[derive(Debug, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    pub from: Written,
    pub signed_by: Option<Vec<String>>,
    pub credentials: Option<Vec<Pattern>>,
    /// Those that `signed_by` names, once the whole file is read.
    #[serde(skip)]
    pub keys: Keys,
}

/// A place, with its text.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Written {
    pub text: String,
    pub place: Place,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct PublicKeys(pub Keys);

#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
struct Amount(u64);

#[derive(Debug, Deserialize)]
#[serde(try_from = "Amount")]
struct Memory(u64);

#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
struct Weight(u32);

impl Rule {
    /// One that has only the defaults.
    pub fn open(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn allowance(&self) -> Allowance {
        let amount = |amount: &Option<Amount>| amount.as_ref().map(|amount| amount.0);
        let share = Share {
            weight: self.weight.as_ref().map_or(Share::DEFAULT.weight, |weight| weight.0),
            concurrency: self.concurrency.map_or(Share::DEFAULT.concurrency, NonZeroU32::get),
            queue: self.queue.unwrap_or(Share::DEFAULT.queue),
            fuel_per_second: amount(&self.fuel_per_second),
        };
        let memory = self.limits.memory.as_ref().map(|memory| memory.0);
        Allowance { share, fuel: amount(&self.limits.fuel), memory }
    }
}

/// By hand, since an untagged enum would hide which field is at fault.
impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a pattern, or a mapping with `from`")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Entry, E> {
        let from = text.to_owned().try_into().map_err(E::custom)?;
        Ok(Entry { from, signed_by: None, credentials: None, keys: Keys::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
        Entry::deserialize(MapAccessDeserializer::new(map))
    }
}

impl TryFrom<String> for Written {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(Self { place: Place::parse(&text)?, text })
    }
}

impl TryFrom<String> for PublicKeys {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let keys = Keys::from_pem(text.as_bytes()).map(Self);
        keys.ok_or("this is no PEM public key; paste the text of cosign.pub below a |")
    }
}

impl TryFrom<Value> for Amount {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let amount = match &value {
            Value::String(text) => bulkhead_shares::parse_amount(text),
            number => number.as_u64().filter(|amount| *amount > 0),
        };
        amount.map(Self).ok_or("use an amount above zero, such as 500M, 2G or 64Mi")
    }
}

impl TryFrom<Amount> for Memory {
    type Error = String;

    fn try_from(Amount(bytes): Amount) -> Result<Self, String> {
        let advice = match bytes {
            MIN_MEMORY.. => return Ok(Self(bytes)),
            // It was hardly meant as MiB.
            _ if bytes.is_multiple_of(1000) || bytes > 8192 => "use an amount such as 128Mi".into(),
            _ => format!("did you mean {bytes}Mi?"),
        };
        Err(format!("this is {bytes} bytes, in which no guest can start; {advice}"))
    }
}

impl TryFrom<Value> for Weight {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let weight = value.as_u64().and_then(|weight| u32::try_from(weight).ok());
        let weight = weight.filter(|weight| (1..=MAX_WEIGHT).contains(weight));
        weight.map(Self).ok_or_else(|| format!("use a whole number from 1 to {MAX_WEIGHT}"))
    }
}
