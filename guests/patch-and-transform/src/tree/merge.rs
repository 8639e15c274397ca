//! `policy.toFieldPath`: merges as Crossplane does with the mergo library.

use std::collections::BTreeSet;

use bulkhead_sdk::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{NULL, Node, compare, search};

/// Up to this many, putting each member in its place costs less than sorting the object again.
const MAX_SINGLE_INSERTS: usize = 8;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Merge {
    /// Whether new values win. If not, they only fill what is missing, empty, zero or false.
    pub force: bool,
    /// Whether lists grow.
    pub append: bool,
}

impl Merge {
    /// Merges a patch's value into what is at its `toFieldPath`.
    pub fn apply<'a>(self, old: &mut Node<'a>, mut new: Node<'a>) -> Result<()> {
        if old.is_null() || new.is_null() {
            *old = new;
            return Ok(());
        }
        if let (true, Node::List(present), Node::List(added)) =
            (self.append, old.open(), new.open())
        {
            if present.is_empty() && added.is_empty() {
                // Go makes a nil slice of it.
                *old = NULL;
                return Ok(());
            }
            // Only the outermost list is rid of duplicates.
            let mut fresh: BTreeSet<_> = added.iter().map(Node::to_json).collect();
            present.iter().for_each(|item| _ = fresh.remove(&item.to_json()));
            added.retain(|item| fresh.contains(&item.to_json()));
        }
        self.member(old, new)
    }

    fn member<'a>(self, old: &mut Node<'a>, mut new: Node<'a>) -> Result<()> {
        match (old.open(), new.open()) {
            (_, Node::Text("null")) if !self.force => {}
            (Node::Object(present), Node::Object(added)) => {
                let mut missing = Vec::new();
                for (key, value) in added.iter_mut() {
                    match search(present, key) {
                        Ok(at) => {
                            self.member(&mut present[at].1, std::mem::replace(value, NULL))?
                        }
                        Err(_) if value.is_null() && !self.force => {}
                        Err(_) => missing.push((*key, std::mem::replace(value, NULL))),
                    }
                }
                insert_all(present, missing);
                // Still empty, so the new object has only nulls, and it takes the old one's place.
                if present.is_empty() {
                    *old = new;
                }
            }
            (Node::List(present), Node::List(added)) if self.append => present.append(added),
            (other, Node::List(_)) if self.append && !other.is_null() => {
                bail!("cannot append a list to {}", other.describe());
            }
            (other, _) if self.force || is_empty(other) => *old = new,
            _ => {}
        }
        Ok(())
    }
}

/// Adds members whose keys are new.
fn insert_all<'a>(members: &mut Vec<(&'a str, Node<'a>)>, mut added: Vec<(&'a str, Node<'a>)>) {
    if added.len() > MAX_SINGLE_INSERTS {
        members.append(&mut added);
        members.sort_by(|a, b| compare(a.0, b.0));
    }
    for member in added {
        let (Ok(at) | Err(at)) = search(members, member.0);
        members.insert(at, member);
    }
}

/// Takes a node that is open.
fn is_empty(node: &Node<'_>) -> bool {
    match node {
        Node::Text(text) => matches!(*text, "null" | "false" | "0" | "-0" | "\"\""),
        Node::Object(members) => members.is_empty(),
        Node::List(items) => items.is_empty(),
    }
}
