//! `|`, `**`, and the operators of a config's entries. A merge changes its left side in place.

use std::rc::Rc;

use crate::value::{
    Depth, Dict, Entry, Error, Instance, List, Merge, Result, Str, Value, checked_count, fail,
    growth,
};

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

impl<'a> Machine<'a> {
    pub(crate) fn merge_all(
        &mut self,
        into: &Dict<'a>,
        more: Dict<'a>,
        conflicts: Conflicts,
    ) -> Result<()> {
        if more.grows() {
            into.let_grow();
        }
        let is_first = into.is_empty();
        for entry in more.into_entries() {
            if is_first && entry.index.is_none() {
                into.push(entry)
            } else {
                self.merge_entry(into, entry, conflicts)?
            }
        }
        Ok(())
    }

    pub(crate) fn merge_entry(
        &mut self,
        into: &Dict<'a>,
        entry: Entry<'a>,
        conflicts: Conflicts,
    ) -> Result<()> {
        match into.get(&entry.key) {
            None if entry.index.is_none() => into.push(entry),
            earlier => {
                if let Some(earlier) = earlier.as_ref().filter(|_| !entry.replaces()) {
                    self.note_change(earlier, 2);
                }
                let slot = entry.with_value(Value::Undefined);
                let value = self.apply(earlier.unwrap_or_default(), entry, conflicts)?;
                into.put(Entry { value, ..slot });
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
            (Merge::Union, None) => self.unify(&entry.key, earlier, entry.value, conflicts),
            _ => self.edit_list(earlier, entry, conflicts).map(Value::List),
        }
    }

    fn edit_list(
        &mut self,
        earlier: Value<'a>,
        entry: Entry<'a>,
        conflicts: Conflicts,
    ) -> Result<List<'a>> {
        let key = || entry.key.as_key_in_message();
        let list = match earlier {
            Value::List(list) => list,
            Value::None | Value::Undefined if entry.merge == Merge::Insert => List::default(),
            _ => fail!(
                "{} must be a list for '+=' or an index, but it is {}",
                key(),
                earlier.type_name()
            ),
        };
        let removed = if entry.merge == Merge::Insert { 0 } else { 1 };
        let position = |length: usize| {
            let at = match entry.index.map(isize::from) {
                None => Some(length),
                Some(index @ 0..) => Some(index as usize),
                Some(index) => length.checked_add_signed(index),
            };
            at.filter(|at| at + removed <= length).ok_or_else(|| {
                let index = entry.index.unwrap_or(0);
                Error::new(format!("{} has {length} items, so it has no index {index}", key()))
            })
        };
        let at = position(list.len())?;
        let added = match (entry.merge, entry.value) {
            // Official KCL does not add a list to itself.
            (Merge::Insert, Value::List(added)) if added.is(&list) => return Ok(list),
            (Merge::Insert, Value::List(added)) => added.items().to_vec(),
            (Merge::Override, Value::Undefined) => Vec::new(),
            (Merge::Insert, missing @ (Value::None | Value::Undefined)) => fail!(
                "'+=' needs a list for {}, not {}; write 'or []' after it if it may be missing",
                key(),
                missing.type_name()
            ),
            (Merge::Insert, other) => {
                fail!("'+=' needs a list for {}, not {}", key(), other.type_name())
            }
            (Merge::Override, value) => vec![value],
            (Merge::Union, value) => {
                vec![self.unify(&entry.key, list.get(at).unwrap_or_default(), value, conflicts)?]
            }
        };
        // Merging into an item can change the list.
        let at = position(list.len())?;
        checked_count(list.len() as u128 + added.len() as u128)?;
        growth::reserve(&mut list.items_mut(), added.len());
        list.items_mut().splice(at..at + removed, added);
        Ok(list)
    }

    /// `key: later`, where the key has the value `earlier`.
    pub(crate) fn unify(
        &mut self,
        key: &Str<'a>,
        earlier: Value<'a>,
        later: Value<'a>,
        conflicts: Conflicts,
    ) -> Result<Value<'a>> {
        if conflicts != Conflicts::LaterWins && !agree(&earlier, &later, Depth::default())? {
            return Err(conflict(key, &earlier, &later));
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
            (Value::None | Value::Undefined, right) => Ok(right),
            (left, Value::None | Value::Undefined) => Ok(left),
            (Value::Dict(left), Value::Dict(right)) => {
                self.nested(|this| this.union_dicts(left, right, conflicts)).map(Value::Dict)
            }
            (Value::List(left), Value::List(right)) => {
                self.nested(|this| this.union_lists(&left, &right, conflicts))?;
                Ok(Value::List(left))
            }
            (
                left @ (Value::List(_) | Value::Dict(_)),
                right @ (Value::List(_) | Value::Dict(_)),
            ) => {
                fail!(
                    "cannot merge {} into {}; use '=' to replace it",
                    right.type_name(),
                    left.type_name()
                )
            }
            (_, right) => Ok(right),
        }
    }

    fn union_lists(
        &mut self,
        left: &List<'a>,
        right: &List<'a>,
        conflicts: Conflicts,
    ) -> Result<()> {
        for (at, later) in right.iter().enumerate() {
            let item = self.union(left.get(at).unwrap_or_default(), later, conflicts)?;
            let mut items = left.items_mut();
            match items.get_mut(at) {
                Some(earlier) => *earlier = item,
                None => growth::push(&mut items, item),
            }
        }
        Ok(())
    }

    fn union_dicts(
        &mut self,
        left: Dict<'a>,
        right: Dict<'a>,
        conflicts: Conflicts,
    ) -> Result<Dict<'a>> {
        if left.is(&right) {
            return Ok(left);
        }
        let origin = left.origin().or(right.origin());
        let left = left.written_at(origin);
        let Some(instance) = left.instance().or_else(|| right.instance()) else {
            self.merge_all(&left, right, conflicts)?;
            return Ok(left);
        };
        self.merge_all(&left, right.clone(), conflicts)?;
        if conflicts == Conflicts::InConfig {
            // When it is made again, an instance has lost the entries, but a dict has kept all.
            if left.is_instance() {
                return Ok(left);
            }
            let instance = Instance { configured: left.keys(), ..Instance::clone(&instance) };
            return Ok(left.of_schema(Some(Rc::new(instance))));
        }
        let keys = match (left.is_instance(), right.instance()) {
            (true, Some(right)) => [&instance.configured[..], &right.configured].concat(),
            (true, None) => [&instance.configured[..], &right.keys()].concat(),
            (false, _) => left.keys(),
        };
        let arguments = right.instance().unwrap_or(instance.clone()).arguments.clone();
        let instance = Instance { arguments, configured: Vec::new(), ..*instance };
        self.remake(&instance, &left, keys.into_iter())
    }

    /// Makes an instance anew, with the configured `keys` of `values`; the rest is computed again.
    pub(crate) fn remake(
        &mut self,
        instance: &Instance<'a>,
        values: &Dict<'a>,
        keys: impl Iterator<Item = Str<'a>>,
    ) -> Result<Dict<'a>> {
        let config = Dict::with_capacity(keys.size_hint().0);
        for key in keys {
            if let Some(value) = values.get(&key) {
                config.put(Entry::new(key, Merge::Override, value));
            }
        }
        let config = config.written_at(values.origin().or(instance.origin));
        self.instantiate(instance.schema, config, instance.arguments.clone())
    }
}

/// Whether two values can be one. Two dicts can, until their entries are merged.
fn agree<'a>(left: &Value<'a>, right: &Value<'a>, depth: Depth) -> Result<bool> {
    match (left, right) {
        (Value::Dict(_), Value::Dict(_)) => Ok(true),
        (Value::List(left), Value::List(right)) if left.len() == right.len() => {
            for (left, right) in left.items().iter().zip(right.items().iter()) {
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
fn conflict(key: &Str, earlier: &Value, later: &Value) -> Error {
    let key = key.as_key_in_message();
    let earlier = earlier.type_name();
    let later = later.type_name();
    let values = if earlier == later {
        format!("two {later} values that differ")
    } else {
        format!("{earlier} and {later}")
    };
    Error::new(format!(
        "conflicting values for {key}: {values}; write '=' and not ':' to replace the first"
    ))
}
