//! Statements, and the setters among them.

use crate::code::Ref;
use crate::code::nodes::{Block, Check, Expr, Root, Setter, Stmt, Target, Turn};
use crate::syntax::ast::{self, BinaryOp, ExprKind, Name, Step, StmtKind};

use crate::compile::Compiler;
use crate::compile::configs::first_key;
use crate::compile::scope::Binder;
use crate::compile::unify::Part;

/// An assignment to the variable or attribute of this number.
struct Assignment {
    number: u32,
    statement: Ref<Stmt>,
    otherwise: bool,
}

/// Calls `each` for a statement, or for all that are under it if it is an `if`.
pub(crate) fn visit<'a>(statement: &'a ast::Stmt<'a>, each: &mut impl FnMut(&'a ast::Stmt<'a>)) {
    match statement.kind {
        StmtKind::If(choice) => {
            choice.then.iter().chain(choice.otherwise).for_each(|inner| visit(inner, each));
        }
        _ => each(statement),
    }
}

/// The names that a statement assigns, or assigns into.
pub(crate) fn assigned_names<'a>(
    statement: &ast::Stmt<'a>,
) -> impl Iterator<Item = Name<'a>> + use<'a> {
    let (targets, name) = match statement.kind {
        StmtKind::Assign { targets, .. } => (targets, None),
        StmtKind::Update { target, .. } => (std::slice::from_ref(target), None),
        StmtKind::Unify { name, .. } => (&[][..], Some(name)),
        StmtKind::Attribute(attribute) => (&[][..], Some(attribute.name)),
        _ => (&[][..], None),
    };
    targets.iter().map(|target| target.name).chain(name)
}

impl<'a> Compiler<'a> {
    /// A statement of a package or a schema. Its setters are added with the numbers that they set.
    pub(crate) fn outermost(
        &mut self,
        statement: &'a ast::Stmt<'a>,
        turn: Turn,
        earlier: &[Part<'a>],
        setters: &mut Vec<(u32, Setter)>,
    ) -> Option<Ref<Stmt>> {
        let mut assignments = Vec::new();
        let outermost = self.statement(statement, earlier, &mut assignments)?;
        setters.extend(assignments.into_iter().map(
            |Assignment { number, statement, otherwise }| {
                (number, Setter { outermost, turn, waits: false, assignment: statement, otherwise })
            },
        ));
        Some(outermost)
    }

    pub(crate) fn lambda_body(&mut self, body: ast::Block<'a>) -> Block {
        self.block(body, &mut Vec::new())
    }

    pub(crate) fn check(&mut self, check: &ast::Check<'a>) -> Check {
        // Under a test of many lines, the message is the line that tells the most.
        let line = |expr: &ast::Expr| self.program.sources.locate(expr.span).line;
        let shown =
            check.message.filter(|message| line(message) != line(check.test)).unwrap_or(check.test);
        Check {
            test: self.expr(check.test),
            guard: self.optional(check.guard),
            message: self.optional(check.message),
            place: self.out.place(shown.span),
        }
    }

    fn block(&mut self, block: ast::Block<'a>, assignments: &mut Vec<Assignment>) -> Block {
        let compiled = block.iter().filter_map(|inner| self.statement(inner, &[], assignments));
        let compiled: Vec<_> = compiled.collect();
        self.out.list(&compiled)
    }

    fn branch(&mut self, block: ast::Block<'a>, assignments: &mut Vec<Assignment>) -> Block {
        let mark = self.scope.mark();
        let block = self.block(block, assignments);
        self.scope.leave_branch(mark);
        block
    }

    fn statement(
        &mut self,
        statement: &'a ast::Stmt<'a>,
        earlier: &[Part<'a>],
        assignments: &mut Vec<Assignment>,
    ) -> Option<Ref<Stmt>> {
        let compiled = match statement.kind {
            StmtKind::Import { .. } | StmtKind::TypeAlias { .. } | StmtKind::Schema(_) => {
                return None;
            }
            StmtKind::Expr(value) => self.bare(value)?,
            StmtKind::Assert(check) => Stmt::Assert { check: self.check(check) },
            StmtKind::If(choice) => {
                let condition = self.expr(choice.condition);
                let first = assignments.len();
                let then = self.branch(choice.then, assignments);
                let middle = assignments.len();
                let otherwise = self.branch(choice.otherwise, assignments);
                for (at, assignment) in assignments.iter_mut().enumerate().skip(first) {
                    assignment.otherwise = at >= middle;
                }
                Stmt::If { condition, then, otherwise }
            }
            StmtKind::Assign { targets, ty, value } => Stmt::Assign {
                value: self.assigned_value(targets, value),
                reads_target: self.scope.is_target_read(),
                ty: self.optional_type(ty),
                targets: self.list(targets, Self::target),
                place: self.out.place(match (ty, value.kind) {
                    (Some(_), ExprKind::Config(entries)) => {
                        first_key(entries).unwrap_or(statement.span)
                    }
                    _ => statement.span,
                }),
            },
            StmtKind::Update { target, op, value } => {
                self.read(target.name.text);
                Stmt::Update {
                    value: self.expr(value),
                    target: self.target(target),
                    op,
                    place: self.out.place(statement.span),
                }
            }
            StmtKind::Unify { name, value } => Stmt::Unify {
                value: match value.kind {
                    ExprKind::Instance(instance) => {
                        let instance = self.instance(instance, earlier, value.span);
                        self.out.add(instance)
                    }
                    _ => self.expr(value),
                },
                root: self.root(name.text),
                place: self.out.place(statement.span),
            },
            StmtKind::Attribute(attribute) => Stmt::Declare {
                attribute: *self.scope.attributes.as_ref()?.get(attribute.name.text)?,
                default: self.default(attribute),
                unions: attribute.op == Some(BinaryOp::BitOr),
                place: self.out.place(attribute.name.span),
            },
        };
        let compiled = self.out.add(compiled);
        for name in assigned_names(statement) {
            match self.root(name.text) {
                Root::Variable { variable: number } | Root::Attribute { attribute: number } => {
                    assignments.push(Assignment { number, statement: compiled, otherwise: false });
                }
                Root::Local { .. } => self.bind_local(statement, name.text),
            }
        }
        Some(compiled)
    }

    fn assigned_value(&mut self, targets: &[ast::Target<'a>], value: &ast::Expr<'a>) -> Ref<Expr> {
        self.scope.watch_targets(targets.iter().map(|target| target.name.text));
        self.expr(value)
    }

    fn bind_local(&mut self, statement: &ast::Stmt<'a>, name: &'a str) {
        let assigns_into = match statement.kind {
            StmtKind::Assign { targets, .. } => {
                targets.iter().any(|target| !target.path.is_empty())
            }
            StmtKind::Update { target, .. } => !target.path.is_empty(),
            _ => false,
        };
        if !assigns_into {
            self.scope.bind(name, Binder::Local);
        }
    }

    fn bare(&mut self, value: &'a ast::Expr<'a>) -> Option<Stmt> {
        let in_main = self.file.package + 1 == self.program.packages.len();
        let at_top = !self.scope.in_lambda() && self.scope.attributes.is_none();
        Some(match value.kind {
            ExprKind::Call(..) => Stmt::Expr { value: self.expr(value) },
            _ if in_main && at_top => {
                Stmt::Export { value: self.expr(value), place: self.out.place(value.span) }
            }
            // Documentation, which in generated schemas is most of the text.
            ExprKind::Literal(_) if !self.scope.in_lambda() => return None,
            _ => Stmt::Expr { value: self.expr(value) },
        })
    }

    fn target(&mut self, target: &ast::Target<'a>) -> Target {
        if !target.path.is_empty() {
            self.read(target.name.text);
        }
        let path = self.list(target.path, |this, step| match step {
            Step::Member(name) => {
                let text = this.out.text(name.text);
                this.out.add(Expr::Str { text })
            }
            Step::Index(index) => this.expr(index),
        });
        Target { root: self.root(target.name.text), path }
    }

    fn root(&mut self, name: &'a str) -> Root {
        let package = self.file.package;
        match self.scope.attributes.as_ref().and_then(|attributes| attributes.get(name)) {
            _ if self.scope.in_lambda() => Root::Local { slot: self.names.slot(package, name) },
            Some(&attribute) => Root::Attribute { attribute },
            None => Root::Variable { variable: self.names.variable(package, name) },
        }
    }
}
