//! Resolves aliases and merge keys, within the limits.

use std::collections::{HashMap, HashSet};

use super::too_deep;
use crate::yaml::links::{Anchor, Merge};
use crate::yaml::{MAX_ALIAS_BYTES, MAX_ALIAS_GROWTH, MAX_DEPTH, Node, Style, Value};

/// About what a node takes in memory besides its text.
const NODE_BYTES: usize = 64;

pub(super) struct Aliases {
    anchors: HashMap<usize, (Node, Size)>,
    bytes_left: usize,
}

#[derive(Clone, Copy)]
struct Size {
    bytes: usize,
    height: usize,
}

impl Size {
    fn of(node: &Node) -> Self {
        let text = node.as_str().map_or(0, str::len);
        let merge = node.links().merge.as_ref().map(|merge| &merge.member);
        let members = node.as_map().unwrap_or_default().iter().chain(merge);
        let parts = members.flat_map(|(key, value)| [key, value]).chain(node.items());
        parts.map(Self::of).fold(Self { bytes: NODE_BYTES + text, height: 0 }, |sum, part| Self {
            bytes: sum.bytes + part.bytes,
            height: sum.height.max(part.height + 1),
        })
    }
}

impl Aliases {
    pub fn new(text_bytes: usize) -> Self {
        let bytes_left =
            text_bytes.saturating_mul(MAX_ALIAS_GROWTH).saturating_add(MAX_ALIAS_BYTES);
        Self { anchors: HashMap::new(), bytes_left }
    }

    fn charge(&mut self, size: Size) -> Result<(), String> {
        let left = self.bytes_left.checked_sub(size.bytes);
        self.bytes_left = left.ok_or("aliases expand to too much data; use fewer of them")?;
        Ok(())
    }

    pub fn define(&mut self, id: usize, name: &str, node: &mut Node) -> Result<(), String> {
        let size = Size::of(node);
        self.charge(size)?;
        let anchor = Anchor { name: name.into(), fingerprint: node.fingerprint() };
        let mut copy = node.bare_copy();
        copy.extra_mut().links.alias = Some(anchor.clone());
        node.extra_mut().links.anchor = Some(anchor);
        self.anchors.insert(id, (copy, size));
        Ok(())
    }

    pub fn copy(&mut self, id: usize, depth: usize) -> Result<Node, String> {
        // The parser refuses unknown anchors, so one that is missing here is still being read.
        let &(_, size) = self.anchors.get(&id).ok_or("an alias stands inside its own anchor")?;
        if depth + size.height > MAX_DEPTH {
            return Err(too_deep());
        }
        self.charge(size)?;
        Ok(self.anchors[&id].0.clone())
    }

    /// A mapping in which `<<` is replaced by what it brings in. Its own keys win.
    pub fn merged(&mut self, mut entries: Vec<(Node, Node)>) -> Result<Node, (usize, String)> {
        let is_merge = |key: &Node| key.as_str() == Some("<<") && key.style == Style::Plain;
        let Some(position) = entries.iter().position(|(key, _)| is_merge(key)) else {
            return Ok(Value::Map(entries).into());
        };
        let member = entries.remove(position);
        self.charge(Size::of(&member.1)).map_err(|cause| (position, cause))?;
        let mut seen: HashSet<_> = entries.iter().map(|(key, _)| key.as_str()).collect();
        let mut inherited = Vec::new();
        for source in member.1.as_list().unwrap_or(std::slice::from_ref(&member.1)) {
            let members = source.as_map();
            let members = members.ok_or((position, "`<<` takes only mappings".to_owned()))?;
            for (key, value) in members.iter().filter(|(key, _)| seen.insert(key.as_str())) {
                let mut key = key.bare_copy();
                key.extra_mut().links.inherited = Some(value.fingerprint());
                inherited.push((key, value.bare_copy()));
            }
        }
        let merge = Merge { position, inherited: inherited.len(), member };
        entries.splice(position..position, inherited);
        let mut map = Node::from(Value::Map(entries));
        map.extra_mut().links.merge = Some(Box::new(merge));
        Ok(map)
    }
}
