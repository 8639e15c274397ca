//! Go's `any`, as templates meet it.

mod entries;
mod list;
mod map;
mod memory;
mod pairs;
mod print;
mod record;
mod text;

use std::rc::Rc;

pub use self::list::{List, ListKind};
pub use self::map::{Map, MapKind};
use self::memory::Container;
pub(crate) use self::memory::reserve;
pub use self::pairs::Pairs;
pub(crate) use self::print::sprintf;
pub(crate) use self::record::COMPLEX;
pub use self::record::{Class, Form, Record};
pub use self::text::Text;
use crate::{Result, fail};

/// A value with its Go type, which decides what functions take it and how it prints. A clone
/// shares its content, which is freed with the last one.
#[derive(Clone)]
pub enum Value {
    /// No value at all: a missing key, or a pipeline that gave `nil`. Its fields are missing too.
    Missing,
    /// A `nil` in a map or a list. It has no fields.
    Nil,
    /// `bool`.
    Bool(bool),
    /// `int`: a literal, an index or a length.
    Int(i64),
    /// `int64`: a whole number from the request, or from arithmetic.
    Int64(i64),
    /// `uint64`.
    Uint64(u64),
    /// `uint8`.
    Byte(u8),
    /// `float64`.
    Float(f64),
    /// `string`, which need not be UTF-8.
    String(Text),
    /// `[]byte`.
    Bytes(Text),
    /// Any other slice.
    List(List),
    /// A map with string keys.
    Map(Map),
    /// `map[any]any`.
    Pairs(Rc<Pairs>),
    /// A value of a named type.
    Record(Rc<Record>),
}

impl Value {
    /// A string.
    pub fn text(text: impl Into<Text>) -> Self {
        Self::String(text.into())
    }

    /// What `%T` prints.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "<nil>",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Uint64(_) => "uint64",
            Self::Byte(_) => "uint8",
            Self::Float(_) => "float64",
            Self::String(_) => "string",
            Self::Bytes(_) => "[]uint8",
            Self::List(list) => list.kind().type_name(),
            Self::Map(map) => map.kind().type_name(),
            Self::Pairs(_) => "map[interface {}]interface {}",
            Self::Record(record) => record.class.name,
        }
    }

    /// The name of its `reflect.Kind`.
    pub fn kind_name(&self) -> &'static str {
        match self.underlying() {
            Self::Missing | Self::Nil => "invalid",
            Self::Bytes(_) | Self::List(_) => "slice",
            Self::Map(_) | Self::Pairs(_) => "map",
            Self::Record(record) if record.class.name.starts_with('*') => "ptr",
            Self::Record(record) if record.class.name.contains('.') => "struct",
            other => other.type_name(),
        }
    }

    /// The plain value under a named string or number; any other value as it is.
    #[must_use]
    pub fn underlying(&self) -> &Self {
        match self {
            Self::Record(record) if record.class.form == Form::Scalar => &record.values[0],
            _ => self,
        }
    }

    /// Whether it is `nil` with no type.
    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    pub(crate) fn or_missing(self) -> Self {
        if self.is_nil() { Self::Missing } else { self }
    }

    /// Whether `if` takes it: it is not zero, empty or `nil`.
    pub fn is_true(&self) -> bool {
        match self.underlying() {
            Self::Missing | Self::Nil => false,
            Self::Bool(truth) => *truth,
            Self::String(text) => !text.is_empty(),
            Self::Float(number) => *number != 0.0,
            Self::Record(_) => true,
            other => other.length().map_or(other.as_integer() != Some(0), |length| length > 0),
        }
    }

    /// What `len` gives.
    pub fn length(&self) -> Option<usize> {
        match self.underlying() {
            Self::String(bytes) | Self::Bytes(bytes) => Some(bytes.len()),
            Self::List(list) => Some(list.count()),
            Self::Map(map) => Some(map.count()),
            Self::Pairs(pairs) => Some(pairs.0.len()),
            _ => None,
        }
    }

    /// An integer of any type.
    pub fn as_integer(&self) -> Option<i128> {
        match self.underlying() {
            Self::Int(number) | Self::Int64(number) => Some((*number).into()),
            Self::Uint64(number) => Some((*number).into()),
            Self::Byte(number) => Some((*number).into()),
            _ => None,
        }
    }

    /// A `string`.
    pub fn as_text(&self) -> Option<&Text> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// A `string`'s bytes.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        Some(self.as_text()?)
    }

    /// A `string` that is UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        bulkhead_scan::as_str(self.as_bytes()?)
    }

    /// A map with string keys.
    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// A member, if this is a map with string keys that has it.
    pub fn get(&self, key: &str) -> Option<Self> {
        self.as_map()?.get(key.as_bytes())
    }

    /// The keys and members of any map.
    pub(crate) fn pairs(&self) -> Option<Vec<(Self, Self)>> {
        match self {
            Self::Map(map) => Some(
                map.entries().into_iter().map(|(key, value)| (Self::String(key), value)).collect(),
            ),
            Self::Pairs(pairs) => Some(pairs.0.clone()),
            _ => None,
        }
    }

    /// A record is none: it holds no map or list.
    fn container(&self) -> Option<Rc<dyn Container>> {
        match self {
            Self::List(list) => Some(list.array.clone()),
            Self::Map(map) => Some(map.0.clone()),
            Self::Pairs(pairs) => Some(pairs.clone()),
            _ => None,
        }
    }

    /// The keys and items that `range` visits.
    pub(crate) fn iterate(&self) -> Result<Box<dyn Iterator<Item = (Self, Self)> + '_>> {
        let indexes = (0..).map(Self::Int);
        Ok(match self.underlying() {
            Self::Missing | Self::Nil => Box::new(std::iter::empty()),
            Self::Int(count) => Box::new(indexes.zip((0..*count).map(Self::Int))),
            Self::Int64(count) => Box::new(indexes.zip((0..*count).map(Self::Int64))),
            Self::Uint64(count) => Box::new(indexes.zip((0..*count).map(Self::Uint64))),
            Self::Byte(count) => Box::new(indexes.zip((0..*count).map(Self::Byte))),
            Self::Bytes(bytes) => Box::new(indexes.zip(bytes.iter().copied().map(Self::Byte))),
            Self::List(list) => {
                Box::new(indexes.zip((0..list.count()).map(|at| list.items()[at].clone())))
            }
            other if let Some(pairs) = other.pairs() => Box::new(pairs.into_iter()),
            _ => fail!("range cannot iterate over {}", self.type_name()),
        })
    }

    /// `reflect.DeepEqual`, for which `int` and `int64` differ.
    pub fn deep_equals(&self, other: &Self) -> bool {
        let equal = |a: &[Self], b: &[Self]| a.iter().zip(b).all(|(a, b)| a.deep_equals(b));
        let alike = || self.type_name() == other.type_name() && self.length() == other.length();
        match (self, other) {
            (Self::Missing | Self::Nil, _) => other.is_nil(),
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) | (Self::Int64(a), Self::Int64(b)) => a == b,
            (Self::Uint64(a), Self::Uint64(b)) => a == b,
            (Self::Byte(a), Self::Byte(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::String(a), Self::String(b)) | (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::List(a), Self::List(b)) => {
                alike() && a.is_nil() == b.is_nil() && equal(&a.items(), &b.items())
            }
            (Self::Map(a), Self::Map(b)) => {
                let shared = |(key, value): &(Text, Self)| {
                    b.get(key).is_some_and(|other| value.deep_equals(&other))
                };
                alike() && a.is_nil() == b.is_nil() && a.entries().iter().all(shared)
            }
            (Self::Pairs(a), Self::Pairs(b)) => {
                let mut pairs = a.0.iter().zip(&b.0);
                alike() && pairs.all(|(a, b)| a.0.deep_equals(&b.0) && a.1.deep_equals(&b.1))
            }
            (Self::Record(a), Self::Record(b)) => alike() && equal(&a.values, &b.values),
            _ => false,
        }
    }

    /// A copy that shares no map with this value.
    #[must_use]
    pub fn deep_copy(&self) -> Self {
        match self {
            Self::Map(map) if !map.is_nil() => map.copy(map.kind(), Self::deep_copy),
            Self::List(list) if !list.is_nil() => {
                List::of(list.kind(), list.items().iter().map(Self::deep_copy))
            }
            Self::Pairs(pairs) => {
                let copies = pairs.0.iter().map(|(key, value)| (key.clone(), value.deep_copy()));
                Self::Pairs(Rc::new(Pairs(copies.collect())))
            }
            _ => self.clone(),
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<&'static str> for Value {
    fn from(text: &'static str) -> Self {
        Self::String(Text::constant(text))
    }
}
