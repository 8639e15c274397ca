//! Static types, and the inference of those that empty lists and generic functions leave open.

use std::fmt;

use bumpalo::Bump;

use crate::value::names;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type<'a> {
    /// Known only when the expression runs.
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Timestamp,
    Duration,
    /// The type of types.
    Kind,
    State,
    Resource,
    List(&'a Type<'a>),
    Map(&'a Type<'a>, &'a Type<'a>),
    Optional(&'a Type<'a>),
    /// An index into [`Inference`]; in a signature, a type parameter.
    Open(usize),
}

impl Type<'_> {
    fn is_nullable(self) -> bool {
        matches!(self, Self::Null | Self::State | Self::Resource | Self::Timestamp | Self::Duration)
    }

    fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Dyn | Self::Open(_), _) => true,
            (Self::List(a), Self::List(b)) | (Self::Optional(a), Self::Optional(b)) => a.covers(*b),
            (Self::Map(a, x), Self::Map(b, y)) => a.covers(*b) && x.covers(*y),
            _ => self == other,
        }
    }

    fn or_wider(self, other: Self) -> Self {
        if self.covers(other) { self } else { other }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dyn | Self::Open(_) => "dyn",
            Self::Null => "null_type",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Timestamp => names::TIMESTAMP,
            Self::Duration => names::DURATION,
            Self::Kind => "type",
            Self::State => names::STATE,
            Self::Resource => names::RESOURCE,
            Self::List(item) => return write!(f, "list({item})"),
            Self::Optional(held) => return write!(f, "optional_type({held})"),
            Self::Map(key, value) => return write!(f, "map({key}, {value})"),
        })
    }
}

/// What is known so far of each open type.
pub struct Inference<'a> {
    bump: &'a Bump,
    known: Vec<Option<Type<'a>>>,
    /// What the match under way has overwritten, to put back if it fails.
    undo: Vec<(usize, Option<Type<'a>>)>,
}

impl<'a> Inference<'a> {
    pub fn new(bump: &'a Bump) -> Self {
        Self { bump, known: Vec::new(), undo: Vec::new() }
    }

    pub fn open(&mut self) -> Type<'a> {
        self.known.push(None);
        Type::Open(self.known.len() - 1)
    }

    /// Fills in what is known.
    pub fn resolve(&self, of: Type<'a>) -> Type<'a> {
        self.replace(of, &|index| {
            self.known[index].map_or(Type::Open(index), |known| self.resolve(known))
        })
    }

    /// Puts a type in the place of each open one.
    pub fn replace(&self, within: Type<'a>, by: &dyn Fn(usize) -> Type<'a>) -> Type<'a> {
        let inner = |part: &Type<'a>| &*self.bump.alloc(self.replace(*part, by));
        match within {
            Type::Open(index) => by(index),
            Type::List(item) => Type::List(inner(item)),
            Type::Map(key, value) => Type::Map(inner(key), inner(value)),
            Type::Optional(held) => Type::Optional(inner(held)),
            plain => plain,
        }
    }

    /// Whether each type fits its partner. Only then is anything learnt from them.
    pub fn fit(&mut self, pairs: &[(Type<'a>, Type<'a>)]) -> bool {
        self.undo.clear();
        let all_fit = pairs.iter().all(|(given, wanted)| self.unify(*given, *wanted));
        if !all_fit {
            for (index, before) in self.undo.drain(..).rev() {
                self.known[index] = before;
            }
        }
        all_fit
    }

    /// The type of a literal's items.
    pub fn common(&mut self, so_far: Option<Type<'a>>, next: Type<'a>) -> Type<'a> {
        match so_far {
            None => next,
            Some(so_far) if self.fit(&[(so_far, next)]) => so_far.or_wider(next),
            Some(_) => Type::Dyn,
        }
    }

    fn unify(&mut self, given: Type<'a>, wanted: Type<'a>) -> bool {
        if let Type::Open(index) = wanted {
            if self.learn(index, given) {
                return true;
            } else if self.known[index].is_some() {
                return false;
            }
        }
        match (given, wanted) {
            (Type::Open(index), _) => self.learn(index, wanted),
            (Type::Dyn, _) | (_, Type::Dyn) => true,
            (Type::Null, other) | (other, Type::Null) => other.is_nullable(),
            (Type::List(a), Type::List(b)) | (Type::Optional(a), Type::Optional(b)) => {
                self.unify(*a, *b)
            }
            (Type::Map(a, x), Type::Map(b, y)) => self.unify(*a, *b) && self.unify(*x, *y),
            _ => given == wanted,
        }
    }

    /// Lets an open type stand for `seen` too, if it can.
    fn learn(&mut self, index: usize, seen: Type<'a>) -> bool {
        let before = self.known[index];
        let wider = match before {
            _ if seen == Type::Open(index) || before == Some(seen) => return true,
            Some(known) if self.unify(seen, known) => seen.or_wider(known),
            Some(_) => return false,
            None => seen,
        };
        if self.mentions(wider, index) {
            return before.is_some();
        }
        self.undo.push((index, self.known[index].replace(wider)));
        true
    }

    fn mentions(&self, within: Type<'a>, index: usize) -> bool {
        match within {
            Type::Open(other) => {
                other == index || self.known[other].is_some_and(|known| self.mentions(known, index))
            }
            Type::List(item) | Type::Optional(item) => self.mentions(*item, index),
            Type::Map(key, value) => self.mentions(*key, index) || self.mentions(*value, index),
            _ => false,
        }
    }
}
