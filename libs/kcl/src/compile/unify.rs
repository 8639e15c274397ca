//! Repeated `name: Schema {}` at the top of a package are one config, at the place of the last.

use crate::syntax::ast::{ExprKind, Instance, Stmt, StmtKind, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::FileId;

/// The config of a statement that a later one takes over.
pub(crate) type Part<'a> = (&'a Instance<'a>, FileId);

/// Statements are told apart by where they start.
#[derive(Default)]
pub(crate) struct Unifications<'a> {
    merged_later: FxHashSet<u32>,
    earlier: FxHashMap<u32, Vec<Part<'a>>>,
}

impl<'a> Unifications<'a> {
    pub(crate) fn find(statements: impl Iterator<Item = (&'a Stmt<'a>, FileId)>) -> Self {
        let mut found = Self::default();
        let mut latest = FxHashMap::default();
        for (statement, file) in statements {
            let (name, value, unifies) = match statement.kind {
                StmtKind::Unify { name, value } => (name, value, true),
                StmtKind::Assign { targets: &[Target { name, path: [], .. }], value, .. } => {
                    (name, value, false)
                }
                _ => continue,
            };
            let ExprKind::Instance(instance) = value.kind else { continue };
            let start = statement.span.start;
            if let Some((previous, part)) = latest.insert(name.text, (start, (instance, file)))
                && unifies
            {
                let mut parts = found.earlier.remove(&previous).unwrap_or_default();
                parts.push(part);
                found.earlier.insert(start, parts);
                found.merged_later.insert(previous);
            }
        }
        found
    }

    pub(crate) fn is_merged_later(&self, statement: &Stmt) -> bool {
        self.merged_later.contains(&statement.span.start)
    }

    pub(crate) fn earlier(&self, statement: &Stmt) -> &[Part<'a>] {
        self.earlier.get(&statement.span.start).map_or(&[], Vec::as_slice)
    }
}
