//! Learns what a review needs of a `spec` without building its tree, which can take a hundred times
//! the memory of its text.

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// What the allocator may add to a block.
const BLOCK_BYTES: usize = 32;
/// A node of a `BTreeMap` has 11 places. Once a map has several, each has at least 5 members.
const NODE_BYTES: usize = 768;
const NODE_PLACES: usize = 11;
const NODE_MEMBERS: usize = 5;

/// Under such a key, `Value` parses a string as more JSON, which would go unweighed.
const SERDE_PRIVATE: &str = "$serde_json::private";

/// What one pass over a value finds.
#[derive(Default)]
pub struct Survey {
    /// The most that it takes as a `Value`, besides its own place.
    pub bytes: usize,
    /// The same for equal values, whatever the order of their members.
    pub digest: u64,
    /// Whether some `functionRef.name` in it is Bulkhead's.
    pub calls_us: bool,
}

/// Makes [`Survey`]s, whose digests can be compared.
#[derive(Clone, Copy)]
pub struct Surveyor<'a> {
    keys: &'a RandomState,
    is_ours: &'a dyn Fn(&str) -> bool,
    under: Under,
}

#[derive(Clone, Copy, PartialEq)]
enum Under {
    Other,
    FunctionRef,
    FunctionName,
}

/// A key that is copied only if it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Surveyor<'a> {
    pub fn new(keys: &'a RandomState, is_ours: &'a dyn Fn(&str) -> bool) -> Self {
        Self { keys, is_ours, under: Under::Other }
    }

    /// Fails on a value that is nested too deep for a `Value`.
    pub fn survey(self, json: &str) -> serde_json::Result<Survey> {
        self.deserialize(&mut serde_json::Deserializer::from_str(json))
    }

    fn scalar<E>(self, tagged: impl Hash) -> Result<Survey, E> {
        Ok(Survey { digest: self.keys.hash_one(tagged), ..Survey::default() })
    }
}

impl Survey {
    fn add(&mut self, part: &Self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(part.bytes).saturating_add(bytes);
        self.calls_us |= part.calls_us;
    }
}

impl<'de> DeserializeSeed<'de> for Surveyor<'_> {
    type Value = Survey;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Survey, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Surveyor<'_> {
    type Value = Survey;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Survey, E> {
        self.scalar('n')
    }

    fn visit_bool<E>(self, value: bool) -> Result<Survey, E> {
        self.scalar(('b', value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Survey, E> {
        self.scalar(('i', value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Survey, E> {
        self.scalar(('u', value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Survey, E> {
        self.scalar(('f', value.to_bits()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Survey, E> {
        Ok(Survey {
            bytes: text.len() + BLOCK_BYTES,
            digest: self.keys.hash_one(('s', text)),
            calls_us: self.under == Under::FunctionName && (self.is_ours)(text),
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Survey, A::Error> {
        // A `Vec` starts with four places, and doubles.
        let bytes = 2 * size_of::<Value>() + BLOCK_BYTES;
        let mut all = Survey { bytes, digest: self.keys.hash_one('['), calls_us: false };
        while let Some(item) = items.next_element_seed(Self { under: Under::Other, ..self })? {
            all.add(&item, 2 * size_of::<Value>());
            all.digest = self.keys.hash_one((all.digest, item.digest));
        }
        Ok(all)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Survey, A::Error> {
        let mut all = Survey::default();
        let mut count = 0;
        while let Some(Key(key)) = members.next_key()? {
            let under = match &key[..] {
                "functionRef" => Under::FunctionRef,
                "name" if self.under == Under::FunctionRef => Under::FunctionName,
                _ => Under::Other,
            };
            let member = members.next_value_seed(Self { under, ..self })?;
            let is_opaque = key.starts_with(SERDE_PRIVATE);
            all.add(&member, if is_opaque { usize::MAX } else { key.len() + BLOCK_BYTES });
            all.digest = all.digest.wrapping_add(self.keys.hash_one((key, member.digest)));
            count += 1;
        }
        let nodes = if count <= NODE_PLACES { count.min(1) } else { count / NODE_MEMBERS + 1 };
        all.bytes = all.bytes.saturating_add(nodes * NODE_BYTES);
        all.digest = self.keys.hash_one(('{', all.digest));
        Ok(all)
    }
}

#[test]
fn digests_ignore_only_the_order_of_members() {
    let keys = RandomState::new();
    let digest = |json| Surveyor::new(&keys, &|_| false).survey(json).unwrap().digest;
    let first = digest(r#"{"a": [1, 2], "b": "c"}"#);
    assert_eq!(first, digest(r#"{"\u0062":"c","a":[1,2]}"#));
    for other in [r#"{"a": [2, 1], "b": "c"}"#, r#"{"b": [1, 2], "a": "c"}"#, r#"{"a": [1, 2]}"#] {
        assert_ne!(first, digest(other));
    }
}

#[test]
fn json_in_a_string_does_not_pass_for_text() {
    let json = r#"{"\u0024serde_json::private::RawValue": "[]"}"#;
    let survey = Surveyor::new(&RandomState::new(), &|_| false).survey(json);
    assert_eq!(survey.unwrap().bytes, usize::MAX);
}
