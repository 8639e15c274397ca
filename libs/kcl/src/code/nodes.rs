//! The records of compiled code.
//!
//! Three kinds of number stand for names:
//!
//! - A *slot* is a name that is read in one package. Parameters, loop variables, a lambda's
//!   variables and a config's keys all bind it for a while, for everything that runs meanwhile.
//! - A *variable* is assigned at the top of a package.
//! - A *schema* is an index into [`Program::schemas`].

use crate::signatures::Native;
pub use crate::syntax::ast::{BinaryOp, CompareOp, EntryOp, Format, Quantifier, UnaryOp};

use crate::code::flat::record;
use crate::code::{List, Place, Ref, Text};

pub type Block = List<Ref<Stmt>>;

/// Numbers the statements at the top of all packages from 1, in the order in which they run.
pub type Turn = u32;

record! {
    /// All that a program can reach.
    struct Program {
        /// The statements of the imported packages, in the order in which they run.
        imports: List<(Ref<Stmt>, Turn)>,
        main: List<(Ref<Stmt>, Turn)>,
        /// The variables of the main package, in the order of the output.
        exports: List<u32>,
        slots: List<Slot>,
        variables: List<Variable>,
        schemas: List<Ref<Schema>>,
        /// The folder of `kcl.mod`.
        root: Text,
        lists_instances: bool,
    }
}

record! {
    struct Slot {
        name: Text,
        /// What the name means while nothing binds it.
        outer: Outer,
    }
}

record! {
    enum Outer {
        Nothing,
        Variable { variable: u32 },
        Schema { schema: u32 },
        Native { native: Native },
    }
}

record! {
    struct Variable {
        name: Text,
        setters: List<Setter>,
    }
}

record! {
    /// A statement that assigns a variable or an attribute; a read may run it ahead of its turn.
    struct Setter {
        /// The statement of the package or the schema that it is, or is in.
        outermost: Ref<Stmt>,
        /// That statement's turn; in a schema, the greatest there is.
        turn: Turn,
        /// Whether it runs only when its variable is first read, and not in its turn.
        waits: bool,
        assignment: Ref<Stmt>,
        /// Whether it is under an `else`.
        otherwise: bool,
    }
}

record! {
    enum Stmt {
        Expr { value: Ref<Expr> },
        /// A bare expression in the main package, which becomes a part of the output.
        Export { value: Ref<Expr>, place: Place },
        Assert { check: Check },
        If { condition: Ref<Expr>, then: Block, otherwise: Block },
        /// `reads_target` is whether the value names a target, other than in a lambda.
        Assign {
            targets: List<Target>,
            ty: Option<Ref<Type>>,
            value: Ref<Expr>,
            reads_target: bool,
            place: Place,
        },
        Update { target: Target, op: BinaryOp, value: Ref<Expr>, place: Place },
        Unify { root: Root, value: Ref<Expr>, place: Place },
        /// An attribute's declaration; `unions` is for `|=`.
        Declare { attribute: u32, default: Option<Ref<Expr>>, unions: bool, place: Place },
        /// `@deprecated`, on the schema or else on an attribute.
        Deprecate { name: Text, attribute: Option<u32>, arguments: Arguments },
        /// The statements that a schema inherits end here.
        StartChild,
    }
}

record! {
    struct Target {
        root: Root,
        path: List<Ref<Expr>>,
    }
}

record! {
    enum Root {
        Local { slot: u32 },
        Variable { variable: u32 },
        Attribute { attribute: u32 },
    }
}

record! {
    struct Check {
        test: Ref<Expr>,
        guard: Option<Ref<Expr>>,
        message: Option<Ref<Expr>>,
        place: Place,
    }
}

record! {
    /// A schema, with all that it inherits and mixes in.
    struct Schema {
        name: Text,
        package: Text,
        is_rule: bool,
        /// Itself, and all that it inherits and mixes in.
        ancestors: List<u32>,
        /// Each ancestor and mixin takes the same arguments.
        parameters: List<List<Parameter>>,
        /// In the order of the output.
        attributes: List<Attribute>,
        /// Their names and indexes, sorted by length and then by bytes.
        by_name: List<(Text, u32)>,
        /// Before this turn the first `inherited` attributes go last, as official KCL has them when
        /// an instance comes before its schema, and that before its parent.
        reordered_until: Turn,
        inherited: u32,
        body: Block,
        others: Option<Ref<IndexSignature>>,
        checks: List<Check>,
    }
}

record! {
    struct Attribute {
        name: Text,
        ty: Option<Ref<Type>>,
        required: bool,
        /// None if it only ever has what the config gives it.
        setters: List<Setter>,
        /// If it has no setters, the position of the statement above its declaration. Else 0.
        follows: u32,
        place: Place,
    }
}

record! {
    struct IndexSignature {
        alias: Option<u32>,
        ty: Option<Ref<Type>>,
        default: Option<Ref<Expr>>,
        place: Place,
    }
}

record! {
    /// Where a type is optional, `any` is left out.
    enum Type {
        Any,
        Bool,
        Int,
        Float,
        Str,
        Quantity,
        Function,
        Literal { value: Ref<Expr> },
        List { item: Option<Ref<Type>> },
        Dict { value: Option<Ref<Type>> },
        Union { choices: List<Ref<Type>> },
        Schema { schema: u32 },
    }
}

record! {
    struct Lambda {
        /// The slots that are bound around it and read in it.
        captures: List<u32>,
        parameters: List<Parameter>,
        result: Option<Ref<Type>>,
        body: Block,
        place: Place,
    }
}

record! {
    struct Parameter {
        name: Text,
        slot: u32,
        ty: Option<Ref<Type>>,
        default: Option<Ref<Expr>>,
    }
}

record! {
    struct Arguments {
        positional: List<Ref<Expr>>,
        named: List<(Text, Ref<Expr>)>,
    }
}

record! {
    enum Expr {
        Undefined,
        None,
        Bool { value: bool },
        Int { value: i64 },
        Float { value: f64 },
        Quantity { count: i64, unit: Text },
        Str { text: Text },
        Name { slot: u32 },
        /// A member of an imported package or module.
        Imported { outer: Outer },
        Interpolation { pieces: List<(Ref<Expr>, Format)>, place: Place },
        Unary { op: UnaryOp, operand: Ref<Expr>, place: Place },
        Binary { left: Ref<Expr>, op: BinaryOp, right: Ref<Expr>, place: Place },
        And { left: Ref<Expr>, right: Ref<Expr> },
        Or { left: Ref<Expr>, right: Ref<Expr> },
        Compare { first: Ref<Expr>, rest: List<(CompareOp, Ref<Expr>)>, place: Place },
        Cast { value: Ref<Expr>, ty: Option<Ref<Type>>, place: Place },
        Conditional { condition: Ref<Expr>, then: Ref<Expr>, otherwise: Ref<Expr> },
        /// `method` is what the name means on a string.
        Member { of: Ref<Expr>, name: Text, optional: bool, method: Option<Native>, place: Place },
        Index { of: Ref<Expr>, index: Ref<Expr>, optional: bool, place: Place },
        Slice { of: Ref<Expr>, bounds: List<Option<Ref<Expr>>>, optional: bool, place: Place },
        Call { callee: Ref<Expr>, arguments: Arguments, place: Place },
        List { items: List<Item> },
        ListComprehension { item: Ref<Expr>, loops: List<Loop> },
        Config { config: Config },
        DictComprehension {
            key: Ref<Expr>,
            op: EntryOp,
            value: Ref<Expr>,
            loops: List<Loop>,
            place: Place,
        },
        Instance { schema: Ref<Expr>, arguments: Arguments, config: Config, place: Place },
        Quantifier { kind: Quantifier, over: Ref<Loop>, body: Ref<Expr> },
        Lambda { code: Ref<Lambda> },
    }
}

record! {
    struct Config {
        entries: List<Entry>,
        /// Where its first entry is, if the program has schemas.
        origin: Option<Place>,
    }
}

record! {
    enum Item {
        Value { value: Ref<Expr> },
        Spread { value: Ref<Expr>, place: Place },
        If { condition: Ref<Expr>, then: List<Item>, otherwise: List<Item> },
    }
}

record! {
    enum Entry {
        /// A pair whose key no earlier entry can have, and that needs no merging. `binds` is the
        /// slot of the key, if anything reads that name.
        Fresh { key: Text, op: EntryOp, value: Ref<Expr>, binds: Option<u32> },
        Pair { pair: Ref<Pair>, binds: Option<u32> },
        Spread { value: Ref<Expr>, place: Place },
        If { condition: Ref<Expr>, then: List<Entry>, otherwise: List<Entry>, place: Place },
    }
}

record! {
    struct Pair {
        key: Key,
        index: Option<i16>,
        op: EntryOp,
        value: Ref<Expr>,
        place: Place,
    }
}

record! {
    enum Key {
        Fixed { text: Text },
        /// A name that a loop around it binds.
        Looped { text: Text, slot: u32 },
        Computed { value: Ref<Expr> },
    }
}

record! {
    struct Loop {
        first: u32,
        second: Option<u32>,
        over: Ref<Expr>,
        filter: Option<Ref<Expr>>,
        place: Place,
    }
}

record! {
    /// A line of the source that has a [`Place`] in it.
    struct Line {
        start: Place,
        file: Text,
        number: u32,
    }
}

record! {
    /// What the bytes start with. The words, the strings and the lines' text follow.
    struct Header {
        words: u32,
        strings: u32,
        program: Ref<Program>,
        lines: List<Line>,
    }
}
