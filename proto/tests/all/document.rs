//! `Document` against prost's own `Struct` and serde_json.

use crate::oracle;

use bulkhead_proto::{Document, DocumentError, MAX_DEPTH, v1};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use prost::Message;
use prost::encoding::encode_varint;
use prost_types::{Struct, value::Kind};
use serde_json::{Value, json};

use self::oracle::{check_json, check_reads_as, check_wire, to_prost};

fn to_struct(object: &Value) -> Struct {
    let Some(Kind::StructValue(members)) = to_prost(object).kind else { panic!("not an object") };
    members
}

fn from_prost(object: &Struct) -> Document {
    Document::from_struct(object.encode_to_vec().into())
}

/// Texts that collide, share long prefixes, need two-byte lengths, or need escapes at any offset.
fn texts() -> impl Strategy<Value = String> {
    prop_oneof![
        "[a-c\\x00]{0,2}",
        "(prefix__){1,2}[a-c\\x00é]{0,2}",
        "[ -~]{100,200}",
        "(?s).{0,20}",
        r#"[a-z]{0,40}["\\\x00-\x20\x7fé😀]{1,2}[a-z]{0,40}"#,
    ]
}

fn objects() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (any::<i64>(), 0..64).prop_map(|(number, shift)| Value::from(number >> shift)),
        (-9999..9999, -25..25)
            .prop_map(|(digits, power)| json!(f64::from(digits) * 10_f64.powi(power))),
        any::<f64>().prop_map(Value::from),
        texts().prop_map(Value::from),
    ];
    let value = scalar.prop_recursive(5, 60, 6, |inner| {
        prop_oneof![
            4 => prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
            4 => prop::collection::vec((texts(), inner), 0..6).prop_map(Value::from_iter),
            1 => prop::collection::vec((texts(), any::<u8>()), 20..70).prop_map(Value::from_iter),
        ]
    });
    value.prop_map(|value| json!({"value": value}))
}

/// Runs of JSON's tokens and of near misses, of which a few are JSON.
fn token_soups() -> impl Strategy<Value = String> {
    let number = r"[-+]?[0-9]{0,22}(\.[0-9]{0,22})?([eE][-+]?[0-9]{0,4})?";
    let string = r#""(\\[\\/"bfnrtux]|\\u[dD][89abcfC][0-9a-f]{2}|\\u00[0-9a-gA-F]{2}|\\ud83d\\ude00|[a\té])*""#;
    let token =
        prop_oneof![r"[\[\]{},: \t\r\n\x0c\u{feff}]", "true|false|null|nul|NaN", number, string];
    let scalar = prop_oneof![number, string];
    prop_oneof![prop::collection::vec(token, 0..6).prop_map(|tokens| tokens.concat()), scalar]
}

/// Overwrites, inserts and removes bytes, and cuts the end off.
fn damage(mut bytes: Vec<u8>, edits: Vec<(Index, u8, u8)>) -> Vec<u8> {
    for (at, how, byte) in edits {
        let at = at.index(bytes.len() + 1);
        match how % 8 {
            _ if at == bytes.len() => bytes.push(byte),
            0..4 => bytes[at] = byte,
            4 => bytes[at] ^= 1 << (byte % 8),
            5 => bytes.insert(at, byte),
            6 => _ = bytes.remove(at),
            _ => bytes.truncate(at),
        }
    }
    bytes
}

fn edits() -> impl Strategy<Value = Vec<(Index, u8, u8)>> {
    prop::collection::vec(any::<(Index, u8, u8)>(), 1..4)
}

/// Takes the freedoms that protobuf leaves a writer, as Go does with the order of members.
struct FreeWriter(proptest::test_runner::TestRng);

impl FreeWriter {
    fn chance(&mut self) -> bool {
        self.0.next_u32().is_multiple_of(4)
    }

    fn field(&mut self, number: u8, payload: &[u8]) -> Vec<u8> {
        let mut field = vec![number << 3 | 2];
        encode_varint(payload.len() as u64, &mut field);
        if self.chance() {
            *field.last_mut().unwrap() |= 0x80; // A longer form of the same length.
            field.push(0);
        }
        [&field, payload].concat()
    }

    fn member(&mut self, key: &str, value: &Value) -> Vec<u8> {
        let value = self.value(value);
        let mut parts = [(1, key.as_bytes()), (2, &value)].map(|(number, payload)| {
            if payload.is_empty() && self.chance() {
                Vec::new()
            } else {
                self.field(number, payload)
            }
        });
        if self.chance() {
            parts.reverse();
        }
        self.field(1, &parts.concat())
    }

    fn members(&mut self, object: &Value) -> Vec<u8> {
        let mut members: Vec<_> = object.as_object().unwrap().iter().collect();
        members.sort_by_cached_key(|_| self.0.next_u32());
        let mut replaced = Vec::new();
        let mut kept = Vec::new();
        for (key, value) in members {
            if self.chance() {
                replaced.extend(self.member(key, &json!({"replaced": true})));
            }
            kept.extend(self.member(key, value));
        }
        [replaced, kept].concat()
    }

    fn value(&mut self, value: &Value) -> Vec<u8> {
        let (number, payload) = match value {
            Value::Null if self.chance() => return Vec::new(),
            Value::String(text) => (3, text.clone().into_bytes()),
            Value::Object(_) => (5, self.members(value)),
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.value(item)).collect();
                (6, items.iter().flat_map(|item| self.field(1, item)).collect())
            }
            _ => return to_prost(value).encode_to_vec(),
        };
        self.field(number, &payload)
    }
}

fn freely_written() -> impl Strategy<Value = (Vec<u8>, Value)> {
    objects().prop_perturb(|object, rng| (FreeWriter(rng).members(&object), object))
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn prost_reads_what_we_write(object in objects()) {
        let ours = Document::encode(&object).unwrap().to_struct().unwrap();
        prop_assert_eq!(Struct::decode(ours).unwrap(), to_struct(&object));
        check_json(&format!("{object:#}"));
    }

    #[test]
    fn we_read_whatever_a_writer_may_write((bytes, object) in freely_written()) {
        check_wire(&bytes);
        check_reads_as(&Document::from_struct(bytes.into()), &to_prost(&object));
    }

    #[test]
    fn damaged_bytes_give_an_error_or_what_prost_reads(object in objects(), edits in edits()) {
        check_wire(&damage(to_struct(&object).encode_to_vec(), edits));
    }

    #[test]
    fn damaged_text_is_json_only_if_serde_json_agrees(object in objects(), edits in edits()) {
        check_json(&String::from_utf8_lossy(&damage(object.to_string().into(), edits)));
    }
}

proptest! {
    #![proptest_config(seeded(4096))]

    #[test]
    fn tokens_are_read_as_serde_json_reads_them(text in token_soups()) {
        check_json(&text);
        check_json(&format!("[{text}]"));
        check_json(&format!("{{{text}:0}}"));
    }
}

#[test]
fn lengths_are_right_where_they_take_another_byte() {
    for length in
        [1 << 7, 1 << 14].into_iter().flat_map(|edge| edge - 32..edge + 2).chain([1 << 21])
    {
        let object = json!({"a": [{"b": "x".repeat(length)}, 1], "c": 2});
        let ours = Document::encode(&object).unwrap();
        assert_eq!(Struct::decode(ours.to_struct().unwrap()).unwrap(), to_struct(&object));
        assert_eq!(from_prost(&to_struct(&object)).to_json().unwrap(), object.to_string());
    }
}

#[test]
fn every_cut_and_every_changed_byte_of_a_small_document_is_judged_right() {
    let object = json!({"a": [1.5, "é\n", null], "b": {"": true}});
    let bytes = to_struct(&object).encode_to_vec();
    let text = object.to_string().into_bytes();
    let check_text: fn(&[u8]) = |text| check_json(&String::from_utf8_lossy(text));
    for (whole, check) in [(text, check_text), (bytes, check_wire)] {
        for at in 0..whole.len() {
            check(&whole[..at]);
            (0..=u8::MAX)
                .for_each(|byte| check(&[&whole[..at], &[byte], &whole[at + 1..]].concat()));
        }
    }
}

#[test]
fn half_a_character_is_not_completed_by_the_next_string() {
    let mut bytes = to_struct(&json!({"<": ">"})).encode_to_vec();
    for (mark, half) in [b'<', b'>'].into_iter().zip("é".bytes()) {
        *bytes.iter_mut().find(|byte| **byte == mark).unwrap() = half;
    }
    assert_eq!(Document::from_struct(bytes.into()).to_json(), Err(DocumentError::InvalidUtf8));
}

fn canonical(json: &str) -> Result<String, DocumentError> {
    Document::from_json(json)?.to_json()
}

#[test]
fn keys_are_sorted_and_the_last_duplicate_wins() {
    let document = Document::from_json(r#"{"b": 1, "a": {"z": [], "y": {}}, "b": 2}"#).unwrap();
    assert_eq!(document.to_json().unwrap(), r#"{"a":{"y":{},"z":[]},"b":2}"#);
    assert_eq!(document.get("b").unwrap().unwrap().to_json().unwrap(), "2");
}

#[test]
fn numbers_are_written_as_go_writes_them() {
    let written = canonical("[1.0, -0.0, 1e20, 1e21, 0.000001, 1e-7, 9007199254740993, 1.5]");
    assert_eq!(
        written.unwrap(),
        "[1,-0,100000000000000000000,1e+21,0.000001,1e-7,9007199254740992,1.5]"
    );
}

#[test]
fn nesting_is_limited_both_ways() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(canonical(&nested(MAX_DEPTH)), Ok(nested(MAX_DEPTH)));
    assert_eq!(Document::from_json(&nested(100_000)).unwrap_err(), DocumentError::TooDeep);

    let deepest = Document::from_json(&nested(MAX_DEPTH)).unwrap();
    assert_eq!(
        Document::from_struct(Document::encode_members([("a", &deepest)])).to_json(),
        Err(DocumentError::TooDeep)
    );
}

#[test]
fn what_json_cannot_express_is_refused() {
    let nan = prost_types::Value { kind: Some(Kind::NumberValue(f64::NAN)) };
    let object = Struct { fields: [("n".to_owned(), nan)].into() };
    assert_eq!(from_prost(&object).to_json(), Err(DocumentError::NotFinite));

    let mut bytes = to_struct(&json!({"s": "x"})).encode_to_vec();
    *bytes.last_mut().unwrap() = 0xff;
    assert_eq!(Document::from_struct(bytes.into()).to_json(), Err(DocumentError::InvalidUtf8));
}

#[test]
fn an_error_does_not_quote_the_text() {
    let error = Document::from_json(r#"{"password": hunter2}"#).unwrap_err();
    assert_eq!(error.to_string(), "it is not valid JSON: expected value at line 1 column 14");
}

#[test]
fn an_empty_object_differs_from_none() {
    let resource = v1::Resource { resource: Some(Default::default()), ..Default::default() };
    assert_eq!(resource.encode_to_vec(), [0x0a, 0]);
}

#[test]
fn a_member_with_two_values_is_refused() {
    let member = [0x0a, 8, 0x12, 2, 0x20, 1, 0x12, 2, 0x20, 0];
    assert_eq!(
        Document::from_struct(member.to_vec().into()).to_json(),
        Err(DocumentError::Malformed)
    );
}
