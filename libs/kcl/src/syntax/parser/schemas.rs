//! Schemas, mixins, protocols and rules.

use super::Parser;
use crate::syntax::ast::{
    Attribute, Check, Decorator, Expr, ExprKind, IndexSignature, Literal, Name, Parameter, Schema,
    SchemaKind, Stmt, StmtKind,
};
use crate::syntax::token::{Kind, Token};
use crate::syntax::{Result, error};

impl<'a> Parser<'a> {
    pub(super) fn decorators(&mut self) -> Result<&'a [Decorator<'a>]> {
        let mut decorators = Vec::new();
        while self.eat(b'@') {
            let name = self.dotted()?;
            let arguments = self.optional(|parser| parser.is_at(b'('), Self::arguments)?;
            decorators.push(Decorator { name, arguments: arguments.unwrap_or_default() });
            self.skip_newline();
        }
        Ok(self.slice(&decorators))
    }

    pub(super) fn parameter(&mut self) -> Result<Parameter<'a>> {
        Ok(Parameter {
            name: self.name()?,
            ty: self.optional(|parser| parser.eat(b':'), Self::ty)?,
            default: self.optional(|parser| parser.eat(b'='), Self::expression)?,
        })
    }

    /// Members in brackets, if the brackets are there.
    fn bracketed_members<T: Copy>(
        &mut self,
        brackets: [u8; 2],
        member: fn(&mut Self) -> Result<T>,
    ) -> Result<&'a [T]> {
        if !self.is_at(brackets[0]) {
            return Ok(&[]);
        }
        let members = self.bracketed(brackets, |parser| parser.members(member))?;
        Ok(self.slice(&members))
    }

    pub(super) fn schema(&mut self, decorators: &'a [Decorator<'a>]) -> Result<StmtKind<'a>> {
        let kind = match self.word() {
            "mixin" => SchemaKind::Mixin,
            "protocol" => SchemaKind::Protocol,
            "rule" => SchemaKind::Rule,
            _ => SchemaKind::Schema,
        };
        let header = self.advance().indent;
        let mut schema = Schema {
            kind,
            decorators,
            name: self.name()?,
            parameters: self.bracketed_members(*b"[]", Self::parameter)?,
            parents: self.bracketed_members(*b"()", Self::dotted)?,
            host: self.optional(|parser| parser.eat_word("for"), Self::dotted)?,
            mixins: &[],
            index_signature: None,
            body: &[],
            checks: &[],
        };
        if let [_, second, ..] = schema.parents
            && kind != SchemaKind::Rule
        {
            return error(second[0].span, "a schema has one parent at most; use mixins for more");
        }
        self.expect(b':')?;
        if !matches!(self.kind(), Kind::Newline | Kind::End) {
            return self.expected("a new line");
        }

        let mut body = Vec::new();
        let mut checks = Vec::new();
        if self.has_block_under(header)? {
            self.block(header, |parser| parser.schema_line(&mut schema, &mut body, &mut checks))?;
        }
        schema.body = self.slice(&body);
        schema.checks = self.slice(&checks);
        Ok(StmtKind::Schema(self.arena.alloc(schema)))
    }

    fn schema_line(
        &mut self,
        schema: &mut Schema<'a>,
        body: &mut Vec<Stmt<'a>>,
        checks: &mut Vec<Check<'a>>,
    ) -> Result<()> {
        let Token { kind, span, indent } = self.token();
        match (self.word(), self.peek(1).kind) {
            (_, Kind::Newline | Kind::End) if kind == Kind::Str => drop(self.advance()),
            _ if schema.kind == SchemaKind::Rule => checks.push(self.check()?),
            _ if !checks.is_empty() => {
                return error(span, "the 'check' block must be the last thing in a schema");
            }
            ("mixin", Kind::Mark(b'[')) => {
                if !body.is_empty() || !schema.mixins.is_empty() {
                    return error(span, "one 'mixin' list may come first in a schema; move it up");
                }
                self.advance();
                schema.mixins = self.bracketed_members(*b"[]", Self::dotted)?;
            }
            ("check", Kind::Mark(b':')) => {
                self.at += 2;
                self.block(indent, |parser| parser.check().map(|check| checks.push(check)))?;
            }
            _ if self.is_at_index_signature() => {
                if schema.index_signature.replace(self.index_signature()?).is_some() {
                    return error(span, "a schema has one index signature at most");
                }
            }
            ("if" | "assert", _) => body.push(self.statement()?),
            (_, Kind::Mark(b':' | b'?')) => body.push(self.attribute()?),
            _ if self.is_at(b'@') => body.push(self.attribute()?),
            _ => body.push(self.statement()?),
        }
        Ok(())
    }

    /// Whether a `[` here is closed by `]:`, as no list is.
    fn is_at_index_signature(&self) -> bool {
        let mut open = 0;
        for (at, token) in self.tokens[self.at..].iter().enumerate() {
            match token.kind {
                Kind::Mark(b'[') => open += 1,
                Kind::Mark(b']') if open == 1 => return self.peek(at + 1).kind == Kind::Mark(b':'),
                _ if open == 0 => break,
                Kind::Mark(b']') => open -= 1,
                _ => {}
            }
        }
        false
    }

    fn index_signature(&mut self) -> Result<&'a IndexSignature<'a>> {
        let start = self.advance().span;
        let alias = self.optional(|parser| parser.peek(1).kind == Kind::Mark(b':'), Self::name)?;
        self.eat(b':');
        let others_only = self.eat_kind(Kind::Ellipsis);
        let key = self.ty()?;
        self.expect(b']')?;
        self.expect(b':')?;
        let value = self.ty()?;
        let default = self.optional(|parser| parser.eat(b'='), Self::expression)?;
        let span = self.since(start);
        Ok(self.arena.alloc(IndexSignature { alias, others_only, key, value, default, span }))
    }

    fn attribute(&mut self) -> Result<Stmt<'a>> {
        let decorators = self.decorators()?;
        let name = match self.kind() {
            Kind::Str => match *self.string()? {
                Expr { kind: ExprKind::Literal(Literal::Str(text)), span } => Name { text, span },
                Expr { span, .. } => return error(span, "an attribute's name cannot hold '${}'"),
            },
            _ => self.name()?,
        };
        let optional = self.eat(b'?');
        self.expect(b':')?;
        let ty = self.ty()?;
        let kind = if self.is_at_unification(ty) {
            self.unification(name, ty)?
        } else {
            let op = if let Kind::Update(op) = self.kind() { Some(op) } else { None };
            let has_default =
                self.eat(b'=') || op.is_some_and(|op| self.eat_kind(Kind::Update(op)));
            let default = self.optional(|_| has_default, Self::expression)?;
            let attribute = Attribute { decorators, name, optional, ty, op, default };
            StmtKind::Attribute(self.arena.alloc(attribute))
        };
        Ok(Stmt { kind, span: self.since(name.span) })
    }
}
