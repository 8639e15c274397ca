//! Lists, configs, and the loops that make them.

use std::ops::ControlFlow::{self, Break, Continue};

use crate::code::nodes::{self, EntryOp, Expr, Item, Key, Loop, Pair, Quantifier};
use crate::code::{List, Ref};
use crate::value::{Dict, Entry, Error, Merge, Result, Value, checked_count, fail, growth};

use crate::eval::Release;
use crate::eval::lazy::TOP;
use crate::eval::machine::Machine;
use crate::eval::merge::Conflicts;

/// What a loop does for each item, given whether its filter lets the item pass.
type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Machine<'a>, bool) -> Result<ControlFlow<()>>;

/// What a config is written for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ConfigOf {
    Dict,
    Instance,
}

fn merge(op: EntryOp) -> Merge {
    match op {
        EntryOp::Union => Merge::Union,
        EntryOp::Override => Merge::Override,
        EntryOp::Insert => Merge::Insert,
    }
}

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(crate) fn list(&mut self, items: List<Item>) -> Result<Value<'a>> {
        let mut list = Vec::with_capacity(items.len());
        self.add_items(items, &mut list)?;
        Ok(Value::list(list))
    }

    fn add_items(&mut self, items: List<Item>, list: &mut Vec<Value<'a>>) -> Result<()> {
        for item in self.code.each(items) {
            match item {
                Item::Value { value } => growth::push(list, self.eval(value)?),
                Item::Spread { value, place } => {
                    let more = self.eval(value)?;
                    spread(&more, list).map_err(|error| error.at(place))?;
                }
                Item::If { condition, then, otherwise } => {
                    let items = if self.holds_true(condition)? { then } else { otherwise };
                    self.nested(|this| this.add_items(items, list))?;
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn config(&mut self, config: nodes::Config, of: ConfigOf) -> Result<Dict<'a>> {
        // Directly in a schema's body, the releases differ in whether a key hides an attribute.
        let hides = self.context.frame == TOP
            || self.context.in_lambda
            || match self.settings.release {
                Release::V0_12_3 => false,
                Release::V0_12_5 => true,
                Release::V0_13 => of == ConfigOf::Instance,
            };
        let mark = self.bindings.mark();
        self.open_configs += 1;
        let dict = self.entries(config.entries, hides);
        self.open_configs -= 1;
        self.bindings.leave(mark);
        Ok(dict?.written_at(config.origin))
    }

    fn entries(&mut self, entries: List<nodes::Entry>, hides: bool) -> Result<Dict<'a>> {
        let dict = Dict::with_capacity(entries.len());
        for entry in self.code.each(entries) {
            let (more, place) = match entry {
                nodes::Entry::Fresh { key, op, value, binds } => {
                    let value = self.eval(value)?;
                    if let Some(slot) = binds {
                        self.bind_key(slot, value.clone(), hides);
                    }
                    dict.push(Entry::new(self.code.text(key), merge(op), value));
                    continue;
                }
                nodes::Entry::Pair { pair, binds } => {
                    self.pair(self.code.get(pair), binds, hides, &dict)?;
                    continue;
                }
                nodes::Entry::Spread { value, place } => match self.eval(value)? {
                    Value::Dict(more) => (more, place),
                    Value::None | Value::Undefined => continue,
                    other => return Err(cannot_spread("**", "a dict", &other).at(place)),
                },
                // A branch is a config of its own, but its keys stay bound after it.
                nodes::Entry::If { condition, then, otherwise, place } => {
                    let entries = if self.holds_true(condition)? { then } else { otherwise };
                    (self.nested(|this| this.entries(entries, hides))?, place)
                }
            };
            more.unshared()
                .and_then(|more| self.merge_all(&dict, more, Conflicts::InConfig))
                .map_err(|error| error.at(place))?;
        }
        Ok(dict)
    }

    #[inline(never)]
    fn pair(&mut self, pair: Pair, binds: Option<u32>, hides: bool, dict: &Dict<'a>) -> Result<()> {
        let value = self.eval(pair.value)?;
        let (key, name) = match pair.key {
            Key::Fixed { text } => (self.code.text(text).into(), self.code.text(text)),
            Key::Looped { text, slot } => {
                let name = self.code.text(text);
                (self.bindings.looped(slot).map_or(name.into(), |key| self.key(key)), name)
            }
            Key::Computed { value } => (self.eval(value).map(|key| self.key(key))?, ""),
        };
        let entry = Entry { key, value, merge: merge(pair.op), index: pair.index };
        self.merge_entry(dict, entry, Conflicts::InConfig).map_err(|error| error.at(pair.place))?;
        if let Some(slot) = binds {
            self.bind_key(slot, dict.get(name).unwrap_or_default(), hides);
        }
        Ok(())
    }

    /// `hides` is whether the key hides an attribute of its name.
    fn bind_key(&mut self, slot: u32, value: Value<'a>, hides: bool) {
        if hides {
            self.bindings.bind(slot, value, self.context.frame);
        } else {
            self.bindings.bind_under(slot, value, self.context.frame);
        }
    }

    #[inline(never)]
    pub(crate) fn list_comprehension(
        &mut self,
        item: Ref<Expr>,
        loops: List<Loop>,
    ) -> Result<Value<'a>> {
        let mut list = Vec::new();
        self.loops(loops, 0, &mut |this| {
            this.eval(item).map(|item| growth::push(&mut list, item))
        })?;
        Ok(Value::list(list))
    }

    #[inline(never)]
    pub(crate) fn dict_comprehension(
        &mut self,
        key: Ref<Expr>,
        op: EntryOp,
        value: Ref<Expr>,
        loops: List<Loop>,
    ) -> Result<Value<'a>> {
        let dict = Dict::default();
        self.loops(loops, 0, &mut |this| {
            let value = this.eval(value)?.unshared()?;
            let key = this.eval(key).map(|key| this.key(key))?;
            this.merge_entry(&dict, Entry::new(key, merge(op), value), Conflicts::InConfig)
        })?;
        Ok(Value::Dict(dict))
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
        self.each_item(clause, &over, &mut |this, passes| {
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
        let mut results = Vec::new();
        let mut keep = Vec::new();
        let mut decided = false;
        self.each_item(clause, &over, &mut |this, passes| {
            let result = if passes { Some(this.eval(body)?) } else { None };
            match kind {
                Quantifier::All | Quantifier::Any => {
                    decided = result
                        .is_some_and(|result| result.is_truthy() == (kind == Quantifier::Any));
                }
                Quantifier::Map => {
                    result.into_iter().for_each(|item| growth::push(&mut results, item))
                }
                Quantifier::Filter => keep.push(result.is_none_or(|result| result.is_truthy())),
            }
            Ok(if decided { Break(()) } else { Continue(()) })
        })?;
        self.bindings.next_round();
        match kind {
            Quantifier::All => Ok(Value::Bool(!decided)),
            Quantifier::Any => Ok(Value::Bool(decided)),
            Quantifier::Map => Ok(Value::list(results)),
            Quantifier::Filter => filtered(over, &keep).map_err(|error| error.at(clause.place)),
        }
    }

    fn each_item(&mut self, clause: Loop, over: &Value<'a>, visit: Visit<'_, 'a>) -> Result<()> {
        let numbered = |(item, at)| match clause.second {
            Some(_) => (Value::Int(at), item),
            None => (item, Value::Undefined),
        };
        match over {
            Value::List(list) => self.each_pair(clause, list.iter().zip(0..).map(numbered), visit),
            Value::Dict(dict) => {
                let pairs = dict.iter().map(|entry| (Value::Str(entry.key), entry.value));
                self.each_pair(clause, pairs, visit)
            }
            Value::Str(text) => {
                let characters = text.chars().map(|c| Value::string(c.to_string()));
                self.each_pair(clause, characters.zip(0..).map(numbered), visit)
            }
            other => {
                let way_out = if other.is_nullish() {
                    "; write 'or []' after it if it may be missing"
                } else {
                    ""
                };
                let message = format!("cannot loop over {}{way_out}", other.type_name());
                Err(Error::new(message).at(clause.place))
            }
        }
    }

    fn each_pair(
        &mut self,
        clause: Loop,
        pairs: impl Iterator<Item = (Value<'a>, Value<'a>)>,
        visit: Visit<'_, 'a>,
    ) -> Result<()> {
        for (first, second) in pairs {
            let flow = self.within(self.context, |this| {
                this.bindings.bind_looped(clause.first, first, this.context.frame);
                if let Some(slot) = clause.second {
                    this.bindings.bind_looped(slot, second, this.context.frame);
                }
                let passes = clause.filter.map_or(Ok(true), |filter| this.holds_true(filter))?;
                visit(this, passes)
            });
            if flow?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// `*more`
fn spread<'a>(more: &Value<'a>, list: &mut Vec<Value<'a>>) -> Result<()> {
    match more {
        Value::List(more) => {
            checked_count(list.len() as u128 + more.len() as u128)?;
            growth::reserve(list, more.len());
            list.extend_from_slice(&more.items());
        }
        Value::Dict(dict) => list.extend(dict.keys().into_iter().map(Value::Str)),
        Value::None | Value::Undefined => {}
        other => return Err(cannot_spread("*", "a list", other)),
    }
    Ok(())
}

/// A deep copy with the items that `filter` keeps.
fn filtered<'a>(over: Value<'a>, keep: &[bool]) -> Result<Value<'a>> {
    fn kept<T>(all: impl Iterator<Item = T>, keep: &[bool]) -> Vec<T> {
        let mut kept = Vec::with_capacity(keep.iter().filter(|keep| **keep).count());
        kept.extend(all.zip(keep).filter(|(_, keep)| **keep).map(|(item, _)| item));
        kept
    }
    let filtered = match over {
        Value::List(list) => Value::list(kept(list.iter(), keep)),
        Value::Dict(dict) => {
            Value::Dict(Dict::new(kept(dict.iter(), keep)).of_schema(dict.instance()))
        }
        _ if keep.contains(&false) => {
            fail!("filter cannot remove from a string; use a comprehension and join")
        }
        text => text,
    };
    filtered.unshared()
}

#[cold]
fn cannot_spread(operator: &str, wanted: &str, found: &Value) -> Error {
    Error::new(format!("'{operator}' needs {wanted}, not {}", found.type_name()))
}
