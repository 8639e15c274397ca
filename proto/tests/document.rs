//! `Document` against prost's own `Struct` and serde_json.

use bulkhead_proto::{Document, DocumentError, MAX_DEPTH, v1};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use prost::Message;
use prost_types::{ListValue, Struct, value::Kind};
use serde_json::{Value, json};

fn to_prost(value: &Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(value) => Kind::BoolValue(*value),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
        Value::String(text) => Kind::StringValue(text.clone()),
        Value::Array(items) => {
            Kind::ListValue(ListValue { values: items.iter().map(to_prost).collect() })
        }
        Value::Object(_) => Kind::StructValue(to_struct(value)),
    };
    prost_types::Value { kind: Some(kind) }
}

fn to_struct(object: &Value) -> Struct {
    let members = object.as_object().unwrap();
    Struct { fields: members.iter().map(|(key, value)| (key.clone(), to_prost(value))).collect() }
}

fn from_prost(object: &Struct) -> Document {
    Document::from_struct(object.encode_to_vec().into())
}

fn objects() -> impl Strategy<Value = Value> {
    let text = || prop_oneof!["[a-c]{0,2}", "[ -~]{100,200}", "(?s).{0,20}"];
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    let value = scalar.prop_recursive(5, 60, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..6).prop_map(Value::from_iter),
        ]
    });
    value.prop_map(|value| json!({"value": value}))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn prost_reads_what_we_write(object in objects()) {
        let ours = Document::encode(&object).unwrap().to_struct().unwrap();
        prop_assert_eq!(Struct::decode(ours).unwrap(), to_struct(&object));
    }

    #[test]
    fn we_read_what_prost_writes(object in objects()) {
        let read = from_prost(&to_struct(&object)).to_value().unwrap();
        prop_assert_eq!(to_struct(&read), to_struct(&object));
    }

    #[test]
    fn damaged_bytes_give_an_error_or_what_prost_reads(object in objects(), at: prop::sample::Index, byte: u8) {
        let mut bytes = to_struct(&object).encode_to_vec();
        *at.get_mut(&mut bytes) = byte;
        if let Ok(read) = Document::from_struct(bytes.clone().into()).to_json()
            && let Ok(theirs) = Struct::decode(&bytes[..])
        {
            prop_assert_eq!(read, from_prost(&theirs).to_json().unwrap());
        }
    }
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
