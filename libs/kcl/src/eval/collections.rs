//! Lists, configs, and the loops that make them.

use std::ops::ControlFlow::{self, Break, Continue};

use crate::code::nodes::{self, EntryOp, Expr, Item, Key, Loop, Pair, Quantifier};
use crate::code::{List, Ref};
use crate::value::{Dict, DictBuilder, Entry, Error, Merge, Result, Value, checked_length};
use bumpalo::collections::Vec;

use crate::eval::lazy::TOP;
use crate::eval::machine::Machine;
use crate::eval::merge::Conflicts;

/// What a loop does for each item, given whether its filter lets the item pass.
type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Machine<'a>, bool) -> Result<ControlFlow<()>>;

fn merge(op: EntryOp) -> Merge {
    match op {
        EntryOp::Union => Merge::Union,
        EntryOp::Override => Merge::Override,
        EntryOp::Insert => Merge::Insert,
    }
}

/// Official KCL takes a key of any other type as the empty string.
fn key_text(key: Value<'_>) -> &str {
    if let Value::Str(text) = key { text } else { "" }
}

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(crate) fn list(&mut self, items: List<Item>) -> Result<Value<'a>> {
        let mut list = Vec::with_capacity_in(items.len(), self.arena);
        self.add_items(items, &mut list)?;
        Ok(Value::List(list.into_bump_slice()))
    }

    fn add_items(&mut self, items: List<Item>, list: &mut Vec<'a, Value<'a>>) -> Result<()> {
        for item in self.code.each(items) {
            match item {
                Item::Value { value } => list.push(self.eval(value)?),
                Item::Spread { value, place } => {
                    match self.eval(value)? {
                        Value::List(more) => list.extend_from_slice_copy(more),
                        Value::Dict(dict) => {
                            list.extend(dict.entries().iter().map(|entry| Value::Str(entry.key)))
                        }
                        Value::None | Value::Undefined => {}
                        other => return Err(cannot_spread("*", "a list", other).at(place)),
                    }
                    checked_length(list.len() as u128).map_err(|error| error.at(place))?;
                }
                Item::If { condition, then, otherwise } => {
                    let items = if self.eval(condition)?.is_truthy() { then } else { otherwise };
                    self.nested(|this| this.add_items(items, list))?;
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn config(&mut self, config: nodes::Config) -> Result<&'a Dict<'a>> {
        let mark = self.bindings.mark();
        let dict = self.entries(config.entries);
        self.bindings.leave(mark);
        Ok(dict?.written_at(config.origin))
    }

    fn entries(&mut self, entries: List<nodes::Entry>) -> Result<&'a Dict<'a>> {
        let mut dict = DictBuilder::new(self.arena, entries.len());
        let mut grows = false;
        for entry in self.code.each(entries) {
            let (more, place) = match entry {
                nodes::Entry::Fresh { key, op, value, binds } => {
                    let value = self.eval(value)?;
                    dict.push(Entry::new(self.code.text(key), merge(op), value));
                    if let Some(slot) = binds {
                        self.bind_key(slot, value);
                    }
                    continue;
                }
                nodes::Entry::Pair { pair, binds } => {
                    self.pair(self.code.get(pair), binds, &mut dict)?;
                    continue;
                }
                nodes::Entry::Spread { value, place } => {
                    match self.eval(value).and_then(|value| self.unshared(value))? {
                        Value::Dict(more) => (more, place),
                        Value::None | Value::Undefined => continue,
                        other => return Err(cannot_spread("**", "a dict", other).at(place)),
                    }
                }
                // A branch is a config of its own, but its keys stay bound after it.
                nodes::Entry::If { condition, then, otherwise, place } => {
                    let entries = if self.eval(condition)?.is_truthy() { then } else { otherwise };
                    (self.nested(|this| this.entries(entries))?, place)
                }
            };
            grows |= more.grows();
            self.merge_all(&mut dict, more, Conflicts::InConfig)
                .map_err(|error| error.at(place))?;
        }
        Ok(dict.finish().growing(grows))
    }

    #[inline(never)]
    fn pair(&mut self, pair: Pair, binds: Option<u32>, dict: &mut DictBuilder<'a>) -> Result<()> {
        let value = self.eval(pair.value)?;
        let (key, name) = match pair.key {
            Key::Fixed { text } => (self.code.text(text), self.code.text(text)),
            Key::Looped { text, slot } => {
                let name = self.code.text(text);
                (self.bindings.looped(slot).map_or(name, key_text), name)
            }
            Key::Computed { value } => (key_text(self.eval(value)?), ""),
        };
        let entry = Entry { key, value, merge: merge(pair.op), index: pair.index };
        self.merge_entry(dict, entry, Conflicts::InConfig).map_err(|error| error.at(pair.place))?;
        if let Some(slot) = binds {
            self.bind_key(slot, dict.entry(name).map_or(Value::Undefined, |entry| entry.value));
        }
        Ok(())
    }

    /// Directly in a schema's body, an attribute hides a key of its name.
    fn bind_key(&mut self, slot: u32, value: Value<'a>) {
        match self.context.frame {
            frame if frame == TOP || self.context.in_lambda => {
                self.bindings.bind(slot, value, frame)
            }
            frame => self.bindings.bind_under(slot, value, frame),
        }
    }

    #[inline(never)]
    pub(crate) fn list_comprehension(
        &mut self,
        item: Ref<Expr>,
        loops: List<Loop>,
    ) -> Result<Value<'a>> {
        let mut list = std::vec::Vec::new();
        self.loops(loops, 0, &mut |this| this.eval(item).map(|item| list.push(item)))?;
        Ok(Value::list(self.arena, &list))
    }

    #[inline(never)]
    pub(crate) fn dict_comprehension(
        &mut self,
        key: Ref<Expr>,
        op: EntryOp,
        value: Ref<Expr>,
        loops: List<Loop>,
    ) -> Result<Value<'a>> {
        let mut dict = DictBuilder::new(self.arena, 4);
        self.loops(loops, 0, &mut |this| {
            let value = this.eval(value)?;
            let key = key_text(this.eval(key)?);
            this.merge_entry(&mut dict, Entry::new(key, merge(op), value), Conflicts::InConfig)
        })?;
        Ok(Value::Dict(dict.finish()))
    }

    fn loops(
        &mut self,
        loops: List<Loop>,
        level: u32,
        body: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if level as usize == loops.len() {
            return body(self);
        }
        let clause = self.code.nth(loops, level);
        let over = self.eval(clause.over)?;
        self.each_item(clause, over, &mut |this, passes| {
            if passes { this.loops(loops, level + 1, body).map(Continue) } else { Ok(Continue(())) }
        })
    }

    #[inline(never)]
    pub(crate) fn quantifier(
        &mut self,
        kind: Quantifier,
        clause: Loop,
        body: Ref<Expr>,
    ) -> Result<Value<'a>> {
        let over = self.eval(clause.over)?;
        let mut results = std::vec::Vec::new();
        let mut decided = false;
        self.each_item(clause, over, &mut |this, passes| {
            let result = if passes { Some(this.eval(body)?) } else { None };
            match kind {
                Quantifier::All | Quantifier::Any => {
                    decided = result
                        .is_some_and(|result| result.is_truthy() == (kind == Quantifier::Any));
                }
                Quantifier::Map => results.extend(result),
                Quantifier::Filter => results.push(result.unwrap_or(Value::Bool(true))),
            }
            Ok(if decided { Break(()) } else { Continue(()) })
        })?;
        self.bindings.next_round();
        match kind {
            Quantifier::All => Ok(Value::Bool(!decided)),
            Quantifier::Any => Ok(Value::Bool(decided)),
            Quantifier::Map => Ok(Value::list(self.arena, &results)),
            Quantifier::Filter => {
                self.filtered(over, &results).map_err(|error| error.at(clause.place))
            }
        }
    }

    fn filtered(&self, over: Value<'a>, keep: &[Value<'a>]) -> Result<Value<'a>> {
        fn kept<'a, T: Copy>(arena: &'a bumpalo::Bump, all: &[T], keep: &[Value]) -> &'a [T] {
            let kept = all.iter().zip(keep).filter(|(_, keep)| keep.is_truthy());
            Vec::from_iter_in(kept.map(|(item, _)| *item), arena).into_bump_slice()
        }
        match over {
            Value::List(items) => Ok(Value::List(kept(self.arena, items, keep))),
            Value::Dict(dict) => {
                let entries = kept(self.arena, dict.entries(), keep);
                Ok(Value::Dict(Dict::new(self.arena, entries).of_schema(dict.instance())))
            }
            _ if keep.iter().all(|keep| keep.is_truthy()) => Ok(over),
            _ => {
                Err(Error::new("filter cannot remove from a string; use a comprehension and join"))
            }
        }
    }

    fn each_item(&mut self, clause: Loop, over: Value<'a>, visit: Visit<'_, 'a>) -> Result<()> {
        let (items, entries): (&[Value<'a>], &[Entry<'a>]) = match over {
            Value::List(items) => (items, &[]),
            Value::Dict(dict) => (&[], dict.entries()),
            Value::Str(text) => {
                let characters =
                    text.char_indices().map(|(at, c)| Value::Str(&text[at..at + c.len_utf8()]));
                (Vec::from_iter_in(characters, self.arena).into_bump_slice(), &[])
            }
            other => {
                let way_out = if other.is_nullish() {
                    "; write 'or []' after it if it may be missing"
                } else {
                    ""
                };
                let message = format!("cannot loop over {}{way_out}", other.type_name());
                return Err(Error::new(message).at(clause.place));
            }
        };
        let items = items.iter().zip(0..).map(|(&item, at)| match clause.second {
            Some(_) => (Value::Int(at), item),
            None => (item, Value::Undefined),
        });
        for (first, second) in
            items.chain(entries.iter().map(|entry| (Value::Str(entry.key), entry.value)))
        {
            let flow = self.within(self.context, |this| {
                this.bindings.bind_looped(clause.first, first, this.context.frame);
                if let Some(slot) = clause.second {
                    this.bindings.bind_looped(slot, second, this.context.frame);
                }
                let passes = clause
                    .filter
                    .map_or(Ok(true), |filter| this.eval(filter).map(Value::is_truthy))?;
                visit(this, passes)
            });
            if flow?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

#[cold]
fn cannot_spread(operator: &str, wanted: &str, found: Value) -> Error {
    Error::new(format!("'{operator}' needs {wanted}, not {}", found.type_name()))
}
