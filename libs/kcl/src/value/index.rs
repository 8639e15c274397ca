//! Finds a key among many entries.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::value::Entry;

/// Up to this many entries, comparing lengths one by one is cheaper than hashing.
pub(crate) const SCAN_LIMIT: usize = 16;

const VACANT: u32 = u32::MAX;

/// An open-addressed table of positions.
#[derive(Clone)]
pub(crate) struct Index(Box<[u32]>);

impl Index {
    pub(crate) fn of(entries: &[Entry]) -> Self {
        let size = (entries.len() * 3).next_power_of_two();
        let mut index = Self(vec![VACANT; size].into());
        for (at, entry) in entries.iter().enumerate() {
            index.add(&entry.key, at);
        }
        index
    }

    pub(crate) fn has_room_for(&self, count: usize) -> bool {
        count * 2 <= self.0.len()
    }

    pub(crate) fn add(&mut self, key: &str, at: usize) {
        let mut slot = self.first_slot(key);
        while self.0[slot] != VACANT {
            slot = self.next_slot(slot);
        }
        self.0[slot] = at as u32;
    }

    pub(crate) fn find(&self, entries: &[Entry], key: &str) -> Option<usize> {
        let mut slot = self.first_slot(key);
        loop {
            let at = self.0[slot] as usize;
            if entries.get(at)?.key == key {
                return Some(at);
            }
            slot = self.next_slot(slot);
        }
    }

    fn first_slot(&self, key: &str) -> usize {
        FxBuildHasher.hash_one(key) as usize & (self.0.len() - 1)
    }

    fn next_slot(&self, slot: usize) -> usize {
        (slot + 1) & (self.0.len() - 1)
    }
}
