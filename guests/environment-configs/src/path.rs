//! Reads and writes at a field path. A wildcard is only the field `*` here.

use bulkhead_field_path::{MAX_SET_INDEX, Segment};
use bulkhead_sdk::{Document, Error, Result, Value, bail, pointer};

/// The host takes no JSON that is nested deeper.
const MAX_DEPTH: usize = 256;

pub struct Path<'a> {
    text: &'a str,
    segments: Vec<Segment<'a>>,
}

impl<'a> Path<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let segments = bulkhead_field_path::parse(text)
            .map_err(|error| Error::new(format!("{text:?} is not a field path: {error}")))?;
        Ok(Self { text, segments })
    }

    /// The value at the path; `None` if it is missing or null, and an error if the path takes a
    /// value on its way for a list or an object that it is not.
    pub fn read(&self, object: &Document) -> Result<Option<Value>> {
        // The host can find the value, but its pointers do not tell an index from a key.
        let keys = self.segments.iter().map_while(|segment| key(*segment).ok());
        let keys: Vec<&str> = keys.take_while(|key| pointer::index(key).is_none()).collect();
        let mut depth = keys.len().min(MAX_DEPTH);
        loop {
            if depth == 0 && !keys.is_empty() {
                return Ok(None);
            }
            if let Some(part) = object.part(&pointer::from_keys(&keys[..depth])) {
                return self.descend(part.decode()?, depth);
            }
            depth -= 1;
        }
    }

    /// As [`Path::read`], in a value that the guest holds.
    pub fn read_value(&self, object: Value) -> Result<Option<Value>> {
        self.descend(object, 0)
    }

    fn descend(&self, mut value: Value, depth: usize) -> Result<Option<Value>> {
        for segment in &self.segments[depth..] {
            let next = match (key(*segment), value) {
                (Ok(key), Value::Object(mut members)) => members.remove(key),
                (Ok(_), Value::Null) => None,
                (Ok(key), _) => {
                    bail!("{}: {key:?} is looked up in what is not an object", self.text)
                }
                (Err(index), Value::Array(items)) => items.into_iter().nth(index as usize),
                (Err(index), _) => {
                    bail!("{}: [{index}] is looked up in what is not a list", self.text)
                }
            };
            let Some(next) = next else { return Ok(None) };
            value = next;
        }
        Ok(Some(value).filter(|value| !value.is_null()))
    }

    /// A JSON object that holds nothing but `json`, at the path.
    pub fn wrap(&self, json: &str) -> Result<String> {
        if let [Segment::Index(_), ..] = self.segments[..] {
            bail!("{:?} starts with an index, but the environment is an object", self.text);
        }
        if self.segments.len() > MAX_DEPTH {
            bail!("the path is more than {MAX_DEPTH} fields deep");
        }
        let mut wrapped = String::new();
        for segment in &self.segments {
            match key(*segment) {
                Ok(key) => wrapped.extend(["{", &serde_json::to_string(key)?, ":"]),
                Err(index) if index > MAX_SET_INDEX => {
                    bail!("the index {index} is above the limit of {MAX_SET_INDEX}")
                }
                Err(index) => wrapped.extend(["[", &"null,".repeat(index as usize)]),
            }
        }
        wrapped.push_str(json);
        wrapped.extend(self.segments.iter().rev().map(|s| if key(*s).is_ok() { '}' } else { ']' }));
        Ok(wrapped)
    }
}

/// The segment's key, or else its index.
fn key(segment: Segment<'_>) -> Result<&str, u32> {
    match segment {
        Segment::Field(key) => Ok(key),
        Segment::Wildcard => Ok("*"),
        Segment::Index(index) => Err(index),
    }
}
