//! The parts of a value: reading them, and assigning into them.

use crate::code::nodes::Expr;
use crate::code::{List, Ref};
use crate::signatures::{Native, Owner};
use crate::source::did_you_mean;
use crate::value::{Dict, Error, Function, Result, Str, Value, fail};

use crate::eval::machine::Machine;

impl<'a> Machine<'a> {
    pub(crate) fn member(
        &self,
        of: &Value<'a>,
        name: &'a str,
        method: Option<Native>,
    ) -> Result<Value<'a>> {
        let function = match (of, method) {
            (Value::Dict(dict), _) => {
                return match dict.get(name) {
                    Some(value) => Ok(value),
                    None => dict.instance().map_or(Ok(Value::Undefined), |instance| {
                        Err(self.no_attribute(instance.schema, &name.into()))
                    }),
                };
            }
            (Value::Str(text), Some(method)) => Function::Method(method, text.clone()),
            (Value::Function(function), _)
                if let Function::Schema(schema) = **function
                    && name == "instances" =>
            {
                Function::Instances(schema)
            }
            _ => return Err(no_member(of, name)),
        };
        Ok(Value::function(function))
    }

    pub(crate) fn index(&self, of: &Value<'a>, index: &Value<'a>) -> Result<Value<'a>> {
        match (of, index) {
            (Value::Dict(dict), Value::Str(key)) => Ok(dict.get(key).unwrap_or_default()),
            (Value::Dict(_), _) => Ok(Value::Undefined),
            (Value::List(list), &Value::Int(index)) => {
                Ok(list.items()[position(index, list.len())?].clone())
            }
            (Value::Str(text), &Value::Int(index)) => {
                let mut characters = text.chars();
                let found = match usize::try_from(index) {
                    Ok(index) => characters.nth(index),
                    Err(_) => {
                        usize::try_from(!index).ok().and_then(|back| characters.nth_back(back))
                    }
                };
                let found = found.ok_or_else(|| out_of_range(index, "the string"))?;
                Ok(Value::string(found.to_string()))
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
        of: &Value<'a>,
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
                let items = items.items();
                let picked = positions(numbers, items.len())?.map(|at| items[at].clone());
                Ok(Value::list(picked.collect()))
            }
            Value::Str(text) if text.is_ascii() => {
                let picked = positions(numbers, text.len())?.map(|at| text.as_bytes()[at]);
                Ok(Value::string(String::from_iter(picked.map(char::from))))
            }
            Value::Str(text) => {
                let characters: Vec<char> = text.chars().collect();
                let picked: String =
                    positions(numbers, characters.len())?.map(|at| characters[at]).collect();
                Ok(Value::string(picked))
            }
            _ => fail!("cannot slice {}; only a list or a string can be sliced", of.type_name()),
        }
    }

    /// The key that a value stands for. Official KCL takes any but a string as the empty one.
    pub(crate) fn key(&self, value: Value<'a>) -> Str<'a> {
        match value {
            // A message names only a borrowed key, and this text may be a value of the request.
            Value::Str(Str::Borrowed(text)) if !self.code.has_text(text) => Str::copy(text),
            Value::Str(text) => text,
            _ => Str::default(),
        }
    }

    /// Puts `value` at `path` in `whole`, for all who hold it. Where `grows`, a missing dict on the
    /// way is made. The result is `whole`, or the dict that was made for it.
    pub(crate) fn replace(
        &mut self,
        whole: Value<'a>,
        path: &[Value<'a>],
        value: Value<'a>,
        grows: bool,
    ) -> Result<Value<'a>> {
        let Some((step, rest)) = path.split_first() else { return Ok(value) };
        self.note_change(&whole, 2);
        self.nested(|this| match (whole, step) {
            (Value::Dict(dict), Value::Str(_)) => {
                let grows = grows || dict.grows();
                this.replace_entry(dict, this.key(step.clone()), rest, value, grows)
            }
            (Value::None | Value::Undefined, Value::Str(_)) if grows => {
                this.replace_entry(Dict::default(), this.key(step.clone()), rest, value, grows)
            }
            (Value::List(list), &Value::Int(index)) => {
                let earlier = list.items()[position(index, list.len())?].clone();
                let item = this.replace(earlier, rest, value, grows)?;
                // An instance that is made again on the way can change the list.
                let at = position(index, list.len())?;
                list.items_mut()[at] = item;
                Ok(Value::List(list))
            }
            (whole @ (Value::None | Value::Undefined), Value::Str(_)) => fail!(
                "cannot set {} in {}; assign '{{}}' to what holds it first",
                this.key(step.clone()).as_key_in_message(),
                whole.type_name()
            ),
            (whole, _) => fail!(
                "cannot assign into {} with an index that is {}",
                whole.type_name(),
                step.type_name()
            ),
        })
    }

    fn replace_entry(
        &mut self,
        dict: Dict<'a>,
        key: Str<'a>,
        rest: &[Value<'a>],
        value: Value<'a>,
        grows: bool,
    ) -> Result<Value<'a>> {
        let value = self.replace(dict.get(&key).unwrap_or_default(), rest, value, grows)?;
        dict.insert(key.clone(), value);
        if grows {
            dict.let_grow();
        }
        if let Some(instance) = dict.instance().filter(|_| rest.is_empty()) {
            let keys = instance.configured.iter().cloned().chain([key]);
            dict.become_like(&self.remake(&instance, &dict, keys)?);
        }
        Ok(Value::Dict(dict))
    }
}

#[cold]
fn no_member(of: &Value, name: &str) -> Error {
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
fn out_of_range(index: i64, of: &str) -> Error {
    let mut error = Error::new(format!("the index is out of range for {of}"));
    error.0.said = Some(format!("list index out of range: {index}"));
    error
}

/// A negative index counts from the end.
fn position(index: i64, length: usize) -> Result<usize> {
    let at = if index < 0 { index + length as i64 } else { index };
    usize::try_from(at)
        .ok()
        .filter(|&at| at < length)
        .ok_or_else(|| out_of_range(index, &format!("a list of length {length}")))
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
