//! What `Document` must make of any bytes and any text, going by prost and serde_json. The property
//! tests and the fuzz target share it. Each check panics on a difference.

use std::collections::BTreeSet;

use bulkhead_proto::{Document, DocumentError, Effort, Finder, MAX_DEPTH};
use prost::Message;
use prost_types::{ListValue, Struct, value::Kind};
use serde::Deserialize;
use serde_json::Value;

/// serde_json reads an object with such a key as something else, so it is no judge of those.
const SERDE_PRIVATE_KEY: &str = "$serde_json::private";

/// Checks the reading of bytes that may be a `Struct`.
pub fn check_wire(bytes: &[u8]) {
    let document = Document::from_struct(bytes.to_vec().into());
    let ours = document.to_json();
    let theirs = Struct::decode(bytes);
    let repeats = Repeats::in_struct(bytes);
    match (&ours, &theirs) {
        (Ok(_), Ok(theirs)) => check_reads_as(&document, &object(theirs.clone())),
        // What a later member replaces is never read, and prost nests less deep.
        (Ok(_), Err(error)) => assert!(
            repeats != Repeats::None || error.to_string().contains("recursion limit"),
            "accepted what prost refuses: {error}"
        ),
        (Err(DocumentError::NotFinite), Ok(theirs)) if repeats != Repeats::Field => {
            assert_eq!(canonical(&object(theirs.clone())), None);
        }
        // prost passes over unknown fields, which `Document` refuses.
        (Err(error), Ok(_)) => {
            assert!(
                matches!(error, DocumentError::Malformed | DocumentError::NotFinite),
                "{error}"
            );
        }
        (Err(_), Err(_)) => {}
    }
    match ours {
        Ok(json) => assert_eq!(Document::from_json(&json).unwrap().to_json(), Ok(json)),
        Err(_) => visit(&document, MAX_DEPTH),
    }
    // Whatever prost can write must be read.
    if let Ok(theirs) = theirs {
        check_reads_as(&Document::from_struct(theirs.encode_to_vec().into()), &object(theirs));
    }
}

/// Checks the encoding of text that may be JSON.
pub fn check_json(text: &str) {
    let ours = Document::from_json(text);
    if ours.as_ref().is_err_and(|error| *error == DocumentError::TooDeep) {
        return assert!(text.matches(['[', '{']).count() > MAX_DEPTH);
    }
    if ours.as_ref().is_ok_and(|ours| ours.to_json().unwrap().contains(SERDE_PRIVATE_KEY)) {
        return;
    }
    let (ours, theirs) = match (ours, parse(text)) {
        (Ok(ours), Ok(theirs)) => (ours, to_prost(&theirs)),
        (Err(DocumentError::InvalidJson(_)), Err(_)) => return,
        (ours, theirs) => panic!("{ours:?}, but serde_json gives {theirs:?}"),
    };
    check_reads_as(&ours, &theirs);
    match Struct::decode(Document::encode_members([("value", &ours)])) {
        Ok(decoded) => assert_eq!(canonical(&decoded.fields["value"]), canonical(&theirs)),
        Err(error) => assert!(error.to_string().contains("recursion limit"), "{error}"),
    }
}

/// Every way of reading the document, whole or by parts, gives this value.
pub fn check_reads_as(document: &Document, expected: &prost_types::Value) {
    let json = canonical(expected);
    assert_eq!(document.to_json(), json.clone().ok_or(DocumentError::NotFinite));
    if json.as_ref().is_some_and(|json| !json.contains(SERDE_PRIVATE_KEY)) {
        assert_eq!(canonical(&to_prost(&document.to_value().unwrap())), json);
    }

    let kind = expected.kind.as_ref().unwrap_or(&Kind::NullValue(0));
    let members = document.members().unwrap();
    let items = document.items().unwrap();
    assert_eq!(document.is_null(), matches!(kind, Kind::NullValue(_)));
    assert_eq!(document.as_str().unwrap().is_some(), matches!(kind, Kind::StringValue(_)));
    assert_eq!(document.to_struct().is_ok(), matches!(kind, Kind::StructValue(_)));
    assert_eq!(members.is_some(), matches!(kind, Kind::StructValue(_)));
    assert_eq!(items.is_some(), matches!(kind, Kind::ListValue(_)));
    let text = |part: Option<Document>| part.and_then(|part| part.to_json().ok());
    match kind {
        Kind::StringValue(text) => assert_eq!(document.as_str(), Ok(Some(&text[..]))),
        Kind::StructValue(Struct { fields }) => {
            let members = members.unwrap();
            assert!(members.keys().eq(fields.keys()));
            assert!(
                document.keys(&mut Effort::default()).unwrap().unwrap().iter().eq(fields.keys())
            );
            for (key, value) in fields {
                check_reads_as(&members[&key[..]], value);
                assert_eq!(text(document.get(key).unwrap()), canonical(value));
                let longer = format!("{key}x");
                assert_eq!(document.get(&longer).unwrap().is_some(), fields.contains_key(&longer));
            }
            let joined = Document::encode_members(members.iter().map(|(key, part)| (*key, part)));
            assert_eq!(Document::from_struct(joined).to_json().ok(), json);
            assert_eq!(Document::from_struct(document.to_struct().unwrap()).to_json().ok(), json);
        }
        Kind::ListValue(ListValue { values }) => {
            let items = items.unwrap();
            let item = |at| child(document, "", at).unwrap();
            assert_eq!(items.len(), values.len());
            for (at, value) in values.iter().enumerate() {
                check_reads_as(&items[at], value);
                assert_eq!(text(item(at)), canonical(value));
            }
            assert!(item(values.len()).is_none());
        }
        _ => {}
    }
}

fn child(parent: &Document, key: &str, position: usize) -> Result<Option<Document>, DocumentError> {
    Finder::default().child(parent, key, Some(position), &mut Effort::default())
}

/// Reads whatever parts of a faulty document can be reached, which must not panic.
fn visit(document: &Document, depth: usize) {
    _ = (document.as_str(), document.to_struct(), child(document, "a", 1));
    let members = document.members().ok().flatten().unwrap_or_default().into_values();
    for part in members.chain(document.items().ok().flatten().unwrap_or_default()) {
        if depth > 0 {
            visit(&part, depth - 1);
        }
    }
}

fn parse(text: &str) -> serde_json::Result<Value> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    Value::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value))
}

pub fn to_prost(value: &Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(value) => Kind::BoolValue(*value),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
        Value::String(text) => Kind::StringValue(text.clone()),
        Value::Array(items) => {
            Kind::ListValue(ListValue { values: items.iter().map(to_prost).collect() })
        }
        Value::Object(members) => Kind::StructValue(Struct {
            fields: members.iter().map(|(key, value)| (key.clone(), to_prost(value))).collect(),
        }),
    };
    kind.into()
}

pub fn object(members: Struct) -> prost_types::Value {
    Kind::StructValue(members).into()
}

/// Sorted keys, serde_json's strings and JavaScript's numbers; `None` if a number has no JSON form.
fn canonical(value: &prost_types::Value) -> Option<String> {
    let quoted = |text: &str| Value::from(text).to_string();
    Some(match &value.kind {
        None | Some(Kind::NullValue(_)) => "null".into(),
        Some(Kind::BoolValue(value)) => value.to_string(),
        Some(Kind::NumberValue(number)) if !number.is_finite() => return None,
        Some(Kind::NumberValue(number)) if *number == 0.0 => number.to_string(),
        Some(Kind::NumberValue(number)) => ryu_js::Buffer::new().format(*number).into(),
        Some(Kind::StringValue(text)) => quoted(text),
        Some(Kind::ListValue(list)) => {
            format!(
                "[{}]",
                list.values.iter().map(canonical).collect::<Option<Vec<_>>>()?.join(",")
            )
        }
        Some(Kind::StructValue(Struct { fields })) => {
            let members =
                fields.iter().map(|(key, value)| Some(quoted(key) + ":" + &canonical(value)?));
            format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(","))
        }
    })
}

/// What an encoding says twice, which no writer of a map does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Repeats {
    None,
    /// Two members have one key.
    Key,
    /// A member has two keys or two values. prost merges two values, and `Document` refuses them.
    Field,
}

/// Each occurrence of the fields that hold text or messages, in any of the three messages.
#[derive(Message)]
struct Occurrences {
    #[prost(bytes = "vec", repeated, tag = 1)]
    items_or_keys: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = 2)]
    values: Vec<Vec<u8>>,
}

/// The same for a `Value`.
#[derive(Message)]
struct Containers {
    #[prost(bytes = "vec", repeated, tag = 5)]
    structs: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = 6)]
    lists: Vec<Vec<u8>>,
}

impl Repeats {
    fn in_struct(bytes: &[u8]) -> Self {
        let mut seen = BTreeSet::new();
        let in_member = |member: Vec<u8>| {
            let Occurrences { items_or_keys: mut keys, values } = leniently(&member);
            let own = match (keys.len(), values.len()) {
                (2.., _) | (_, 2..) => Self::Field,
                _ if !seen.insert(keys.pop().unwrap_or_default()) => Self::Key,
                _ => Self::None,
            };
            values.iter().map(|value| Self::in_value(value)).fold(own, Self::max)
        };
        leniently::<Occurrences>(bytes)
            .items_or_keys
            .into_iter()
            .map(in_member)
            .fold(Self::None, Self::max)
    }

    fn in_value(bytes: &[u8]) -> Self {
        let Containers { structs, lists } = leniently(bytes);
        let items = lists.iter().flat_map(|list| leniently::<Occurrences>(list).items_or_keys);
        let in_structs = structs.iter().map(|members| Self::in_struct(members));
        in_structs.chain(items.map(|item| Self::in_value(&item))).fold(Self::None, Self::max)
    }
}

fn leniently<M: Message + Default>(bytes: &[u8]) -> M {
    M::decode(bytes).unwrap_or_default()
}
