//! The order of the entries in repeated `name: Schema {}` statements.

use rustc_hash::FxHashMap;

use crate::syntax::ast::{Entry, EntryOp, ExprKind, Literal};

/// The order in which a config's entries apply.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Order {
    #[default]
    Written,
    /// See [`by_key`]. It also holds for a config that is an entry's value.
    ByKey,
}

/// The entries as official KCL puts them together: by key, each key where it first came, and without
/// those that a later `key = value` replaces. All `**`, `if`, indexed and computed entries count as
/// one key. Each entry keeps its tag.
pub(crate) fn by_key<'a, T>(
    entries: impl Iterator<Item = (&'a Entry<'a>, T)>,
) -> Vec<(&'a Entry<'a>, T)> {
    let mut places = FxHashMap::default();
    let mut groups: Vec<Vec<_>> = Vec::new();
    for (entry, tag) in entries {
        let (key, replaces) = key_of(entry);
        let place = *places.entry(key).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        if replaces {
            groups[place].clear();
        }
        groups[place].push((entry, tag));
    }
    groups.into_iter().flatten().collect()
}

/// The key that an entry counts as, and whether it replaces that key's earlier entries.
fn key_of<'a>(entry: &Entry<'a>) -> (Option<&'a str>, bool) {
    let Entry::Pair(pair) = entry else { return (None, false) };
    let overrides = pair.op == EntryOp::Override;
    match (pair.key.kind, pair.key.dotted()) {
        (ExprKind::Literal(Literal::Str(text)), _) => (Some(text), overrides),
        (_, Some(names)) => (Some(names[0].text), overrides && names.len() == 1),
        _ => (None, overrides),
    }
}
