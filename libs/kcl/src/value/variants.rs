//! What an expression can give.

use std::rc::Rc;

use crate::signatures::Native;
use crate::value::release::{Holder, release};
use crate::value::{Dict, List, Str};

/// Any KCL value.
#[derive(Clone, Debug, Default)]
pub enum Value<'a> {
    /// `Undefined`: it stays in a list or a dict, and is left out of any output.
    #[default]
    Undefined,
    /// `None`
    None,
    /// `True`
    Bool(bool),
    /// `1`
    Int(i64),
    /// `1.0`
    Float(f64),
    /// `1Gi`
    Quantity(Rc<Quantity<'a>>),
    /// `"a"`
    Str(Str<'a>),
    /// `[1]`
    List(List<'a>),
    /// `{a = 1}`, or an instance of a schema.
    Dict(Dict<'a>),
    /// Anything that can be called.
    Function(Rc<Function<'a>>),
}

/// A number with a unit.
#[derive(Clone, Copy, Debug)]
pub struct Quantity<'a> {
    /// The number as it was written.
    pub count: i64,
    /// The unit, such as `Gi`.
    pub unit: &'a str,
}

/// Something to call. The numbers are places in the compiled code.
#[derive(Debug)]
pub enum Function<'a> {
    /// A function of the library.
    Native(Native),
    /// A method, with its string.
    Method(Native, Str<'a>),
    /// A lambda.
    Closure(Closure<'a>),
    /// A schema.
    Schema(u32),
    /// A schema's `instances`.
    Instances(u32),
}

/// A lambda, with what it took from where it was made.
#[derive(Debug)]
pub struct Closure<'a> {
    /// The place of its definition in the compiled code.
    pub code: u32,
    /// The slots that it reads from around it, and their values when it was made.
    pub captured: Vec<(u32, Value<'a>)>,
    /// The frame of the instance in whose body it was made, which lasts while this is held.
    pub owner: Option<Rc<u32>>,
}

impl<'a> Holder<'a> for Vec<(u32, Value<'a>)> {
    fn give_up(&mut self, parts: &mut Vec<Value<'a>>) {
        parts.extend(self.drain(..).map(|(_, value)| value));
    }
}

impl Drop for Closure<'_> {
    fn drop(&mut self) {
        release(&mut self.captured);
    }
}

/// What a call passes.
#[derive(Clone, Debug, Default)]
pub struct Arguments<'a> {
    /// By position.
    pub positional: Vec<Value<'a>>,
    /// By keyword.
    pub named: Vec<(&'a str, Value<'a>)>,
}

impl<'a> Arguments<'a> {
    /// The argument for the parameter that has this position and name.
    pub fn get(&self, position: usize, name: &str) -> Option<&Value<'a>> {
        let named = self.named.iter().rfind(|(key, _)| *key == name);
        named.map(|(_, value)| value).or_else(|| self.positional.get(position))
    }
}

impl Quantity<'_> {
    /// The number that it stands for.
    pub fn amount(self) -> f64 {
        let (prefix, base) = match self.unit.strip_suffix('i') {
            Some(prefix) => (prefix, 1024_f64),
            None => (self.unit, 1000_f64),
        };
        let factor = match prefix {
            "n" => 1e-9,
            "u" => 1e-6,
            "m" => 1e-3,
            "M" => base.powi(2),
            "G" => base.powi(3),
            "T" => base.powi(4),
            "P" => base.powi(5),
            _ => base,
        };
        self.count as f64 * factor
    }
}

impl<'a> Value<'a> {
    /// A string that borrows a `&str`, or takes a `String`.
    #[inline]
    pub fn string(text: impl Into<Str<'a>>) -> Self {
        Self::Str(text.into())
    }

    /// A list of these items.
    #[inline]
    pub fn list(items: Vec<Self>) -> Self {
        Self::List(items.into())
    }

    /// Something to call.
    #[inline]
    pub fn function(function: Function<'a>) -> Self {
        Self::Function(Rc::new(function))
    }

    /// Its text, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    /// For a value that can hold others: its address, and how many hold it.
    pub(crate) fn holders(&self) -> Option<(usize, usize)> {
        fn of<T>(shared: &Rc<T>) -> (usize, usize) {
            (Rc::as_ptr(shared).addr(), Rc::strong_count(shared))
        }
        match self {
            Self::List(list) => Some(of(&list.0)),
            Self::Dict(dict) => Some(of(&dict.0)),
            Self::Function(function) => Some(of(function)),
            _ => None,
        }
    }

    /// Whether this is `None` or `Undefined`.
    pub fn is_nullish(&self) -> bool {
        matches!(self, Self::None | Self::Undefined)
    }

    /// Whether `if` takes this as true.
    #[inline]
    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Undefined | Self::None => false,
            Self::Bool(value) => *value,
            Self::Int(value) => *value != 0,
            Self::Float(value) => *value != 0.0,
            Self::Quantity(quantity) => quantity.count != 0,
            Self::Str(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::Dict(dict) => !dict.is_empty(),
            Self::Function(_) => true,
        }
    }

    /// The name of its type, as messages give it.
    pub fn type_name(&self) -> &'a str {
        match self {
            Self::Undefined => "Undefined",
            Self::None => "None",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Quantity(_) => "number_multiplier",
            Self::Str(_) => "str",
            Self::List(_) => "list",
            Self::Dict(dict) => dict.instance().map_or("dict", |instance| instance.name),
            Self::Function(function) if matches!(**function, Function::Schema(_)) => "type",
            Self::Function(_) => "function",
        }
    }
}
