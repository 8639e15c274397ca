//! `|`, `**`, and the operators of a config's entries.

use crate::value::{
    Depth, Dict, DictBuilder, Entry, Error, Instance, Merge, Result, Value, checked_length, fail,
};

use crate::eval::lazy::TOP;
use crate::eval::machine::Machine;

/// What `key: value` does when the key has another value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conflicts {
    Refuse,
    /// Refuses too, but an instance only takes the entries: nothing is computed or checked again.
    InConfig,
    /// As a config does to a schema's defaults.
    LaterWins,
}

/// `key += value` where the value is no list. A key that is new just takes the value.
fn is_lone_insert(entry: &Entry<'_>) -> bool {
    (entry.merge, entry.index) == (Merge::Insert, None) && !matches!(entry.value, Value::List(_))
}

impl<'a> Machine<'a> {
    pub(crate) fn merge_all(
        &mut self,
        into: &mut DictBuilder<'a>,
        more: &Dict<'a>,
        conflicts: Conflicts,
    ) -> Result<()> {
        let is_first = into.entries().is_empty();
        for &entry in more.entries() {
            if is_first && is_plain(&entry) {
                into.push(entry)
            } else {
                self.merge_entry(into, entry, conflicts)?
            }
        }
        Ok(())
    }

    pub(crate) fn merge_entry(
        &mut self,
        into: &mut DictBuilder<'a>,
        entry: Entry<'a>,
        conflicts: Conflicts,
    ) -> Result<()> {
        match into.entry(entry.key) {
            Some(earlier) => {
                *earlier = Entry { value: self.apply(earlier.value, entry, conflicts)?, ..entry }
            }
            None if is_plain(&entry) || is_lone_insert(&entry) => into.push(entry),
            None => {
                into.push(Entry { value: self.apply(Value::Undefined, entry, conflicts)?, ..entry })
            }
        }
        Ok(())
    }

    /// What an entry makes of the value that its key has so far.
    pub(crate) fn apply(
        &mut self,
        earlier: Value<'a>,
        entry: Entry<'a>,
        conflicts: Conflicts,
    ) -> Result<Value<'a>> {
        match (entry.merge, entry.index) {
            (Merge::Override, None) => Ok(entry.value),
            (Merge::Union, None) => self.unify(entry.key, earlier, entry.value, conflicts),
            _ => self.edit_list(earlier, entry, conflicts),
        }
    }

    fn edit_list(
        &mut self,
        earlier: Value<'a>,
        entry: Entry<'a>,
        conflicts: Conflicts,
    ) -> Result<Value<'a>> {
        let key = entry.key;
        let items = match earlier {
            Value::List(items) => items,
            Value::None | Value::Undefined if entry.merge == Merge::Insert => &[],
            _ => fail!(
                "'{key}' must be a list for '+=' or an index, but it is {}",
                earlier.type_name()
            ),
        };
        let removed = usize::from(entry.merge != Merge::Insert);
        let at = match entry.index.map(isize::from) {
            None => Some(items.len()),
            Some(index @ 0..) => Some(index as usize),
            Some(index) => items.len().checked_add_signed(index),
        };
        let Some(at) = at.filter(|at| at + removed <= items.len()) else {
            fail!(
                "'{key}' has {} items, so it has no index {}",
                items.len(),
                entry.index.unwrap_or(0)
            );
        };
        let added: &[Value] = match (entry.merge, entry.value) {
            (Merge::Insert, Value::List(added)) => added,
            (Merge::Insert | Merge::Override, Value::None | Value::Undefined) => &[],
            (Merge::Insert, other) => fail!("'{key} +=' needs a list, not {}", other.type_name()),
            (Merge::Override, value) => &[value],
            (Merge::Union, value) => &[self.unify(key, items[at], value, conflicts)?],
        };
        self.concatenate(&[&items[..at], added, &items[at + removed..]])
    }

    pub(crate) fn concatenate(&self, parts: &[&[Value<'a>]]) -> Result<Value<'a>> {
        let length = checked_length(parts.iter().map(|part| part.len() as u128).sum())?;
        let mut list = bumpalo::collections::Vec::with_capacity_in(length, self.arena);
        parts.iter().for_each(|part| list.extend_from_slice_copy(part));
        Ok(Value::List(list.into_bump_slice()))
    }

    /// `key: later`, where the key has the value `earlier`.
    pub(crate) fn unify(
        &mut self,
        key: &str,
        earlier: Value<'a>,
        later: Value<'a>,
        conflicts: Conflicts,
    ) -> Result<Value<'a>> {
        if conflicts != Conflicts::LaterWins && !agree(earlier, later, Depth::default())? {
            return Err(conflict(key, earlier, later));
        }
        self.union(earlier, later, conflicts)
    }

    pub(crate) fn union(
        &mut self,
        left: Value<'a>,
        right: Value<'a>,
        conflicts: Conflicts,
    ) -> Result<Value<'a>> {
        match (left, right) {
            (Value::None | Value::Undefined, _) => Ok(right),
            (_, Value::None | Value::Undefined) => Ok(left),
            (Value::Dict(left), Value::Dict(right)) => {
                let merged = self.nested(|this| this.union_dicts(left, right, conflicts))?;
                // A change in place could not be taken back after running ahead.
                if self.program.merges_in_place
                    && conflicts == Conflicts::InConfig
                    && self.frames[TOP as usize].ahead.is_none()
                    && let Value::Dict(merged) = merged
                {
                    left.become_like(merged);
                    return Ok(Value::Dict(left));
                }
                Ok(merged)
            }
            (Value::List(left), Value::List(right)) => self.nested(|this| {
                let items = this.arena.alloc_slice_copy(if left.len() > right.len() {
                    left
                } else {
                    right
                });
                for ((item, &left), &right) in items.iter_mut().zip(left).zip(right) {
                    *item = this.union(left, right, conflicts)?;
                }
                Ok(Value::List(items))
            }),
            (Value::List(_), Value::Dict(_)) | (Value::Dict(_), Value::List(_)) => {
                fail!(
                    "cannot merge {} into {}; use '=' to replace it",
                    right.type_name(),
                    left.type_name()
                )
            }
            _ => Ok(right),
        }
    }

    fn union_dicts(
        &mut self,
        left: &'a Dict<'a>,
        right: &'a Dict<'a>,
        conflicts: Conflicts,
    ) -> Result<Value<'a>> {
        let mut merged = DictBuilder::from_dict(self.arena, left, right.entries().len());
        self.merge_all(&mut merged, right, conflicts)?;
        let merged = merged
            .finish()
            .growing(left.grows() || right.grows())
            .written_at(left.origin().or(right.origin()));
        let Some(instance) = left.instance().or(right.instance()) else {
            return Ok(Value::Dict(merged));
        };
        if conflicts == Conflicts::InConfig {
            // When it is made again, an instance has lost the entries, but a dict has kept all.
            let instance = match left.instance() {
                Some(_) => instance,
                None => {
                    let mut config = DictBuilder::new(self.arena, merged.entries().len());
                    for entry in merged.entries() {
                        config.push(Entry::new(entry.key, Merge::Override, entry.value));
                    }
                    let config = config.finish().written_at(instance.config.origin());
                    self.arena.alloc(Instance { config, ..*instance })
                }
            };
            return Ok(Value::Dict(merged.of_schema(Some(instance))));
        }
        let arguments = right.instance().unwrap_or(instance).arguments;
        let configs = match left.instance() {
            Some(left) => [left.config, right.instance().map_or(right, |right| right.config)],
            None => [left, right],
        };
        let keys = configs.iter().flat_map(|config| config.entries()).map(|entry| entry.key);
        self.remake(&Instance { arguments, ..*instance }, merged, keys)
    }

    /// Makes an instance anew, with the configured `keys` of `values`; the rest is computed again.
    pub(crate) fn remake(
        &mut self,
        instance: &Instance<'a>,
        values: &Dict<'a>,
        keys: impl Iterator<Item = &'a str>,
    ) -> Result<Value<'a>> {
        let mut config = DictBuilder::new(self.arena, instance.config.entries().len() + 1);
        for key in keys {
            if let Some(value) = values.get(key) {
                config.put(Entry::new(key, Merge::Override, value));
            }
        }
        self.instantiate(
            instance.schema,
            config.finish().written_at(values.origin().or(instance.config.origin())),
            instance.arguments,
        )
    }
}

/// Whether an entry with a new key just sets it.
fn is_plain(entry: &Entry) -> bool {
    entry.merge != Merge::Insert && entry.index.is_none()
}

/// Whether two values can be one. Two dicts can, until their entries are merged.
fn agree<'a>(left: Value<'a>, right: Value<'a>, depth: Depth) -> Result<bool> {
    match (left, right) {
        (Value::Dict(_), Value::Dict(_)) => Ok(true),
        (Value::List(left), Value::List(right)) if left.len() == right.len() => {
            for (&left, &right) in left.iter().zip(right) {
                if !agree(left, right, depth.deeper()?)? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        _ => Ok(left.is_nullish() || right.is_nullish() || left.equals(right)?),
    }
}

/// The values stay out of the message, as they may be secret.
#[cold]
fn conflict(key: &str, earlier: Value, later: Value) -> Error {
    let earlier = earlier.type_name();
    let later = later.type_name();
    let values = if earlier == later {
        format!("two {later} values that differ")
    } else {
        format!("{earlier} and {later}")
    };
    Error::new(format!(
        "conflicting values for '{key}': {values}; write '=' and not ':' to replace the first"
    ))
}
