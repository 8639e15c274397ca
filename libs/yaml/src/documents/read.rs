//! Builds documents from the parser's events.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};
use serde_json::{Map, Value};

use super::document::{Parts, Places};
use super::text::Spelling;
use crate::scalar::{CORE_TAGS, Dialect, Scalar};
use crate::{Cause, Document, Error, MAX_ALIAS_BYTES, MAX_DEPTH, MAX_FILE_BYTES, Position};

/// About what one value takes in memory besides its text, with its place and its share of a map.
const NODE_BYTES: usize = 128;

/// Whole floats below this convert to `i64` exactly.
const I64_BOUND: f64 = i64::MAX as f64;

/// Reads the documents of a file. See [`decode`].
pub fn read_file(path: &Path) -> Result<Vec<Document>, Error> {
    let file = path.display().to_string();
    decode(&file, &read_bytes(&file, File::open(path))?)
}

/// Reads all of what was opened, up to [`MAX_FILE_BYTES`].
pub fn read_bytes(file: &str, opened: io::Result<impl Read>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let cause = match opened.and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
    {
        Ok(size) if size as u64 <= MAX_FILE_BYTES => return Ok(bytes),
        Ok(_) => Cause::TooLarge,
        Err(error) => Cause::Io(error),
    };
    Err(Error { file: file.into(), position: None, cause })
}

/// Reads documents from bytes. See [`decode_text`] and [`parse`].
pub fn decode(file: &str, bytes: &[u8]) -> Result<Vec<Document>, Error> {
    parse(file, &decode_text(file, bytes)?)
}

/// The text in UTF-8, or in UTF-16 with a byte order mark.
pub fn decode_text<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Error> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let position = text.lines().zip(1..).find_map(|(text, line)| {
            let column = text.chars().position(|c| c == char::REPLACEMENT_CHARACTER)? + 1;
            Some(Position { line, column })
        });
        return Err(Error { file: file.into(), position, cause: Cause::Encoding });
    }
    Ok(text)
}

/// Reads a stream of YAML documents, or a JSON text, and leaves out the documents that are empty or
/// null. `file` is the name that errors show.
pub fn parse(file: &str, text: &str) -> Result<Vec<Document>, Error> {
    let options =
        granit_parser::options! { block_scalar_eof_without_line_feed: true, emit_comments: false };
    let mut reader = Reader {
        events: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        copied: 0,
        offset: 0,
        repeated_key: None,
    };
    reader.documents().map_err(|(at, cause)| Error { file: file.into(), position: Some(at), cause })
}

type Fault = (Position, Cause);

/// A value, with what a copy of it costs.
#[derive(Clone)]
struct Node {
    value: Value,
    places: Places,
    bytes: usize,
    height: usize,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    copied: usize,
    /// Where the last event starts, in bytes.
    offset: usize,
    repeated_key: Option<Position>,
}

impl<'a> Reader<'a> {
    fn documents(&mut self) -> Result<Vec<Document>, Fault> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(documents),
                (event, at) if event.is_node() => {
                    let Node { value, places, .. } = self.node(event, at, 0)?;
                    if !value.is_null() {
                        let repeated_key = self.repeated_key.take();
                        documents.push(Document { value, places, repeated_key });
                    }
                }
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Position), Fault> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                self.offset = span.start.byte_offset().unwrap_or_default();
                Ok((event, position(&span.start)))
            }
            Some(Err(error)) => Err((position(error.marker()), syntax(&error))),
            None => Ok((Event::stream_end(), Position { line: 1, column: 1 })),
        }
    }

    /// The next node of a collection, or nothing at its end.
    fn next_node(&mut self, depth: usize) -> Result<Option<Node>, Fault> {
        let (event, at) = self.next()?;
        event.is_node().then(|| self.node(event, at, depth)).transpose()
    }

    fn node(&mut self, event: Event<'a>, at: Position, depth: usize) -> Result<Node, Fault> {
        let node = match &event {
            Event::Alias { anchor_id, .. } => return self.alias(*anchor_id, at, depth),
            Event::Scalar { value, style, tag, .. } => Node {
                value: resolve(value, *style, tag.as_deref()).map_err(|cause| (at, cause))?,
                places: Places {
                    at,
                    parts: Parts::Scalar(Spelling {
                        start: at,
                        offset: self.offset,
                        quote: quote(*style),
                    }),
                },
                bytes: NODE_BYTES + value.len(),
                height: 0,
            },
            _ if depth == MAX_DEPTH => return Err((at, Cause::TooDeep)),
            Event::SequenceStart { .. } => self.list(at, depth + 1)?,
            _ => self.mapping(at, depth + 1)?,
        };
        if let Some(anchor) = event.anchor_id() {
            self.charge_copy(node.bytes, at)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, at: Position, depth: usize) -> Result<Node, Fault> {
        // The parser refuses unknown anchors, so one that is missing here is still being read.
        let &Node { bytes, height, .. } =
            self.anchors.get(&anchor).ok_or((at, Cause::RecursiveAlias))?;
        if depth + height > MAX_DEPTH {
            return Err((at, Cause::TooDeep));
        }
        self.charge_copy(bytes, at)?;
        let mut node = self.anchors[&anchor].clone();
        node.places.at = at;
        Ok(node)
    }

    fn charge_copy(&mut self, bytes: usize, at: Position) -> Result<(), Fault> {
        self.copied += bytes;
        if self.copied > MAX_ALIAS_BYTES { Err((at, Cause::TooManyAliases)) } else { Ok(()) }
    }

    fn list(&mut self, at: Position, depth: usize) -> Result<Node, Fault> {
        let mut values = Vec::new();
        let mut places = Vec::new();
        let mut bytes = NODE_BYTES;
        let mut height = 1;
        while let Some(item) = self.next_node(depth)? {
            bytes += item.bytes;
            height = height.max(item.height + 1);
            values.push(item.value);
            places.push(item.places);
        }
        Ok(Node {
            value: values.into(),
            places: Places { at, parts: Parts::Items(places) },
            bytes,
            height,
        })
    }

    /// As in Kubernetes, what comes later wins, be it a repeated key or a merge.
    fn mapping(&mut self, at: Position, depth: usize) -> Result<Node, Fault> {
        let mut members = Members::default();
        let mut bytes = NODE_BYTES;
        let mut height = 1;
        loop {
            let (event, key_at) = self.next()?;
            if !event.is_node() {
                break;
            }
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = self.node(event, key_at, depth)?;
            let Some(member) = self.next_node(depth)? else { break };
            bytes += key.bytes + member.bytes;
            height = height.max(member.height + 1);
            let added = if is_merge {
                members.merge(member.value, member.places.parts)
            } else {
                // What a merge brought is placed at its anchor, before this mapping.
                let first = key.value.as_str().and_then(|key| members.places.get(key));
                if first
                    .is_some_and(|first| (first.at.line, first.at.column) >= (at.line, at.column))
                {
                    self.repeated_key.get_or_insert(key_at);
                }
                members.insert(key.value, member.value, Places { at: key_at, ..member.places })
            };
            added.map_err(|cause| (key_at, cause))?;
        }
        let places = Places { at, parts: Parts::Members(members.places) };
        Ok(Node { value: members.values.into(), places, bytes, height })
    }
}

#[derive(Default)]
struct Members {
    values: Map<String, Value>,
    places: BTreeMap<String, Places>,
}

impl Members {
    fn insert(&mut self, key: Value, value: Value, places: Places) -> Result<(), Cause> {
        let key = match key {
            Value::String(key) => key,
            Value::Bool(_) | Value::Number(_) => key.to_string(),
            _ => return Err(Cause::InvalidKey),
        };
        self.places.insert(key.clone(), places);
        self.values.insert(key, value);
        Ok(())
    }

    fn merge(&mut self, value: Value, parts: Parts) -> Result<(), Cause> {
        match (value, parts) {
            (Value::Object(values), Parts::Members(places)) => {
                self.values.extend(values);
                self.places.extend(places);
                Ok(())
            }
            // Backwards, since the first mapping of a list wins.
            (Value::Array(values), Parts::Items(places)) if values.iter().all(Value::is_object) => {
                values
                    .into_iter()
                    .zip(places)
                    .rev()
                    .try_for_each(|(value, at)| self.merge(value, at.parts))
            }
            _ => Err(Cause::InvalidMerge),
        }
    }
}

fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, Cause> {
    let scalar = match tag.map(|tag| tag.suffix_in_namespace(CORE_TAGS).unwrap_or_default()) {
        Some(tag) if tag == "binary" => return binary(text),
        Some(tag) => Dialect::V2.tagged(&tag, text).map_err(Cause::WrongTag)?,
        None if matches!(style, ScalarStyle::Plain { .. }) => Dialect::V2.plain(text),
        None => Scalar::Text,
    };
    Ok(match scalar {
        Scalar::Null => Value::Null,
        Scalar::Bool(truth) => truth.into(),
        Scalar::Int(whole) => i64::try_from(whole).map_or((whole as u64).into(), Value::from),
        Scalar::Float(number) if !number.is_finite() => return Err(Cause::NotFinite),
        // A whole float becomes an integer, as it does on its way through JSON.
        Scalar::Float(number) if number.fract() == 0.0 && number.abs() < I64_BOUND => {
            (number as i64).into()
        }
        Scalar::Float(number) => number.into(),
        Scalar::Text => text.into(),
    })
}

fn binary(text: &str) -> Result<Value, Cause> {
    let encoded: String = text.split_ascii_whitespace().collect();
    let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| Cause::WrongTag("binary"))?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn quote(style: ScalarStyle) -> Option<char> {
    match style {
        ScalarStyle::SingleQuoted { .. } => Some('\''),
        ScalarStyle::DoubleQuoted { .. } => Some('"'),
        _ => None,
    }
}

fn syntax(error: &granit_parser::ScanError) -> Cause {
    match error.kind() {
        granit_parser::ErrorKind::RecursionLimitExceeded => Cause::TooDeep,
        _ => Cause::Syntax(error.info()),
    }
}

fn position(marker: &Marker) -> Position {
    Position { line: marker.line(), column: marker.col() + 1 }
}
