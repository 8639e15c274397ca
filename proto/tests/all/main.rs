//! Tests of documents, against prost and serde_json.

mod document;
mod finder;
mod oracle;
