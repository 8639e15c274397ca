//! Hashes inputs as canonical JSON, since Go sends the same input in another byte order each time.

use std::sync::Arc;

use bulkhead_proto::{Document, DocumentError, Likeness};
use bulkhead_shares::FairCache;

/// What an entry takes besides its likeness.
const ENTRY_OVERHEAD: usize = 256;

/// The digests of recent inputs, which are cheaper to know again than to hash.
pub struct InputDigests(FairCache<u64, Arc<(Likeness, blake3::Hash)>>);

impl InputDigests {
    pub fn new(capacity: u64) -> Self {
        Self(FairCache::new(capacity))
    }

    pub fn of(&self, input: &Document) -> Result<blake3::Hash, DocumentError> {
        let outline = input.outline();
        if let Some(known) = self.0.get(&outline).filter(|known| known.0.matches(input)) {
            return Ok(known.1);
        }
        let digest = blake3::hash(input.to_json()?.as_bytes());
        if let Some(likeness) = input.likeness() {
            let weight = likeness.weight() + ENTRY_OVERHEAD;
            self.0.insert(outline, Arc::new((likeness, digest)), weight as u64);
        }
        Ok(digest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_with_one_outline_keep_their_own_digests() {
        let digests = InputDigests::new(1 << 20);
        let digest = |json| digests.of(&Document::from_json(json).unwrap()).unwrap();
        let [first, reordered, swapped, again] =
            [r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#, r#"{"a":2,"b":1}"#, r#"{"a":1,"b":2}"#];
        assert_eq!([first, reordered, again].map(digest), [blake3::hash(first.as_bytes()); 3]);
        assert_eq!(
            [swapped, again].map(digest),
            [swapped, again].map(|it| blake3::hash(it.as_bytes()))
        );
    }
}
