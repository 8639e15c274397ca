//! JSON values in the wire form of `google.protobuf.Struct` and `Value`.

mod finder;
mod from_json;
mod to_json;
mod wire;

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub use self::finder::{Effort, Finder};
use self::wire::{Fields, Node};

/// How deep objects and lists may nest. The deepest real CRDs reach about a quarter of this; the
/// limit keeps every recursive reader, here and in guests, within its stack.
pub const MAX_DEPTH: usize = 256;

/// Why a document cannot be read or made. It never quotes the document, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DocumentError {
    /// The bytes are not protobuf.
    #[error("it is not a well-formed google.protobuf.Struct")]
    Malformed,
    /// A key or a string is not UTF-8.
    #[error("it holds text that is not valid UTF-8")]
    InvalidUtf8,
    /// A number has no JSON form.
    #[error("it holds NaN or an infinity, which JSON cannot express")]
    NotFinite,
    /// It is past [`MAX_DEPTH`].
    #[error("it nests deeper than {MAX_DEPTH} levels")]
    TooDeep,
    /// The text is not JSON.
    #[error("it is not valid JSON: {0}")]
    InvalidJson(String),
    /// Only an object will do.
    #[error("it is not a JSON object")]
    NotAnObject,
}

type Result<T> = std::result::Result<T, DocumentError>;

/// A JSON value that stays encoded. Clones and parts share its bytes, and a fault in them shows only
/// when that part is read.
#[derive(Clone)]
pub struct Document {
    bytes: Bytes,
    message: Message,
}

#[derive(Clone, Copy)]
enum Message {
    Struct,
    Value,
}

impl Document {
    /// Wraps an encoded `Struct`, such as a field of a request.
    pub fn from_struct(bytes: Bytes) -> Self {
        Self { bytes, message: Message::Struct }
    }

    /// Encodes JSON text.
    pub fn from_json(json: &str) -> Result<Self> {
        Ok(Self { bytes: from_json::encode_value(json)?.into(), message: Message::Value })
    }

    /// Encodes anything that has a JSON form.
    pub fn encode(value: &impl Serialize) -> Result<Self> {
        Self::from_json(&serde_json::to_string(value).map_err(invalid_json)?)
    }

    /// The encoded `Struct` that has these members.
    pub fn encode_members<'a>(members: impl IntoIterator<Item = (&'a str, &'a Self)>) -> Bytes {
        let mut writer = wire::Writer::default();
        for (key, value) in members {
            let member = writer.open_member(key);
            match value.message {
                Message::Struct => writer.field(wire::STRUCT_VALUE, &value.bytes),
                Message::Value => writer.raw(&value.bytes),
            }
            writer.close_member(member);
        }
        writer.finish().into()
    }

    /// The encoded `Struct`, for a field of a message.
    pub fn to_struct(&self) -> Result<Bytes> {
        match self.node()? {
            Node::Object(members) => Ok(self.bytes.slice_ref(members)),
            _ => Err(DocumentError::NotAnObject),
        }
    }

    /// JSON text with no white space and with sorted keys: equal values give equal text.
    pub fn to_json(&self) -> Result<String> {
        to_json::write(self.node()?, self.bytes.len())
    }

    /// Decodes the whole value. Whole numbers decode as integers.
    pub fn to_value(&self) -> Result<serde_json::Value> {
        let json = self.to_json()?;
        let mut deserializer = serde_json::Deserializer::from_str(&json);
        deserializer.disable_recursion_limit();
        serde_json::Value::deserialize(&mut deserializer).map_err(invalid_json)
    }

    /// The text, if the value is a string.
    pub fn as_str(&self) -> Result<Option<&str>> {
        match self.node()? {
            Node::String(text) => utf8(text).map(Some),
            _ => Ok(None),
        }
    }

    /// Whether the value is null.
    pub fn is_null(&self) -> bool {
        matches!(self.node(), Ok(Node::Null))
    }

    /// The size of the wire form, which bounds the work of reading all of it.
    pub fn encoded_len(&self) -> usize {
        self.bytes.len()
    }

    /// An object's members; `None` for any other value.
    pub fn members(&self) -> Result<Option<BTreeMap<&str, Self>>> {
        let Node::Object(members) = self.node()? else { return Ok(None) };
        let mut found = BTreeMap::new();
        let mut fields = Fields::new(members);
        while let Some(member) = fields.next_item()? {
            let (key, value) = wire::member(member)?;
            found.insert(utf8(key)?, self.part(value));
        }
        Ok(Some(found))
    }

    /// An object's keys, sorted; `None` for any other value.
    pub fn keys(&self, effort: &mut Effort) -> Result<Option<Vec<&str>>> {
        let Node::Object(members) = self.node()? else { return Ok(None) };
        let mut keys = Vec::new();
        let mut fields = Fields::new(members);
        while let Some(member) = fields.next_item()? {
            keys.push(utf8(wire::member(member)?.0)?);
        }
        effort.passed += keys.len();
        keys.sort_unstable();
        keys.dedup();
        Ok(Some(keys))
    }

    /// A list's items; `None` for any other value.
    pub fn items(&self) -> Result<Option<Vec<Self>>> {
        let Node::List(items) = self.node()? else { return Ok(None) };
        let mut found = Vec::new();
        let mut fields = Fields::new(items);
        while let Some(item) = fields.next_item()? {
            found.push(self.part(item));
        }
        Ok(Some(found))
    }

    /// An object's member.
    pub fn get(&self, key: &str) -> Result<Option<Self>> {
        self.search(key, None, &mut 0)
    }

    /// What a path of keys leads to. A malformed document has nothing there.
    pub fn at_keys(&self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self.clone(), |parent, key| parent.get(key).ok()?)
    }

    /// The string that a path of keys leads to, if it is one.
    pub fn text_at(&self, keys: &[&str]) -> Option<String> {
        Some(self.at_keys(keys)?.as_str().ok()??.to_owned())
    }

    /// An object's member by `key`, or a list's item by `index`. Adds to `passed` how many members
    /// or items the search went over.
    fn search(&self, key: &str, index: Option<usize>, passed: &mut usize) -> Result<Option<Self>> {
        let mut found = None;
        match (self.node()?, index) {
            (Node::Object(members), _) => {
                let mut fields = Fields::new(members);
                // To the end, since the last of two equal keys wins.
                while let Some(member) = fields.next_item()? {
                    *passed += 1;
                    let (name, value) = wire::member(member)?;
                    if name == key.as_bytes() {
                        found = Some(value);
                    }
                }
            }
            (Node::List(items), Some(index)) => {
                let mut fields = Fields::new(items);
                for _ in 0..=index {
                    *passed += 1;
                    found = fields.next_item()?;
                    if found.is_none() {
                        break;
                    }
                }
            }
            _ => {}
        }
        Ok(found.map(|value| self.part(value)))
    }

    fn node(&self) -> Result<Node<'_>> {
        match self.message {
            Message::Struct => Ok(Node::Object(&self.bytes)),
            Message::Value => wire::node(&self.bytes),
        }
    }

    fn part(&self, value: &[u8]) -> Self {
        Self { bytes: self.bytes.slice_ref(value), message: Message::Value }
    }
}

/// Shows the size alone, since a document may hold secrets.
impl std::fmt::Debug for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Document({} bytes)", self.bytes.len())
    }
}

fn utf8(text: &[u8]) -> Result<&str> {
    str::from_utf8(text).map_err(|_| DocumentError::InvalidUtf8)
}

fn invalid_json(error: serde_json::Error) -> DocumentError {
    DocumentError::InvalidJson(error.to_string())
}
