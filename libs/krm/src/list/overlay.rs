//! Gives a tree new data, and keeps the comments, order and styles of all that is still there.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::take;

use crate::yaml::{Node, Style, Type, Value};

pub fn apply(item: &mut Node, data: Node) {
    lay(item, data);
    // An alias follows its anchor, but data has no aliases: a copy that was left alone must stay.
    let text = item.to_string();
    if text.contains('*')
        && !Node::parse(&text).is_ok_and(|parsed| parsed.to_json() == item.to_json())
    {
        item.unlink();
    }
}

fn lay(old: &mut Node, mut new: Node) {
    match (&mut old.value, &mut new.value) {
        (Value::Map(members), Value::Map(data)) if !members.is_empty() => {
            lay_members(members, take(data));
        }
        (Value::List(items), Value::List(data)) if !items.is_empty() => {
            *items = lay_items(take(items), take(data));
        }
        (Value::Scalar(_), Value::Scalar(_)) => lay_scalar(old, new),
        _ => old.replace(new),
    }
}

fn lay_scalar(old: &mut Node, new: Node) {
    let before = old.to_json();
    let after = new.to_json();
    // JavaScript writes 1.0 as 1.
    let is_same_number = (before.is_f64() || after.is_f64()) && before.as_f64() == after.as_f64();
    if before == after || is_same_number {
        return;
    }
    let is_block = matches!(old.style, Style::Literal | Style::Folded);
    match new.as_str().filter(|_| new.type_of() == Type::String) {
        Some(text) if !is_block || text.contains('\n') => old.set_string(text),
        _ => old.replace(new),
    }
}

/// Members keep their places, and new ones go last.
fn lay_members(members: &mut Vec<(Node, Node)>, data: Vec<(Node, Node)>) {
    let (keys, mut values): (Vec<_>, Vec<_>) =
        data.into_iter().map(|(key, value)| (key, Some(value))).unzip();
    let positions: HashMap<_, _> = keys.iter().map(Node::as_str).zip(0_usize..).collect();
    members.retain_mut(|(key, value)| {
        let new = positions.get(&key.as_str()).and_then(|at| values[*at].take());
        // A key that is no scalar never showed in the data.
        new.map(|new| lay(value, new)).is_some() || key.as_str().is_none()
    });
    members.extend(keys.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?))));
}

/// An item follows the old one with its name or its data, or else one that is left at its place.
fn lay_items(items: Vec<Node>, data: Vec<Node>) -> Vec<Node> {
    let mut positions: HashMap<u64, VecDeque<usize>> = HashMap::new();
    for (at, item) in items.iter().enumerate() {
        positions.entry(fingerprint(item)).or_default().push_back(at);
    }
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    let mut alike = |new: &Node| items[positions.get_mut(&fingerprint(new))?.pop_front()?].take();
    let matched: Vec<_> = data.iter().map(&mut alike).collect();
    let pairs = data.into_iter().zip(matched).enumerate();
    let laid = pairs.map(|(at, (new, old))| match old.or_else(|| items.get_mut(at)?.take()) {
        Some(mut old) => {
            lay(&mut old, new);
            old
        }
        None => new,
    });
    laid.collect()
}

/// Looks only a few levels down, so that lists within lists take linear time.
fn fingerprint(item: &Node) -> u64 {
    fn hash(node: &Node, levels: u8) -> u64 {
        let mut hasher = DefaultHasher::new();
        node.as_str().hash(&mut hasher);
        if let Some(below) = levels.checked_sub(1) {
            node.items().iter().for_each(|item| hash(item, below).hash(&mut hasher));
            // In any order of keys.
            let members = node.as_map().unwrap_or_default().iter();
            let hashes =
                members.map(|(key, value)| hash(key, 0).rotate_left(1) ^ hash(value, below));
            hashes.fold(0, u64::wrapping_add).hash(&mut hasher);
        }
        hasher.finish()
    }
    hash(item.get("name").unwrap_or(item), 3)
}
