//! What a node remembers of anchors, aliases and merge keys, so that they can be written again.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::yaml::{Node, Value};

#[derive(Debug, Clone, Default)]
pub(crate) struct Links {
    pub anchor: Option<Anchor>,
    /// The anchor that this node is a copy of.
    pub alias: Option<Anchor>,
    pub merge: Option<Box<Merge>>,
    /// On a key that a merge brought in: its value's fingerprint at the time.
    pub inherited: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Anchor {
    pub name: String,
    /// Of the node as it was read.
    pub fingerprint: u64,
}

/// A mapping's `<<` member.
#[derive(Debug, Clone)]
pub(crate) struct Merge {
    pub position: usize,
    pub member: (Node, Node),
    /// How many keys it brought in.
    pub inherited: usize,
}

static NO_LINKS: Links = Links { anchor: None, alias: None, merge: None, inherited: None };

impl Node {
    pub(crate) fn links(&self) -> &Links {
        self.extra.as_ref().map_or(&NO_LINKS, |extra| &extra.links)
    }

    /// Tells whether the data has changed.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash_into(&mut hasher);
        hasher.finish()
    }

    fn hash_into(&self, hasher: &mut DefaultHasher) {
        self.type_of().hash(hasher);
        match &self.value {
            Value::Scalar(text) => text.hash(hasher),
            Value::List(items) => {
                items.len().hash(hasher);
                items.iter().for_each(|item| item.hash_into(hasher));
            }
            Value::Map(entries) => {
                entries.len().hash(hasher);
                for (key, value) in entries {
                    key.hash_into(hasher);
                    value.hash_into(hasher);
                }
            }
        }
    }

    /// A copy without the anchors and comments, which belong to the original's place.
    pub(crate) fn bare_copy(&self) -> Node {
        let mut copy = self.clone();
        copy.walk_mut(&mut |node| {
            if let Some(extra) = &mut node.extra {
                extra.links.anchor = None;
                extra.comments = Default::default();
            }
        });
        copy
    }

    /// Removes keys that also go from any mapping that this one merges, so its `<<` still holds.
    pub fn remove_shared(&mut self, keys: &[&str]) {
        let Value::Map(entries) = &mut self.value else { return };
        let gone =
            entries.extract_if(.., |(key, _)| key.as_str().is_some_and(|key| keys.contains(&key)));
        let inherited = gone.filter(|(key, _)| key.links().inherited.is_some()).count();
        if let Some(merge) = self.extra.as_mut().and_then(|extra| extra.links.merge.as_mut()) {
            merge.inherited -= inherited;
        }
    }

    /// Forgets anchors, aliases and merge keys, so that each value is written out where it is used.
    pub fn unlink(&mut self) {
        self.walk_mut(&mut |node| {
            if let Some(extra) = &mut node.extra {
                extra.links = Links::default();
            }
        });
    }
}
