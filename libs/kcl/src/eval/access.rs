//! The parts of a value: reading them, and assigning into them.

use crate::code::nodes::{Expr, Type};
use crate::code::{List, Ref};
use crate::signatures::{Native, Owner};
use crate::source::did_you_mean;
use crate::value::{Depth, Dict, DictBuilder, Entry, Error, Function, Merge, Result, Value, fail};

use crate::eval::machine::Machine;

impl<'a> Machine<'a> {
    pub(crate) fn member(
        &self,
        of: Value<'a>,
        name: &str,
        method: Option<Native>,
    ) -> Result<Value<'a>> {
        let function = match (of, method) {
            (Value::Dict(dict), _) => {
                return match (dict.get(name), dict.instance()) {
                    (None, Some(instance)) => Err(self.no_attribute(instance.schema, name)),
                    (value, _) => Ok(value.unwrap_or_default()),
                };
            }
            (Value::Str(text), Some(method)) => Function::Method(method, text),
            (Value::Function(&Function::Schema(schema)), _) if name == "instances" => {
                Function::Instances(schema)
            }
            (Value::Function(&Function::Schema(schema)), _) => {
                let nested = self.schema_of_attribute(schema, name);
                Function::Schema(nested.ok_or_else(|| no_member(of, name))?)
            }
            _ => return Err(no_member(of, name)),
        };
        Ok(Value::Function(self.arena.alloc(function)))
    }

    /// The schema that `Box.spec {...}` makes: the declared type of that attribute.
    fn schema_of_attribute(&self, schema: u32, name: &str) -> Option<u32> {
        let schema = self.schema(schema);
        let index = self.attribute_index(schema.by_name, name)?;
        match self.code.get(self.code.nth(schema.attributes, index).ty?) {
            Type::Schema { schema } => Some(schema),
            _ => None,
        }
    }

    pub(crate) fn index(&self, of: Value<'a>, index: Value<'a>) -> Result<Value<'a>> {
        match (of, index) {
            (Value::Dict(dict), Value::Str(key)) => Ok(dict.get(key).unwrap_or_default()),
            (Value::Dict(_), _) => Ok(Value::Undefined),
            (Value::List(items), Value::Int(index)) => Ok(items[position(index, items.len())?]),
            (Value::Str(text), Value::Int(index)) => {
                let mut characters =
                    text.char_indices().map(|(at, c)| &text[at..at + c.len_utf8()]);
                let found = match usize::try_from(index) {
                    Ok(index) => characters.nth(index),
                    Err(_) => {
                        usize::try_from(!index).ok().and_then(|back| characters.nth_back(back))
                    }
                };
                found.map(Value::Str).ok_or_else(|| out_of_range(index, text.chars().count()))
            }
            (Value::None | Value::Undefined, _) => {
                fail!("cannot index {}; write '?[' if the value may be missing", of.type_name())
            }
            _ => fail!("cannot index {} with {}", of.type_name(), index.type_name()),
        }
    }

    #[inline(never)]
    pub(crate) fn slice(
        &mut self,
        of: Value<'a>,
        bounds: List<Option<Ref<Expr>>>,
    ) -> Result<Value<'a>> {
        let mut numbers = [None; 3];
        for (number, bound) in numbers.iter_mut().zip(self.code.each(bounds)) {
            *number = match bound.map(|bound| self.eval(bound)).transpose()? {
                Some(Value::Int(bound)) => Some(bound),
                None | Some(Value::None | Value::Undefined) => None,
                Some(other) => fail!("a slice's bounds must be int, not {}", other.type_name()),
            };
        }
        match of {
            Value::List(items) => {
                let picked = positions(numbers, items.len())?.map(|at| items[at]);
                Ok(Value::List(self.arena.alloc_slice_fill_iter(picked)))
            }
            Value::Str(text) => {
                let characters: Vec<char> = text.chars().collect();
                let picked: String =
                    positions(numbers, characters.len())?.map(|at| characters[at]).collect();
                Ok(Value::string(self.arena, &picked))
            }
            _ => fail!("cannot slice {}; only a list or a string can be sliced", of.type_name()),
        }
    }

    /// `whole`, with `value` at `path`. Where `grows`, a missing dict on the way is made.
    pub(crate) fn replace(
        &mut self,
        whole: Value<'a>,
        path: &[Value<'a>],
        value: Value<'a>,
        grows: bool,
    ) -> Result<Value<'a>> {
        let Some((&step, rest)) = path.split_first() else { return Ok(value) };
        self.nested(|this| match (whole, step) {
            (Value::Dict(dict), Value::Str(key)) => {
                this.replace_entry(dict, key, rest, value, grows || dict.grows())
            }
            (Value::None | Value::Undefined, Value::Str(key)) if grows => {
                this.replace_entry(Dict::new(this.arena, &[]), key, rest, value, grows)
            }
            (Value::List(items), Value::Int(index)) => {
                let at = position(index, items.len())?;
                let items = this.arena.alloc_slice_copy(items);
                items[at] = this.replace(items[at], rest, value, grows)?;
                Ok(Value::List(items))
            }
            (Value::None | Value::Undefined, Value::Str(key)) => {
                fail!(
                    "cannot set '{key}' in {}; assign '{{}}' to what holds it first",
                    whole.type_name()
                )
            }
            _ => fail!(
                "cannot assign into {} with an index that is {}",
                whole.type_name(),
                step.type_name()
            ),
        })
    }

    fn replace_entry(
        &mut self,
        dict: &'a Dict<'a>,
        key: &'a str,
        rest: &[Value<'a>],
        value: Value<'a>,
        grows: bool,
    ) -> Result<Value<'a>> {
        let value = self.replace(dict.get(key).unwrap_or_default(), rest, value, grows)?;
        let mut changed = DictBuilder::from_dict(self.arena, dict, 1);
        match changed.entry(key) {
            Some(entry) => entry.value = value,
            None => changed.push(Entry::new(key, Merge::Union, value)),
        }
        let changed = changed.finish().growing(grows).of_schema(dict.instance());
        let changed = match dict.instance() {
            Some(instance) if rest.is_empty() => {
                let keys = instance.config.entries().iter().map(|entry| entry.key);
                self.remake(instance, changed, keys.chain([key]))?
            }
            _ => Value::Dict(changed),
        };
        match changed {
            Value::Dict(changed) if self.program.mutates_arguments => {
                dict.become_like(changed);
                Ok(Value::Dict(dict))
            }
            _ => Ok(changed),
        }
    }

    /// A copy, if a lambda of this program could change the value in place.
    pub(crate) fn unshared(&self, value: Value<'a>) -> Result<Value<'a>> {
        if self.program.mutates_arguments {
            self.deep_copy(value, Depth::default())
        } else {
            Ok(value)
        }
    }

    fn deep_copy(&self, value: Value<'a>, depth: Depth) -> Result<Value<'a>> {
        match value {
            Value::List(items) => {
                let items = self.arena.alloc_slice_copy(items);
                for item in items.iter_mut() {
                    *item = self.deep_copy(*item, depth.deeper()?)?;
                }
                Ok(Value::List(items))
            }
            Value::Dict(dict) => {
                if let Some(copy) = dict.unread_copy() {
                    return Ok(Value::Dict(copy));
                }
                let entries = self.arena.alloc_slice_copy(dict.entries());
                for entry in entries.iter_mut() {
                    entry.value = self.deep_copy(entry.value, depth.deeper()?)?;
                }
                Ok(Value::Dict(
                    Dict::new(self.arena, entries).of_schema(dict.instance()).growing(dict.grows()),
                ))
            }
            _ => Ok(value),
        }
    }
}

#[cold]
fn no_member(of: Value, name: &str) -> Error {
    let way_out = match of {
        Value::None | Value::Undefined => format!("; write '?.{name}' if the value may be missing"),
        Value::Str(_) => did_you_mean(
            name,
            Native::owned_by(Owner::Str).iter().map(|method| method.signature().name),
        ),
        _ => String::new(),
    };
    Error::new(format!("cannot read '{name}' of {}{way_out}", of.type_name()))
}

#[cold]
fn out_of_range(index: i64, length: usize) -> Error {
    let mut error = Error::new(format!("index {index} is out of range for a length of {length}"));
    error.0.said = Some(format!("list index out of range: {index}"));
    error
}

/// A negative index counts from the end.
fn position(index: i64, length: usize) -> Result<usize> {
    let at = if index < 0 { index + length as i64 } else { index };
    usize::try_from(at).ok().filter(|&at| at < length).ok_or_else(|| out_of_range(index, length))
}

/// The positions that `[start:stop:step]` picks.
fn positions(
    [start, stop, step]: [Option<i64>; 3],
    length: usize,
) -> Result<impl ExactSizeIterator<Item = usize>> {
    let length = length as i64;
    let step = match step.unwrap_or(1) {
        0 => fail!("a slice's step cannot be zero"),
        step => step.clamp(-length - 1, length + 1),
    };
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let within = |bound: i64| if bound < 0 { bound + length } else { bound }.clamp(low, high);
    let (first, end) = if step > 0 { (low, high) } else { (high, low) };
    let start = start.map_or(first, within);
    let stop = stop.map_or(end, within);
    let count = (((stop - start) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs());
    Ok((0..count as usize).map(move |nth| (start + nth as i64 * step) as usize))
}
