//! Finds many parts of wide objects and long lists in linear time.
//!
//! The wire form can only be searched from its start. That is quickest for the usual few searches, so
//! indexes are made only once searching has proved costly.

use std::collections::BTreeMap;

use super::wire::{self, Fields, Node};
use super::{Document, DocumentError, Result};

/// Members and items that searches may pass before any index is made.
const PASSED_WITHOUT_INDEXES: usize = 4096;
/// From then on, a search that passes more than this many leaves an index.
const WIDE: usize = 32;

/// Searches documents, and keeps the wide ones alive with an index each.
#[derive(Default)]
pub struct Finder {
    /// By the address and length of the document's bytes, which no other can have while it lives.
    indexes: BTreeMap<(usize, usize), Index>,
    passed: usize,
}

/// What searches took.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Effort {
    /// Members and items that they went over.
    pub passed: usize,
    /// Bytes of the indexes that they left.
    pub kept: usize,
}

struct Index {
    parent: Document,
    /// Where each item begins in the parent's bytes, or each member in the order of the keys.
    starts: Box<[u32]>,
}

impl Finder {
    /// An object's member by `key`, or a list's item by `position`.
    pub fn child(
        &mut self,
        parent: &Document,
        key: &str,
        position: Option<usize>,
        effort: &mut Effort,
    ) -> Result<Option<Document>> {
        let identity = (parent.bytes.as_ptr().addr(), parent.bytes.len());
        if let Some(index) = self.indexes.get(&identity) {
            effort.passed += index.starts.len().ilog2() as usize;
            return index.child(key, position);
        }
        let mut passed = 0;
        let found = parent.search(key, position, &mut passed)?;
        self.passed += passed;
        effort.passed += passed;
        if passed > WIDE && self.passed > PASSED_WITHOUT_INDEXES {
            let index = Index::of(parent, effort)?;
            effort.kept += size_of::<Index>() + size_of_val(&*index.starts);
            self.indexes.insert(identity, index);
        }
        Ok(found)
    }
}

impl Index {
    fn of(parent: &Document, effort: &mut Effort) -> Result<Self> {
        let node = parent.node()?;
        let (Node::Object(rest) | Node::List(rest)) = node else {
            return Err(DocumentError::Malformed);
        };
        let mut fields = Fields::new(rest);
        let mut entries = Vec::new();
        loop {
            let start = parent.bytes.len() - fields.bytes_left();
            let Some(entry) = fields.next_item()? else { break };
            let key = if let Node::Object(_) = node { wire::member(entry)?.0 } else { &[] };
            entries.push((key, u32::try_from(start).map_err(|_| DocumentError::Malformed)?));
        }
        entries.sort_unstable();
        effort.passed += entries.len() * entries.len().ilog2() as usize;
        let starts = entries.into_iter().map(|(_, start)| start).collect();
        Ok(Self { parent: parent.clone(), starts })
    }

    fn child(&self, key: &str, position: Option<usize>) -> Result<Option<Document>> {
        let value = if let Node::List(_) = self.parent.node()? {
            position.and_then(|at| self.starts.get(at)).map(|start| self.entry(*start))
        } else {
            let member = |start: &u32| wire::member(self.entry(*start)).unwrap_or_default();
            // The last of two equal keys wins.
            let past = self.starts.partition_point(|start| member(start).0 <= key.as_bytes());
            let last = self.starts[..past].last().map(member);
            last.filter(|(name, _)| *name == key.as_bytes()).map(|(_, value)| value)
        };
        Ok(value.map(|value| self.parent.part(value)))
    }

    /// Each entry was read when the index was made, so this cannot fail.
    fn entry(&self, start: u32) -> &[u8] {
        let entry = Fields::new(&self.parent.bytes[start as usize..]).next_item();
        entry.ok().flatten().unwrap_or_default()
    }
}
