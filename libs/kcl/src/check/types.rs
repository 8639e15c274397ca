//! Static types, and the ways to build them.

use crate::packages::Imported;
use crate::syntax::ast::Literal;

use crate::check::Checker;
use crate::check::schemas::SchemaId;

/// The most nodes that a type has. Variables and aliases can nest a type without end, and double
/// it at each step: this bounds the time and the stack of all that walks one.
const MAX_WEIGHT: u32 = 400;

/// The most members of an inferred union, since each is compared with all the others.
const MAX_MEMBERS: usize = 24;

/// The most keys of a dict whose types are kept, since each `**` and `|` copies them.
pub const MAX_FIELDS: usize = 256;

#[derive(Clone, Copy)]
pub enum Ty<'a> {
    /// A variable of this type takes the type of the next value that it is given.
    Any,
    /// As `Any`, but for good: a type that is over a limit, or in doubt.
    Unknown,
    /// `None` and `Undefined`.
    None,
    Bool,
    Int,
    Float,
    Str,
    /// `units.NumberMultiplier`
    Multiplier,
    /// One string.
    Text(&'a str),
    /// One bool, number or quantity.
    Exact(&'a Literal<'a>),
    List(&'a List<'a>),
    Dict(&'a Dict<'a>),
    /// At least two members, none of them a union.
    Union(&'a Union<'a>),
    Function(&'a Function<'a>),
    /// A schema itself.
    Schema(SchemaId),
    Instance(SchemaId, Known),
    Module(Imported),
}

/// How a value is known to be an instance. That decides what its name means before a config.
#[derive(Clone, Copy)]
pub enum Known {
    ByValue,
    ByDeclaration,
}

pub struct List<'a> {
    pub item: Ty<'a>,
    weight: u32,
}

/// A key that a dict is known to have, and the type of its value, not yet widened.
pub type Field<'a> = (&'a str, Ty<'a>);

pub struct Dict<'a> {
    pub key: Ty<'a>,
    pub value: Ty<'a>,
    /// Sorted by key.
    pub fields: &'a [Field<'a>],
    weight: u32,
}

pub struct Union<'a> {
    pub members: &'a [Ty<'a>],
    weight: u32,
}

#[derive(Clone, Copy)]
pub struct Parameter<'a> {
    /// Empty in a function's type as an annotation writes it.
    pub name: &'a str,
    pub ty: Ty<'a>,
    pub is_required: bool,
}

pub struct Function<'a> {
    pub parameters: &'a [Parameter<'a>],
    pub is_variadic: bool,
    pub result: Ty<'a>,
    weight: u32,
}

impl<'a> Function<'a> {
    pub fn new(parameters: &'a [Parameter<'a>], is_variadic: bool, result: Ty<'a>) -> Self {
        let weight = weight_of(parameters.iter().map(|parameter| parameter.ty).chain([result]));
        Self { parameters, is_variadic, result, weight }
    }
}

fn weight_of<'a>(parts: impl IntoIterator<Item = Ty<'a>>) -> u32 {
    parts.into_iter().fold(1, |sum, part| {
        sum.saturating_add(match part {
            Ty::List(List { weight, .. })
            | Ty::Dict(Dict { weight, .. })
            | Ty::Union(Union { weight, .. })
            | Ty::Function(Function { weight, .. }) => *weight,
            _ => 1,
        })
    })
}

impl<'a> Ty<'a> {
    pub fn of_literal(literal: &'a Literal<'a>) -> Self {
        match literal {
            Literal::None | Literal::Undefined => Self::None,
            Literal::Str(text) => Self::Text(text),
            _ => Self::Exact(literal),
        }
    }

    pub fn is_any(self) -> bool {
        matches!(self, Self::Any | Self::Unknown)
    }

    /// A union's members, or else the type alone.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Union(union) => union.members,
            _ => std::slice::from_ref(self),
        }
    }

    /// The type of all that is like a literal: `int` for `1`.
    pub fn base(self) -> Self {
        match self {
            Self::Text(_) => Self::Str,
            Self::Exact(Literal::Bool(_)) => Self::Bool,
            Self::Exact(Literal::Int(_)) => Self::Int,
            Self::Exact(Literal::Float(_)) => Self::Float,
            Self::Schema(schema) => Self::Instance(schema, Known::ByValue),
            _ => self,
        }
    }

    /// The same type, but an instance's is known in this way.
    pub fn known(self, known: Known) -> Self {
        match self {
            Self::Instance(schema, _) => Self::Instance(schema, known),
            _ => self,
        }
    }

    /// Whether it can be the key of a dict.
    pub fn is_key(self) -> bool {
        self.members().iter().all(|ty| ty.is_any() || matches!(ty.base(), Self::Str))
    }

    /// Equality, short of looking into lists, dicts and functions.
    fn is_plainly(self, other: Self) -> bool {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Exact(a), Self::Exact(b)) => a == b,
            (Self::Schema(a), Self::Schema(b)) | (Self::Instance(a, _), Self::Instance(b, _)) => {
                a == b
            }
            (Self::None, Self::None)
            | (Self::Bool, Self::Bool)
            | (Self::Int, Self::Int)
            | (Self::Float, Self::Float)
            | (Self::Str, Self::Str) => true,
            _ => false,
        }
    }
}

impl<'a> Dict<'a> {
    pub fn field(&self, key: &str) -> Option<Ty<'a>> {
        self.fields.binary_search_by_key(&key, |field| field.0).ok().map(|at| self.fields[at].1)
    }
}

impl<'a> Checker<'a> {
    pub fn list_of(&self, item: Ty<'a>) -> Ty<'a> {
        match weight_of([item]) {
            weight @ ..=MAX_WEIGHT => Ty::List(self.arena.alloc(List { item, weight })),
            _ => self.list_of(Ty::Unknown),
        }
    }

    pub fn dict_of(&self, key: Ty<'a>, value: Ty<'a>, fields: &'a [Field<'a>]) -> Ty<'a> {
        match weight_of([key, value]) {
            weight @ ..=MAX_WEIGHT => {
                Ty::Dict(self.arena.alloc(Dict { key, value, fields, weight }))
            }
            _ => self.dict_of(Ty::Unknown, Ty::Unknown, fields),
        }
    }

    pub fn function_of(&self, parameters: &'a [Parameter<'a>], result: Ty<'a>) -> Ty<'a> {
        let function = Function::new(parameters, false, result);
        match function.weight {
            ..=MAX_WEIGHT => Ty::Function(self.arena.alloc(function)),
            _ => Ty::Unknown,
        }
    }

    /// A union of just these members, none of which is a union.
    pub fn union_of(&self, members: &[Ty<'a>]) -> Ty<'a> {
        match (members, weight_of(members.iter().copied())) {
            ([], _) => Ty::Any,
            ([only], _) => *only,
            (_, weight @ ..=MAX_WEIGHT) => {
                let members = self.arena.alloc_slice_copy(members);
                Ty::Union(self.arena.alloc(Union { members, weight }))
            }
            _ => Ty::Unknown,
        }
    }

    /// The narrowest type that holds all of `types`; `any` if there are none.
    #[inline(never)]
    pub fn join(&self, types: &[Ty<'a>]) -> Ty<'a> {
        if let [only] = types {
            return *only;
        }
        let all = || types.iter().flat_map(Ty::members).copied();
        if let Some(any) = all().find(|ty| ty.is_any()) {
            return any;
        }
        let mut kept = [Ty::Any; MAX_MEMBERS];
        let mut count = 0;
        for ty in all() {
            if let Some(other) = kept[..count].iter_mut().find(|other| other.is_plainly(ty)) {
                // They differ at most in how an instance is known, where the last one counts.
                *other = ty;
                continue;
            }
            if count == MAX_MEMBERS {
                return if all().all(Ty::is_key) { Ty::Str } else { Ty::Unknown };
            }
            kept[count] = ty;
            count += 1;
        }
        let mut at = 0;
        while at < count {
            if (0..count).any(|other| other != at && self.is_subtype(kept[at], kept[other])) {
                kept.copy_within(at + 1..count, at);
                count -= 1;
            } else {
                at += 1;
            }
        }
        self.union_of(&kept[..count])
    }

    /// The type that a variable gets from a value: `[int]` from `[1, 2]`, and `any` from `None`.
    pub fn widen(&self, ty: Ty<'a>) -> Ty<'a> {
        match ty {
            Ty::None => Ty::Any,
            Ty::Text(_) | Ty::Exact(_) => ty.base(),
            Ty::List(list) => self.list_of(self.widen(list.item)),
            Ty::Dict(dict) => {
                self.dict_of(self.widen(dict.key), self.widen(dict.value), dict.fields)
            }
            Ty::Union(union) => {
                self.join(&union.members.iter().map(|&ty| self.widen(ty)).collect::<Vec<_>>())
            }
            _ => ty,
        }
    }
}
