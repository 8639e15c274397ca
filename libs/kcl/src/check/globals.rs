//! Declares the names of a package, so that each can be used above its definition.

use crate::packages::{Import, Package};
use crate::source::{Diagnostic, ErrorKind, Span};
use crate::syntax::ast::{Block, ExprKind, Name, Stmt, StmtKind, Type};
use rustc_hash::FxHashMap;

use crate::check::types::{Known, Ty};
use crate::check::{Checker, Result, compile_error, type_error};

pub type Globals<'a> = FxHashMap<&'a str, Global<'a>>;

pub struct Global<'a> {
    pub ty: Ty<'a>,
    /// Its first definition.
    pub span: Span,
    /// Whether the walk of the code has passed an assignment to it.
    pub is_assigned: bool,
}

/// Calls `visit` with each statement, and with those under each `if` in place of it.
pub fn each_statement<'a>(
    block: Block<'a>,
    visit: &mut impl FnMut(&'a Stmt<'a>) -> Result<()>,
) -> Result<()> {
    block.iter().try_for_each(|statement| match statement.kind {
        StmtKind::If(choice) => {
            each_statement(choice.then, visit)?;
            each_statement(choice.otherwise, visit)
        }
        _ => visit(statement),
    })
}

#[cold]
pub fn immutable<T>(Name { text, span }: Name, first: Span) -> Result<T> {
    let message = format!(
        "'{text}' is exported, so it cannot change once it is set; name it '_{text}' to change it"
    );
    Err(Diagnostic::new(ErrorKind::Compile, span, message).note(first, "it is first set"))
}

impl<'a> Checker<'a> {
    pub fn declare_globals(&mut self, package: &'a Package<'a>) -> Result<()> {
        for (at, file) in package.files.iter().enumerate() {
            self.file = at;
            file.imports.iter().try_for_each(|import| self.declare_import(import))?;
            for statement in file.body {
                if let StmtKind::Schema(node) = statement.kind {
                    self.refuse_taken(node.name)?;
                    let schema = self.schemas.add(node, package.name, at);
                    self.declare(node.name).ty = Ty::Schema(schema);
                }
            }
        }
        for step in [Self::declare_alias, Self::declare_variable, Self::declare_type] {
            for (at, file) in package.files.iter().enumerate() {
                self.file = at;
                each_statement(file.body, &mut |statement| step(self, statement))?;
            }
        }
        Ok(())
    }

    fn declare(&mut self, Name { text, span }: Name<'a>) -> &mut Global<'a> {
        self.globals.entry(text).or_insert(Global { ty: Ty::Any, span, is_assigned: false })
    }

    fn declare_import(&mut self, &Import { name, target, span }: &Import<'a>) -> Result<()> {
        self.imports.entry((None, name)).or_insert(target);
        match self.imports.insert((Some(self.file), name), target) {
            Some(other) if other != target => {
                compile_error(span, format!("two imports are named '{name}'; rename one with 'as'"))
            }
            _ => Ok(()),
        }
    }

    fn refuse_import_name(&self, Name { text, span }: Name<'a>) -> Result<()> {
        if self.import_named(text).is_none() {
            return Ok(());
        }
        compile_error(span, format!("'{text}' is an import, which cannot change; use another name"))
    }

    fn refuse_taken(&self, name: Name<'a>) -> Result<()> {
        self.refuse_import_name(name)?;
        let Some(first) = self.globals.get(name.text) else { return Ok(()) };
        let message = format!("'{}' is declared twice in this package; rename one", name.text);
        Err(Diagnostic::new(ErrorKind::Compile, name.span, message)
            .note(first.span, "it is also declared"))
    }

    fn declare_alias(&mut self, statement: &'a Stmt<'a>) -> Result<()> {
        if let StmtKind::TypeAlias { name, ty } = statement.kind {
            let ty = self.alias(name, ty)?;
            self.declare(name).ty = ty;
        }
        Ok(())
    }

    fn declare_variable(&mut self, statement: &'a Stmt<'a>) -> Result<()> {
        match statement.kind {
            StmtKind::Assign { targets, .. } => {
                for name in targets.iter().map(|target| target.name) {
                    if !name.text.starts_with('_') {
                        self.refuse_import_name(name)?;
                        if let Some(first) = self.globals.get(name.text) {
                            return immutable(name, first.span);
                        }
                    }
                    self.declare(name);
                }
            }
            StmtKind::Unify { name, .. } => _ = self.declare(name),
            _ => {}
        }
        Ok(())
    }

    fn declare_type(&mut self, statement: &'a Stmt<'a>) -> Result<()> {
        match statement.kind {
            StmtKind::Assign { targets, ty: Some(ty), .. } => targets
                .iter()
                .filter(|target| target.path.is_empty())
                .try_for_each(|target| self.annotate(target.name, ty)),
            StmtKind::Unify { name, value } => {
                if let ExprKind::Instance(instance) = value.kind
                    && let Ok(Ty::Schema(schema)) = self.prefix(instance.schema)
                {
                    let global = self.declare(name);
                    global.ty = match global.ty {
                        Ty::Any => Ty::Instance(schema, Known::ByDeclaration),
                        Ty::Instance(same, _) if same == schema => global.ty,
                        _ => Ty::Unknown,
                    };
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn annotate(&mut self, name: Name<'a>, ty: &'a Type<'a>) -> Result<()> {
        let ty = self.annotation(ty)?;
        let earlier = self.declare(name).ty;
        self.refuse_new_type(name, earlier, ty)?;
        self.declare(name).ty = ty;
        Ok(())
    }

    /// Refuses an annotation that is at odds with the type that a variable has.
    pub fn refuse_new_type(&self, name: Name<'a>, has: Ty<'a>, written: Ty<'a>) -> Result<()> {
        if self.fits(written, has) {
            return Ok(());
        }
        let has = self.describe(has);
        let written = self.describe(written);
        let message =
            format!("'{}' is {has}, and cannot become {written}; use another name", name.text);
        type_error(name.span, message)
    }
}
