//! Holds what a registry sends, and what is parsed from it, within the memory budget.

use std::ops::Deref;

use bulkhead_shares::Reservation;
use bytes::Bytes;
use bytesize::ByteSize;
use reqwest::Response;

use crate::registry::endpoint::blocking;
use crate::registry::http::next_chunk;
use crate::registry::{Error, Result};

/// The size of manifest that the distribution specification asks everyone to support.
pub const MAX_DOCUMENT_BYTES: usize = 4 << 20;
/// Room for an index of that size whose entries all have annotations.
const MAX_PARSED_BYTES: u64 = 96 << 20;
/// The most that an item of a list or map takes beside its text, while the list grows.
const ITEM_BYTES: u64 = 128;
/// The same for an object, which may be a descriptor or a map's first node.
const OBJECT_BYTES: u64 = 1024;

/// A value that counts against the memory budget until it is dropped. No cache may keep it.
pub struct Reserved<T> {
    pub(crate) value: T,
    pub(crate) reservation: Reservation,
}

impl<T> Reserved<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value, reservation: Reservation::default() }
    }
}

impl<T> Deref for Reserved<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl AsRef<[u8]> for Reserved<Vec<u8>> {
    fn as_ref(&self) -> &[u8] {
        &self.value
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Reserved<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(f)
    }
}

/// The body of an answer, which counts against the budget for as long as it lives.
pub async fn read(mut response: Response, limit: usize) -> Result<Bytes> {
    let mut body = Reserved::new(Vec::new());
    while let Some(chunk) = next_chunk(&mut response).await? {
        let length = body.len() + chunk.len();
        if length > limit {
            let limit = ByteSize(limit as u64);
            return Err(Error::invalid(format!("the server sends a document of over {limit}")));
        }
        // A vector grows by doubling.
        body.reservation.cover(2 * length as u64)?;
        body.value.extend_from_slice(&chunk);
    }
    Ok(Bytes::from_owner(body))
}

/// Runs a parser of JSON off the network's thread, once there is room for all that it could build.
pub async fn parse<T: Send + 'static>(
    text: Bytes,
    parser: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
) -> Result<Reserved<T>> {
    blocking(move || {
        let size = parsed_size(&text);
        if size > MAX_PARSED_BYTES {
            return Err(Error::invalid("the server sends a document with too many values"));
        }
        let mut reservation = Reservation::default();
        reservation.cover(size)?;
        Ok(Reserved { value: parser(&text)?, reservation })
    })
    .await
}

/// An upper bound. `"",` is three bytes of JSON, and many times that in a list of strings.
fn parsed_size(text: &[u8]) -> u64 {
    let size = |byte: &u8| match byte {
        b'{' => OBJECT_BYTES,
        b'[' | b',' => ITEM_BYTES,
        // In its string, and in the parser's buffer.
        _ => 3,
    };
    text.iter().map(size).sum()
}
