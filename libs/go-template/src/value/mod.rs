//! Go's `any`, as templates meet it.

mod list;
mod map;
mod print;
mod record;

pub use self::list::{List, ListKind};
pub use self::map::{Map, MapKind, Members};
pub(crate) use self::record::COMPLEX;
pub use self::record::{Class, Form, Record};
use crate::{Arena, Result, fail};

/// A value with its Go type, which decides what functions take it and how it prints.
#[derive(Clone, Copy)]
pub enum Value<'a> {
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
    String(&'a [u8]),
    /// `[]byte`.
    Bytes(&'a [u8]),
    /// Any other slice.
    List(&'a List<'a>),
    /// A map with string keys.
    Map(&'a Map<'a>),
    /// `map[any]any`, in the order of its keys. Only YAML makes one, and nothing changes it.
    Pairs(&'a [(Value<'a>, Value<'a>)]),
    /// A value of a named type.
    Record(&'a Record<'a>),
}

type Pairs<'a> = Box<dyn Iterator<Item = (Value<'a>, Value<'a>)> + 'a>;

impl<'a> Value<'a> {
    /// A string, copied into the arena.
    pub fn text(arena: &'a Arena, text: impl AsRef<[u8]>) -> Self {
        Self::String(arena.alloc_slice_copy(text.as_ref()))
    }

    /// What `%T` prints.
    pub fn type_name(self) -> &'static str {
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
    pub fn kind_name(self) -> &'static str {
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
    pub fn underlying(self) -> Self {
        match self {
            Self::Record(record) if record.class.form == Form::Scalar => record.values[0],
            _ => self,
        }
    }

    /// Whether it is `nil` with no type.
    pub fn is_nil(self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    pub(crate) fn or_missing(self) -> Self {
        if self.is_nil() { Self::Missing } else { self }
    }

    /// Whether `if` takes it: it is not zero, empty or `nil`.
    pub fn is_true(self) -> bool {
        match self.underlying() {
            Self::Missing | Self::Nil => false,
            Self::Bool(truth) => truth,
            Self::String(text) => !text.is_empty(),
            Self::Float(number) => number != 0.0,
            Self::Record(_) => true,
            other => other.length().map_or(other.as_integer() != Some(0), |length| length > 0),
        }
    }

    /// What `len` gives.
    pub fn length(self) -> Option<usize> {
        match self.underlying() {
            Self::String(bytes) | Self::Bytes(bytes) => Some(bytes.len()),
            Self::List(list) => Some(list.items().len()),
            Self::Map(map) => Some(map.count()),
            Self::Pairs(pairs) => Some(pairs.len()),
            _ => None,
        }
    }

    /// An integer of any type.
    pub fn as_integer(self) -> Option<i128> {
        match self.underlying() {
            Self::Int(number) | Self::Int64(number) => Some(number.into()),
            Self::Uint64(number) => Some(number.into()),
            Self::Byte(number) => Some(number.into()),
            _ => None,
        }
    }

    /// A `string`.
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        if let Self::String(bytes) = self { Some(bytes) } else { None }
    }

    /// A `string` that is UTF-8.
    pub fn as_str(self) -> Option<&'a str> {
        bulkhead_scan::as_str(self.as_bytes()?)
    }

    /// A map with string keys.
    pub fn as_map(self) -> Option<&'a Map<'a>> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// A member, if this is a map with string keys that has it.
    pub fn get(self, key: &str) -> Option<Self> {
        self.as_map()?.get(key.as_bytes())
    }

    pub(crate) fn look_up(self, pairs: &[(Self, Self)]) -> Option<Self> {
        pairs.iter().find(|(key, _)| key.deep_equals(self)).map(|(_, value)| *value)
    }

    /// The keys and items that `range` visits.
    pub(crate) fn iterate(self) -> Result<Pairs<'a>> {
        let indexes = (0..).map(Self::Int);
        Ok(match self.underlying() {
            Self::Missing | Self::Nil => Box::new(std::iter::empty()),
            Self::Int(count) => Box::new(indexes.zip((0..count).map(Self::Int))),
            Self::Int64(count) => Box::new(indexes.zip((0..count).map(Self::Int64))),
            Self::Uint64(count) => Box::new(indexes.zip((0..count).map(Self::Uint64))),
            Self::Byte(count) => Box::new(indexes.zip((0..count).map(Self::Byte))),
            Self::Bytes(bytes) => Box::new(indexes.zip(bytes.iter().copied().map(Self::Byte))),
            Self::List(list) => Box::new(indexes.zip(list.items())),
            Self::Map(map) => {
                Box::new(map.entries().into_iter().map(|(key, value)| (Self::String(key), value)))
            }
            Self::Pairs(pairs) => Box::new(pairs.iter().copied()),
            _ => fail!("range cannot iterate over {}", self.type_name()),
        })
    }

    /// `reflect.DeepEqual`, for which `int` and `int64` differ.
    pub fn deep_equals(self, other: Self) -> bool {
        let equal = |(a, b): (Self, Self)| a.deep_equals(b);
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
                alike() && a.is_nil() == b.is_nil() && a.items().zip(b.items()).all(equal)
            }
            (Self::Map(a), Self::Map(b)) => {
                let shared = |(key, value)| b.get(key).is_some_and(|other| equal((value, other)));
                alike() && a.is_nil() == b.is_nil() && a.entries().into_iter().all(shared)
            }
            (Self::Pairs(a), Self::Pairs(b)) => {
                alike() && a.iter().zip(b).all(|(a, b)| equal((a.0, b.0)) && equal((a.1, b.1)))
            }
            (Self::Record(a), Self::Record(b)) => {
                alike() && a.values.iter().zip(b.values).all(|(a, b)| equal((*a, *b)))
            }
            _ => false,
        }
    }

    /// A copy that shares no map with this value.
    #[must_use]
    pub fn deep_copy(self, arena: &'a Arena) -> Self {
        match self {
            Self::Map(map) if !map.is_nil() => {
                map.copy(arena, map.kind(), |value| value.deep_copy(arena))
            }
            Self::List(list) if !list.is_nil() => {
                List::of(arena, list.kind(), list.items().map(|item| item.deep_copy(arena)))
            }
            Self::Pairs(pairs) => Self::Pairs(arena.alloc_slice_fill_iter(
                pairs.iter().map(|(key, value)| (*key, value.deep_copy(arena))),
            )),
            _ => self,
        }
    }
}

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.as_bytes())
    }
}
