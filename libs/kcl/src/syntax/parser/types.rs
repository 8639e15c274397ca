//! Type annotations.

use super::Parser;
use crate::syntax::ast::{BinaryOp, ExprKind, Literal, Type, TypeKind};
use crate::syntax::token::Kind;
use crate::syntax::{Result, error};

impl<'a> Parser<'a> {
    pub(super) fn ty(&mut self) -> Result<&'a Type<'a>> {
        const BAR: Kind = Kind::Operator(BinaryOp::BitOr);
        let first = self.single_type()?;
        if self.kind() != BAR {
            return Ok(first);
        }
        let mut members = vec![first];
        while self.eat_kind(BAR) {
            members.push(self.single_type()?);
        }
        let kind = TypeKind::Union(self.slice(&members));
        Ok(self.arena.alloc(Type { kind, span: self.since(first.span) }))
    }

    fn type_unless(&mut self, mark: u8) -> Result<Option<&'a Type<'a>>> {
        self.optional(|parser| !parser.is_at(mark), Self::ty)
    }

    fn single_type(&mut self) -> Result<&'a Type<'a>> {
        let start = self.token().span;
        let kind = match self.kind() {
            Kind::Word => self.named_type()?,
            Kind::Number => TypeKind::Literal(self.number()?),
            Kind::Str => match self.keeping_margins(Self::string)?.kind {
                ExprKind::Literal(literal) => TypeKind::Literal(literal),
                _ => return error(start, "a type cannot hold '${}'"),
            },
            Kind::Mark(b'[') => TypeKind::List(self.bracketed(*b"[]", |p| p.type_unless(b']'))?),
            Kind::Mark(b'{') => self.bracketed(*b"{}", |parser| {
                if parser.is_at(b'}') {
                    return error(start, "a dict's type needs a ':', as in {str:} or {str:int}");
                }
                let key = parser.type_unless(b':')?;
                parser.expect(b':')?;
                Ok(TypeKind::Dict(key, parser.type_unless(b'}')?))
            })?,
            Kind::Mark(b'(') => {
                let parameters = self.bracketed(*b"()", |parser| parser.members(Self::ty))?;
                let result =
                    self.optional(|p| p.eat_kind(Kind::Arrow), |p| p.nested(2, Self::ty))?;
                TypeKind::Function(self.slice(&parameters), result)
            }
            _ => return self.expected("a type"),
        };
        Ok(self.arena.alloc(Type { kind, span: self.since(start) }))
    }

    fn named_type(&mut self) -> Result<TypeKind<'a>> {
        let kind = match self.word() {
            "any" => TypeKind::Any,
            "bool" => TypeKind::Bool,
            "int" => TypeKind::Int,
            "float" => TypeKind::Float,
            "str" => TypeKind::Str,
            "True" => TypeKind::Literal(Literal::Bool(true)),
            "False" => TypeKind::Literal(Literal::Bool(false)),
            _ => return Ok(TypeKind::Named(self.dotted()?)),
        };
        self.advance();
        Ok(kind)
    }
}
