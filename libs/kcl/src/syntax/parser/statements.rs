//! Statements.

use crate::source::Span;

use super::Parser;
use super::blocks::Member;
use crate::syntax::ast::{
    Block, Check, Expr, ExprKind, If, Name, Step, Stmt, StmtKind, Target, Type, TypeKind,
};
use crate::syntax::token::Kind;
use crate::syntax::{Result, error};

impl<'a> Member<'a> for Stmt<'a> {
    const TAKES_COMMA: bool = false;

    fn parse(parser: &mut Parser<'a>) -> Result<Self> {
        parser.statement()
    }

    fn from_if(span: Span, choice: &'a If<'a, Self>) -> Self {
        Self { kind: StmtKind::If(choice), span }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn file(mut self) -> Result<Block<'a>> {
        self.skip_newline();
        if self.is_at_lone_long_string() {
            self.advance();
            self.skip_newline();
        }
        let mut body = Vec::new();
        self.lines(|parser| parser.statement().map(|statement| body.push(statement)))?;
        self.skip_newline();
        match self.kind() {
            Kind::End => Ok(self.slice(&body)),
            _ => self.expected("a statement"),
        }
    }

    /// A lambda's last statement is its result, and so no docstring.
    pub(super) fn lambda_statement(&mut self) -> Result<Stmt<'a>> {
        let is_docstring = self.is_at_lone_long_string() && self.peek(2).kind != Kind::Mark(b'}');
        if is_docstring { self.keeping_margins(Self::statement) } else { self.statement() }
    }

    fn is_at_lone_long_string(&self) -> bool {
        self.is_at_long_string() && matches!(self.peek(1).kind, Kind::Newline | Kind::End)
    }

    pub(super) fn statement(&mut self) -> Result<Stmt<'a>> {
        let start = self.token().span;
        let names_something = self.peek(1).kind == Kind::Word;
        let kind = match self.word() {
            "if" => return self.choice(),
            "import" => self.import()?,
            "assert" => {
                self.advance();
                StmtKind::Assert(self.arena.alloc(self.check()?))
            }
            "type" if names_something => {
                self.advance();
                let name = self.name()?;
                self.expect(b'=')?;
                StmtKind::TypeAlias { name, ty: self.ty()? }
            }
            "schema" | "mixin" | "protocol" | "rule" if names_something => self.schema(&[])?,
            "elif" | "else" => return error(start, "no 'if' at this indent comes before this"),
            "" if self.is_at(b'@') => {
                let decorators = self.decorators()?;
                match self.word() {
                    "schema" | "mixin" | "protocol" | "rule" => self.schema(decorators)?,
                    _ => return self.nested(1, Self::statement),
                }
            }
            _ => self.assignment_or_expression()?,
        };
        Ok(Stmt { kind, span: self.since(start) })
    }

    fn import(&mut self) -> Result<StmtKind<'a>> {
        self.advance();
        let mut leading_dots = 0;
        while self.is_at(b'.') || self.kind() == Kind::Ellipsis {
            let dots = self.advance().span;
            leading_dots += dots.end - dots.start;
        }
        let path = self.dotted()?;
        let alias = self.optional(|parser| parser.eat_word("as"), Self::name)?;
        Ok(StmtKind::Import { leading_dots, path, alias })
    }

    pub(super) fn check(&mut self) -> Result<Check<'a>> {
        Ok(Check {
            test: self.simple_expression()?,
            guard: self.optional(|parser| parser.eat_word("if"), Self::simple_expression)?,
            message: self.optional(|parser| parser.eat(b','), Self::expression)?,
        })
    }

    fn assignment_or_expression(&mut self) -> Result<StmtKind<'a>> {
        let first = self.expression()?;
        if let Kind::Update(op) = self.kind() {
            self.advance();
            let target = self.arena.alloc(self.target(first)?);
            return Ok(StmtKind::Update { target, op, value: self.expression()? });
        }
        let ty = self.optional(|parser| parser.eat(b':'), Self::ty)?;
        if let Some(ty) = ty {
            if self.is_at_unification(ty) {
                let Target { name, path: [], .. } = self.target(first)? else {
                    return error(first.span, "only a plain name can be unified with ':'; use '='");
                };
                return self.unification(name, ty);
            }
            if !self.is_at(b'=') {
                return self.expected("'=' and a value");
            }
        }
        let mut targets = Vec::new();
        let mut value = first;
        while self.eat(b'=') {
            targets.push(self.target(value)?);
            value = self.expression()?;
        }
        Ok(match targets[..] {
            [] => StmtKind::Expr(value),
            _ => StmtKind::Assign { targets: self.slice(&targets), ty, value },
        })
    }

    pub(super) fn is_at_unification(&self, ty: &Type) -> bool {
        matches!(ty.kind, TypeKind::Named(_)) && (self.is_at(b'{') || self.is_at(b'('))
    }

    /// Reads what was taken for a type again, as the start of an instance.
    pub(super) fn unification(&mut self, name: Name<'a>, ty: &Type) -> Result<StmtKind<'a>> {
        self.at = self.tokens.partition_point(|token| token.span.start < ty.span.start);
        let value = self.nested(1, Self::operand)?;
        match value.kind {
            ExprKind::Instance(_) => Ok(StmtKind::Unify { name, value }),
            _ => self.expected("'{'"),
        }
    }

    fn target(&self, whole: &'a Expr<'a>) -> Result<Target<'a>> {
        let mut part = whole;
        let mut path = Vec::new();
        loop {
            let (of, step) = match part.kind {
                ExprKind::Member { of, name, optional: false } => (of, Step::Member(name)),
                ExprKind::Index { of, index, optional: false } => (of, Step::Index(index)),
                ExprKind::Name(text) => {
                    path.reverse();
                    let name = Name { text, span: part.span };
                    return Ok(Target { name, path: self.slice(&path), span: whole.span });
                }
                _ => {
                    let message = "only a name, 'a.b' or 'a[i]' can be assigned to, with no '?'";
                    return error(whole.span, message);
                }
            };
            path.push(step);
            part = of;
        }
    }
}
