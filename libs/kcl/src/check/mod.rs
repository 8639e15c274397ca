//! Refuses a KCL program that has a static error.
//!
//! [`check`] follows what official KCL refuses before it runs a program, oddities included. What
//! either KCL 0.12 (function-kcl's) or 0.13 runs is accepted, and so is whatever is in doubt: the
//! evaluator checks declared types again, and uses nothing that is inferred here but [`TypeNames`].
//!
//! Each package is checked in three steps, which is also the order of its errors:
//!
//! 1. `globals` declares its names, and enforces that exported ones are assigned once.
//! 2. `declarations` works out its schemas' parents and attributes.
//! 3. `statements` walks its code, and infers a `types::Ty` for each expression.

mod access;
mod annotations;
mod assignments;
mod calls;
mod configs;
mod declarations;
mod describe;
mod expressions;
mod fit;
mod globals;
mod instances;
mod library;
mod loops;
mod names;
mod operators;
mod schemas;
mod scope;
mod statements;
mod type_names;
mod types;

use crate::packages::{Imported, Package, Program};
use crate::signatures::Native;
use crate::source::{Diagnostic, ErrorKind, Span};
use crate::syntax::regroup::Order;
use bumpalo::Bump;
use rustc_hash::FxHashMap;

use crate::check::globals::Globals;
use crate::check::schemas::{SchemaId, Schemas};
use crate::check::scope::Scope;
use crate::check::type_names::PackageTypeNames;
pub use crate::check::type_names::TypeNames;
use crate::check::types::Function;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Gives the first static error of a program, if it has one.
pub fn check(program: &Program) -> std::result::Result<TypeNames, Box<Diagnostic>> {
    let arena = Bump::new();
    let mut checker = Checker {
        arena: &arena,
        program,
        checked: Vec::new(),
        schemas: Schemas::default(),
        natives: FxHashMap::default(),
        globals: Globals::default(),
        imports: FxHashMap::default(),
        file: 0,
        scope: Scope::default(),
        place: Place::default(),
        type_names: TypeNames::default(),
        package_type_names: PackageTypeNames::default(),
    };
    for package in &program.packages {
        let outcome = checker.package(package).map(|()| std::mem::take(&mut checker.globals));
        checker.checked.push(outcome);
    }
    checker.checked.pop().transpose()?;
    Ok(checker.type_names)
}

struct Checker<'a> {
    arena: &'a Bump,
    program: &'a Program<'a>,
    /// The packages before the current one. An error in one counts only once it is used.
    checked: Vec<Result<Globals<'a>>>,
    schemas: Schemas<'a>,
    natives: FxHashMap<Native, &'a Function<'a>>,
    globals: Globals<'a>,
    /// By file and name. Under no file is the first import of that name in the whole package.
    imports: FxHashMap<(Option<usize>, &'a str), Imported>,
    /// The current file's place in its package.
    file: usize,
    scope: Scope<'a>,
    place: Place,
    type_names: TypeNames,
    package_type_names: PackageTypeNames<'a>,
}

/// What surrounds the code being checked.
#[derive(Clone, Copy, Default)]
struct Place {
    schema: Option<SchemaId>,
    /// Where the variables of the innermost lambda start in the scope.
    lambda: Option<usize>,
    /// Whether an instance here may lack attributes: it may never be made, or be unified with more.
    may_be_partial: bool,
    /// The order of the next config's entries.
    order: Order,
}

impl<'a> Checker<'a> {
    fn package(&mut self, package: &'a Package<'a>) -> Result<()> {
        self.package_type_names = PackageTypeNames::default();
        self.walk(package)?;
        // A name may be read above the place that makes it a schema's.
        if self.package_type_names.is_empty() { Ok(()) } else { self.walk(package) }
    }

    fn walk(&mut self, package: &'a Package<'a>) -> Result<()> {
        (self.globals, self.scope, self.place) = Default::default();
        self.imports.clear();
        let first_schema = self.schemas.next_id();
        self.declare_globals(package)?;
        self.declare_schemas(first_schema)?;
        self.top_level(package, first_schema)
    }

    /// Runs `check` in a scope of its own, as code that may never run.
    fn branch<T>(&mut self, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mark = self.scope.open();
        let found = self.partial(check)?;
        self.scope.close(mark);
        Ok(found)
    }

    /// Runs `check` on code whose instances may lack attributes.
    fn partial<T>(&mut self, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let place = self.place;
        self.place.may_be_partial = true;
        let found = check(self)?;
        self.place = place;
        Ok(found)
    }
}

#[cold]
fn compile_error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(ErrorKind::Compile, span, message))
}

#[cold]
fn type_error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(ErrorKind::Type, span, message))
}
