//! What a map stores, in the order of its keys' bytes.

use std::collections::BTreeMap;

use crate::{Text, Value};

/// Above this size, making room in a sorted vector costs more than a tree.
const FEW: usize = 64;

/// Up to this size a scan beats a binary search: most keys differ in length, which is quick to see.
const SCANNED: usize = 16;

pub enum Entries {
    Few(Vec<(Text, Value)>),
    Many(BTreeMap<Text, Value>),
}

impl Default for Entries {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

fn search(few: &[(Text, Value)], key: &[u8]) -> Result<usize, usize> {
    few.binary_search_by(|(own, _)| (**own).cmp(key))
}

impl Entries {
    /// Of two with one key, the last wins.
    pub fn new(mut entries: Vec<(Text, Value)>) -> Self {
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        Self::Few(entries)
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Few(few) => few.len(),
            Self::Many(many) => many.len(),
        }
    }

    #[inline]
    pub fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(&Text, &Value) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Self::Few(few) => few.iter().try_for_each(|(key, value)| visit(key, value)),
            Self::Many(many) => many.iter().try_for_each(|(key, value)| visit(key, value)),
        }
    }

    pub fn map<T>(&self, mut convert: impl FnMut(&Text, &Value) -> T) -> Vec<T> {
        match self {
            Self::Few(few) => few.iter().map(|(key, value)| convert(key, value)).collect(),
            Self::Many(many) => many.iter().map(|(key, value)| convert(key, value)).collect(),
        }
    }

    pub fn find(&self, key: &[u8]) -> Option<(&Text, &Value)> {
        let (key, value) = match self {
            Self::Few(few) if few.len() <= SCANNED => few.iter().find(|(own, _)| **own == *key)?,
            Self::Few(few) => &few[search(few, key).ok()?],
            Self::Many(many) => return many.get_key_value(key),
        };
        Some((key, value))
    }

    pub fn set(&mut self, key: Text, value: Value) {
        match self {
            Self::Few(few) => match search(few, &key) {
                Ok(index) => few[index].1 = value,
                Err(index) if few.len() < FEW => few.insert(index, (key, value)),
                Err(_) => *self = Self::Many(few.drain(..).chain([(key, value)]).collect()),
            },
            Self::Many(many) => _ = many.insert(key, value),
        }
    }

    pub fn remove(&mut self, key: &[u8]) {
        match self {
            Self::Few(few) => _ = search(few, key).map(|index| few.remove(index)),
            Self::Many(many) => _ = many.remove(key),
        }
    }
}
