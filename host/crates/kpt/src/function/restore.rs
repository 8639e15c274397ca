//! Gives a resource back the comments, key order and quotes that a function lost.

use std::collections::{HashMap, HashSet};

use bulkhead_krm::yaml::{Comments, Node, Value};

pub fn form(old: &Node, new: &mut Node) {
    let mut lines = HashSet::new();
    collect_comments(new, &mut lines);
    let kept = Kept(lines.into_iter().map(String::from).collect());
    kept.restore(old, new);
    // Then a comment that has only slid to another node does not count as a change.
    let mut before = HashSet::new();
    collect_comments(old, &mut before);
    if old == new
        && kept.0.iter().all(|line| before.contains(line.as_str()))
        && same_line_comments(old, new)
    {
        new.clone_from(old);
    }
}

fn parts(node: &Node) -> impl Iterator<Item = &Node> {
    let members = node.as_map().unwrap_or_default().iter();
    members.flat_map(|(key, value)| [key, value]).chain(node.items())
}

fn collect_comments<'a>(node: &'a Node, lines: &mut HashSet<&'a str>) {
    let Comments { head, line, foot } = node.comments();
    lines.extend([head, line, foot].into_iter().flat_map(|comment| comment.lines()));
    parts(node).for_each(|part| collect_comments(part, lines));
}

/// These carry meaning, as in `# kpt-set: ${name}`, so it matters which field has one.
fn same_line_comments(old: &Node, new: &Node) -> bool {
    (old.as_str().is_none_or(str::is_empty) || old.comments().line == new.comments().line)
        && parts(old).zip(parts(new)).all(|(old, new)| same_line_comments(old, new))
}

/// The comment lines that the function's output has.
struct Kept(HashSet<String>);

impl Kept {
    fn restore(&self, old: &Node, new: &mut Node) {
        self.restore_comments(old.comments(), new);
        let is_same_scalar = old.as_str().is_some() && old == new && old.tag() == new.tag();
        if is_same_scalar {
            new.style = old.style;
        }
        match (&old.value, &mut new.value) {
            (Value::Map(old), Value::Map(new)) => self.restore_members(old, new),
            (Value::List(old), Value::List(new)) => {
                for (old, new) in old.iter().zip(new) {
                    if old.as_str() == new.as_str() && old.get("name") == new.get("name") {
                        self.restore(old, new);
                    }
                }
            }
            _ => {}
        }
    }

    fn restore_comments(&self, old: &Comments, new: &mut Node) {
        let fields: [fn(&mut Comments) -> &mut String; 3] = [
            |comments| &mut comments.head,
            |comments| &mut comments.line,
            |comments| &mut comments.foot,
        ];
        for (comment, field) in [&old.head, &old.line, &old.foot].into_iter().zip(fields) {
            let is_lost = comment.lines().any(|line| !line.is_empty() && !self.0.contains(line));
            if is_lost && field(new.comments_mut()).is_empty() {
                field(new.comments_mut()).clone_from(comment);
            }
        }
    }

    /// Members that were there take their old order, and new ones follow.
    fn restore_members(&self, old: &[(Node, Node)], new: &mut [(Node, Node)]) {
        let is_in_order = old.len() <= new.len()
            && old.iter().zip(&*new).all(|(old, new)| old.0.value == new.0.value);
        if !is_in_order {
            let places: HashMap<_, _> = old.iter().map(|(key, _)| key.as_str()).zip(0..).collect();
            new.sort_by_cached_key(|(key, _)| {
                places.get(&key.as_str()).copied().unwrap_or(usize::MAX)
            });
        }
        let mut old = old.iter();
        for (key, value) in new {
            let Some((old_key, old_value)) = old.find(|(old, _)| old.value == key.value) else {
                break;
            };
            self.restore(old_key, key);
            self.restore(old_value, value);
        }
    }
}
