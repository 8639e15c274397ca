//! The statements at the top of a package.

use crate::code::Ref;
use crate::code::nodes::{Setter, Stmt, Turn};
use crate::source::Span;
use crate::syntax::ast::{self, Entry, ExprKind, Item, StmtKind};
use rustc_hash::FxHashSet;

use crate::compile::names::Declared;
use crate::compile::statements::assigned_names;
use crate::compile::unify::Unifications;
use crate::compile::{Compiler, FileId};

impl<'a> Compiler<'a> {
    /// A package's statements, and its variables in the order of their first assignments.
    pub(crate) fn package(&mut self, package: usize) -> (Vec<(Ref<Stmt>, Turn)>, Vec<u32>) {
        let files = &self.program.packages[package].files;
        let statements = files.iter().enumerate().flat_map(|(file, source)| {
            source.body.iter().map(move |statement| (statement, FileId { package, file }))
        });
        let unifications = Unifications::find(statements.clone());

        let mut body = Vec::new();
        let mut variables = Vec::new();
        let mut seen = FxHashSet::default();
        for ((statement, file), turn) in
            statements.zip(self.names.first_turn(FileId { package, file: 0 })..)
        {
            self.file = file;

            let waits = assigned_names(statement).any(|name| {
                matches!(self.names.declared(package, name.text), Some(Declared::Definition(..)))
            });
            if waits || unifications.is_merged_later(statement) {
                continue;
            }
            let mut setters = Vec::new();
            let compiled =
                self.outermost(statement, turn, unifications.earlier(statement), &mut setters);
            body.extend(compiled.map(|compiled| (compiled, turn)));
            for (variable, setter) in setters {
                self.names.add_setter(variable, setter);
                variables.extend(seen.insert(variable).then_some(variable));
            }
        }
        (body, variables)
    }

    /// The turn of the outermost statement that has this place in it.
    pub(crate) fn turn_at(&self, span: Span, file: FileId) -> Turn {
        let body = self.program.packages[file.package].files[file.file].body;
        let before = body.partition_point(|statement| statement.span.end < span.end);
        self.names.first_turn(file) + before as Turn
    }

    /// A statement that no package runs in its turn: the first read of its variable does.
    pub(crate) fn definition(&mut self, statement: &'a ast::Stmt<'a>, file: FileId) {
        self.file = file;
        let mut setters = Vec::new();
        self.outermost(statement, self.turn_at(statement.span, file), &[], &mut setters);
        for (variable, setter) in setters {
            self.names.add_setter(variable, Setter { waits: true, ..setter });
        }
    }
}

/// Whether a statement only defines one name, and neither fails nor shows in the output.
pub(crate) fn can_wait(statement: &ast::Stmt, is_main: bool) -> bool {
    match statement.kind {
        StmtKind::Assign { targets: [ast::Target { path: [], .. }], ty, value } => match value.kind
        {
            ExprKind::Lambda(_) => true,
            _ => !is_main && ty.is_none() && is_constant(value),
        },
        _ => false,
    }
}

fn is_constant(expr: &ast::Expr) -> bool {
    match expr.kind {
        ExprKind::Literal(_) => true,
        ExprKind::List(items) => {
            items.iter().all(|item| matches!(item, Item::Value(value) if is_constant(value)))
        }
        ExprKind::Config(entries) => entries.iter().all(|entry| match entry {
            Entry::Pair(pair) => {
                (pair.key.is_dotted() || is_constant(pair.key)) && is_constant(pair.value)
            }
            _ => false,
        }),
        _ => false,
    }
}
