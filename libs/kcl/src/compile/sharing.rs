//! Finds the configs that change a dict which others may hold, as `{a = _labels, a.b = 1}` does.
//!
//! Official KCL makes such a change in place. To follow it, every assignment must copy its value,
//! so only the programs that have such a config pay for that.

use rustc_hash::FxHashSet;

use crate::compile::configs::split_key;
use crate::syntax::ast::{Entry, EntryOp, ExprKind, Literal, Pair};

/// The keys that lead to an entry.
type Path<'a> = Vec<&'a str>;

/// Whether an entry merges into a value that an earlier entry took from somewhere else.
pub(crate) fn merges_into_shared<'a>(mut entries: impl Iterator<Item = &'a Entry<'a>>) -> bool {
    let mut search = Search::default();
    entries.any(|entry| search.entry(entry))
}

#[derive(Default)]
struct Search<'a> {
    path: Path<'a>,
    shared: FxHashSet<Path<'a>>,
}

impl<'a> Search<'a> {
    fn entry(&mut self, entry: &Entry<'a>) -> bool {
        match entry {
            Entry::Pair(pair) => {
                let length = self.path.len();
                let is_found = self.pair(pair);
                self.path.truncate(length);
                is_found
            }
            // What is spread is copied.
            Entry::Spread(_) => false,
            Entry::If(choice) => {
                choice.then.iter().chain(choice.otherwise).any(|inner| self.entry(inner))
            }
        }
    }

    fn pair(&mut self, pair: &Pair<'a>) -> bool {
        let (names, _) = split_key(pair.key);
        for (nth, name) in names.iter().enumerate() {
            if nth > 0 && self.shared.contains(&self.path) {
                return true;
            }
            self.path.push(name.text);
        }
        if names.is_empty() {
            let ExprKind::Literal(Literal::Str(key)) = pair.key.kind else { return false };
            self.path.push(key);
        }
        let merges = pair.op == EntryOp::Union && self.shared.contains(&self.path);
        match pair.value.kind {
            ExprKind::Config(entries) => merges || entries.iter().any(|inner| self.entry(inner)),
            ExprKind::Literal(_) | ExprKind::Interpolation(_) => false,
            ExprKind::Name(_)
            | ExprKind::Member { .. }
            | ExprKind::Index { .. }
            | ExprKind::Paren(_)
            | ExprKind::Or(..)
            | ExprKind::Conditional { .. } => {
                self.shared.insert(self.path.clone());
                merges
            }
            _ => merges,
        }
    }
}
