//! The syntax tree. Every node is `Copy`, and lives in the arena that `parse` was given.
#![expect(missing_docs, reason = "a node's example says what its fields are")]

use crate::source::Span;

/// An identifier, without the `$` that lets it be a keyword.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// `a.b.c`: at least one name.
pub type Dotted<'a> = &'a [Name<'a>];

pub type Block<'a> = &'a [Stmt<'a>];

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    /// `import ..a.b as c`
    Import { leading_dots: u32, path: Dotted<'a>, alias: Option<Name<'a>> },
    /// `type A = int`
    TypeAlias { name: Name<'a>, ty: &'a Type<'a> },
    /// `a: int = b.c = value`
    Assign { targets: &'a [Target<'a>], ty: Option<&'a Type<'a>>, value: &'a Expr<'a> },
    /// `a += value`
    Update { target: &'a Target<'a>, op: BinaryOp, value: &'a Expr<'a> },
    /// `a: Schema {}`; `value` is an [`ExprKind::Instance`].
    Unify { name: Name<'a>, value: &'a Expr<'a> },
    /// A bare expression.
    Expr(&'a Expr<'a>),
    /// `assert test if guard, message`
    Assert(&'a Check<'a>),
    /// `elif` is an `If` alone in `otherwise`.
    If(&'a If<'a, Stmt<'a>>),
    /// `schema`, `mixin`, `protocol` or `rule`.
    Schema(&'a Schema<'a>),
    /// Only directly in a schema's body.
    Attribute(&'a Attribute<'a>),
}

/// A choice between statements, list items or config entries.
#[derive(Clone, Copy, Debug)]
pub struct If<'a, T> {
    pub condition: &'a Expr<'a>,
    pub then: &'a [T],
    pub otherwise: &'a [T],
}

/// `a.b[0]`, on the left of an assignment.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub name: Name<'a>,
    pub path: &'a [Step<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Member(Name<'a>),
    Index(&'a Expr<'a>),
}

/// `test if guard, message`
#[derive(Clone, Copy, Debug)]
pub struct Check<'a> {
    pub test: &'a Expr<'a>,
    pub guard: Option<&'a Expr<'a>>,
    pub message: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaKind {
    Schema,
    Mixin,
    Protocol,
    Rule,
}

/// `schema Name[parameters](parents) for host:`
#[derive(Clone, Copy, Debug)]
pub struct Schema<'a> {
    pub kind: SchemaKind,
    pub name: Name<'a>,
    pub decorators: &'a [Decorator<'a>],
    pub parameters: &'a [Parameter<'a>],
    /// Only a rule has more than one.
    pub parents: &'a [Dotted<'a>],
    pub host: Option<Dotted<'a>>,
    pub mixins: &'a [Dotted<'a>],
    pub index_signature: Option<&'a IndexSignature<'a>>,
    pub body: Block<'a>,
    /// The `check` block, or a rule's body.
    pub checks: &'a [Check<'a>],
}

/// `name?: ty = default`
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub decorators: &'a [Decorator<'a>],
    pub name: Name<'a>,
    pub optional: bool,
    pub ty: &'a Type<'a>,
    /// Set for `|=` and the like.
    pub op: Option<BinaryOp>,
    pub default: Option<&'a Expr<'a>>,
}

/// `[alias: ...key]: value = default`
#[derive(Clone, Copy, Debug)]
pub struct IndexSignature<'a> {
    pub alias: Option<Name<'a>>,
    /// With `...`, declared attributes need not have the type `value`.
    pub others_only: bool,
    pub key: &'a Type<'a>,
    pub value: &'a Type<'a>,
    pub default: Option<&'a Expr<'a>>,
    pub span: Span,
}

/// `@name(arguments)`
#[derive(Clone, Copy, Debug)]
pub struct Decorator<'a> {
    pub name: Dotted<'a>,
    pub arguments: Arguments<'a>,
}

/// `name: ty = default`
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub name: Name<'a>,
    pub ty: Option<&'a Type<'a>>,
    pub default: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Arguments<'a> {
    pub positional: &'a [&'a Expr<'a>],
    pub named: &'a [(Name<'a>, &'a Expr<'a>)],
}

#[derive(Clone, Copy, Debug)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeKind<'a> {
    Any,
    Bool,
    Int,
    Float,
    Str,
    /// A schema, an alias, or `units.NumberMultiplier`.
    Named(Dotted<'a>),
    /// Never `None` or `Undefined`.
    Literal(Literal<'a>),
    /// `[item]`
    List(Option<&'a Type<'a>>),
    /// `{key:value}`
    Dict(Option<&'a Type<'a>>, Option<&'a Type<'a>>),
    /// `a | b`
    Union(&'a [&'a Type<'a>]),
    /// `(parameters) -> result`
    Function(&'a [&'a Type<'a>], Option<&'a Type<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal<'a> {
    None,
    Undefined,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// `4Gi`
    Quantity(i64, &'a str),
    /// With its escapes worked out.
    Str(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Literal(Literal<'a>),
    /// `"a ${b}"`
    Interpolation(&'a [Piece<'a>]),
    Name(&'a str),
    /// `(a)`, which differs from `a` as a key.
    Paren(&'a Expr<'a>),
    Unary(UnaryOp, &'a Expr<'a>),
    Binary(&'a Expr<'a>, BinaryOp, &'a Expr<'a>),
    And(&'a Expr<'a>, &'a Expr<'a>),
    Or(&'a Expr<'a>, &'a Expr<'a>),
    /// `a < b <= c`
    Compare(&'a Expr<'a>, &'a [(CompareOp, &'a Expr<'a>)]),
    /// `a as int`
    Cast(&'a Expr<'a>, &'a Type<'a>),
    /// `then if condition else otherwise`
    Conditional {
        condition: &'a Expr<'a>,
        then: &'a Expr<'a>,
        otherwise: &'a Expr<'a>,
    },
    /// `of.name`, or `of?.name`
    Member {
        of: &'a Expr<'a>,
        name: Name<'a>,
        optional: bool,
    },
    /// `of[index]`, or `of?[index]`
    Index {
        of: &'a Expr<'a>,
        index: &'a Expr<'a>,
        optional: bool,
    },
    /// `of[start:stop:step]`
    Slice {
        of: &'a Expr<'a>,
        bounds: &'a [Option<&'a Expr<'a>>; 3],
        optional: bool,
    },
    Call(&'a Expr<'a>, &'a Arguments<'a>),
    List(&'a [Item<'a>]),
    /// `[item for ...]`
    ListComprehension(&'a Expr<'a>, &'a [Loop<'a>]),
    Config(&'a [Entry<'a>]),
    /// `{key: value for ...}`
    DictComprehension(&'a Pair<'a>, &'a [Loop<'a>]),
    /// `schema(arguments) {config}`
    Instance(&'a Instance<'a>),
    /// `all x in over { body if filter }`
    Quantifier(Quantifier, &'a Loop<'a>, &'a Expr<'a>),
    Lambda(&'a Lambda<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a str),
    Value(&'a Expr<'a>, Format),
}

/// How `${value}` is written: as by `str`, or with `:#json` or `:#yaml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Plain,
    Json,
    Yaml,
}

#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    Value(&'a Expr<'a>),
    /// `*items`
    Spread(&'a Expr<'a>),
    If(&'a If<'a, Item<'a>>),
}

#[derive(Clone, Copy, Debug)]
pub enum Entry<'a> {
    /// `{a}` is read as `{a = a}`.
    Pair(Pair<'a>),
    /// `**entries`
    Spread(&'a Expr<'a>),
    If(&'a If<'a, Entry<'a>>),
}

/// `key = value`. A key that is a name, a [dotted](Expr::dotted) name or `name[0]` is not a
/// variable, unless a loop binds it.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    pub key: &'a Expr<'a>,
    pub op: EntryOp,
    pub value: &'a Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryOp {
    /// `:`
    Union,
    /// `=`
    Override,
    /// `+=`
    Insert,
}

/// `for first, second in over if filter`
#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    pub first: Name<'a>,
    pub second: Option<Name<'a>>,
    pub over: &'a Expr<'a>,
    pub filter: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Instance<'a> {
    /// A [dotted](Expr::dotted) name: of a schema, or of a value to which `config` is added.
    pub schema: &'a Expr<'a>,
    pub arguments: Arguments<'a>,
    pub config: &'a [Entry<'a>],
}

/// `lambda parameters -> result { body }`
#[derive(Clone, Copy, Debug)]
pub struct Lambda<'a> {
    pub parameters: &'a [Parameter<'a>],
    pub result: Option<&'a Type<'a>>,
    pub body: Block<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    All,
    Any,
    Filter,
    Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitXor,
    BitOr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    Is,
    IsNot,
}

impl<'a> Expr<'a> {
    /// The names, if this is `a` or `a.b.c`.
    pub fn dotted(&self) -> Option<Vec<Name<'a>>> {
        match self.kind {
            ExprKind::Name(text) => Some(vec![Name { text, span: self.span }]),
            ExprKind::Member { of, name, optional: false } => {
                let mut names = of.dotted()?;
                names.push(name);
                Some(names)
            }
            _ => None,
        }
    }

    /// Whether this is `a` or `a.b.c`.
    pub fn is_dotted(&self) -> bool {
        match self.kind {
            ExprKind::Name(_) => true,
            ExprKind::Member { of, optional: false, .. } => of.is_dotted(),
            _ => false,
        }
    }
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "~", "not"][self as usize]
    }
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "^", "|"][self as usize]
    }
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"][self as usize]
    }
}
