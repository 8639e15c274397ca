//! What an expression can give.

use crate::signatures::Native;

use crate::value::{Arena, Dict};

/// Any KCL value.
#[derive(Clone, Copy, Debug, Default)]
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
    Quantity(&'a Quantity<'a>),
    /// `"a"`
    Str(&'a str),
    /// `[1]`
    List(&'a [Value<'a>]),
    /// `{a = 1}`, or an instance of a schema.
    Dict(&'a Dict<'a>),
    /// Anything that can be called.
    Function(&'a Function<'a>),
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
#[derive(Clone, Copy, Debug)]
pub enum Function<'a> {
    /// A function of the library.
    Native(Native),
    /// A method, with its string.
    Method(Native, &'a str),
    /// A lambda.
    Closure {
        /// Its definition.
        code: u32,
        /// The slots that it reads from around it, and their values when it was made.
        captured: &'a [(u32, Value<'a>)],
        /// The instance in whose body it was made, as the evaluator numbers them.
        owner: Option<u32>,
    },
    /// A schema.
    Schema(u32),
    /// A schema's `instances`.
    Instances(u32),
}

/// What a call passes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arguments<'a> {
    /// By position.
    pub positional: &'a [Value<'a>],
    /// By keyword.
    pub named: &'a [(&'a str, Value<'a>)],
}

impl<'a> Arguments<'a> {
    /// The argument for the parameter that has this position and name.
    pub fn get(&self, position: usize, name: &str) -> Option<Value<'a>> {
        let named = self.named.iter().rfind(|(key, _)| *key == name);
        named.map(|&(_, value)| value).or_else(|| self.positional.get(position).copied())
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
    /// A string with a copy of this text.
    pub fn string(arena: &'a Arena, text: &str) -> Self {
        Self::Str(arena.alloc_str(text))
    }

    /// A list with a copy of these items.
    pub fn list(arena: &'a Arena, items: &[Self]) -> Self {
        Self::List(arena.alloc_slice_copy(items))
    }

    /// Whether this is `None` or `Undefined`.
    pub fn is_nullish(self) -> bool {
        matches!(self, Self::None | Self::Undefined)
    }

    /// Whether `if` takes this as true.
    #[inline]
    pub fn is_truthy(self) -> bool {
        match self {
            Self::Undefined | Self::None => false,
            Self::Bool(value) => value,
            Self::Int(value) => value != 0,
            Self::Float(value) => value != 0.0,
            Self::Quantity(quantity) => quantity.count != 0,
            Self::Str(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::Dict(dict) => !dict.is_empty(),
            Self::Function(_) => true,
        }
    }

    /// The name of its type, as messages give it.
    pub fn type_name(self) -> &'a str {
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
            Self::Function(Function::Schema(_)) => "type",
            Self::Function(_) => "function",
        }
    }
}
