//! Splits a stream as Kubernetes does: at each line that begins with `---`, wherever it stands.

use crate::json::{self, Numbers};
use crate::{Text, Value};
use memchr::memmem;
use serde_json::value::RawValue;

use crate::yaml::{Dialect, Error, first_document};

/// A document that is not null.
pub struct Document {
    /// Its content.
    pub value: Value,
    /// Where in the stream it begins, in bytes.
    pub offset: usize,
}

/// Reads a stream of YAML documents, or of JSON objects.
pub fn documents(stream: &Text) -> Result<Vec<Document>, Error> {
    let line_at = |offset: usize| memchr::memchr_iter(b'\n', &stream[..offset]).count() + 1;
    let mut documents = Vec::new();
    let mut start = json_prefix(stream, &mut documents)?;
    let separators = memmem::Finder::new(b"\n---");
    while start < stream.len() {
        let end = separators.find(&stream[start..]).map_or(stream.len(), |at| start + at + 1);
        let next = memchr::memchr(b'\n', &stream[end..]).map_or(stream.len(), |at| end + at + 1);
        for separator in [start, end] {
            let rest = stream[separator..].strip_prefix(b"---").unwrap_or_default();
            let rest = rest.split(|byte| *byte == b'\n').next().unwrap_or_default();
            if !matches!(rest.trim_ascii(), [] | [b'#', ..]) {
                let message = "only a comment may follow --- on its line; does a -}} or a {{- take the line's end?";
                return Err(Error { message: message.into(), line: line_at(separator) });
            }
        }
        let mut text = stream.view(&stream[start..end]);
        if !text.ends_with(b"\n") {
            text = [&text[..], b"\n"].concat().into();
        }
        let value = first_document(&text, &text, Dialect::Kubernetes)
            .map_err(|error| Error { line: line_at(start) + error.line - 1, ..error })?;
        documents.push(Document { value, offset: start });
        start = next;
    }
    documents.retain(|document| !document.value.is_nil());
    Ok(documents)
}

/// Reads JSON from a stream that begins with `{`, and returns where YAML takes over. After two
/// values it no longer can.
fn json_prefix(stream: &[u8], documents: &mut Vec<Document>) -> Result<usize, Error> {
    if !stream.trim_ascii_start().starts_with(b"{") {
        return Ok(0);
    }
    let mut values = serde_json::Deserializer::from_slice(stream).into_iter::<&RawValue>();
    let mut offset = 0;
    while let Some(text) = values.next() {
        let line = text.as_ref().map_or_else(serde_json::Error::line, |_| 1);
        match text.ok().and_then(|text| json::read(text.get(), Numbers::Kubernetes).ok()) {
            Some(value) => documents.push(Document { value, offset }),
            None if documents.len() < 2 => return Ok(offset),
            None => return Err(Error { message: "invalid JSON".into(), line }),
        }
        offset = values.byte_offset();
    }
    Ok(stream.len())
}
