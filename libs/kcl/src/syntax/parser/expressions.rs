//! Operators, calls and other suffixes, and lambdas.

use super::Parser;
use crate::syntax::ast::{
    Arguments, BinaryOp, CompareOp, Expr, ExprKind, Instance, Lambda, Literal, Name, UnaryOp,
};
use crate::syntax::token::Kind;
use crate::syntax::{Result, error};

#[derive(Clone, Copy)]
enum Infix {
    As,
    Or,
    And,
    Compare(CompareOp),
    Binary(BinaryOp),
}

impl Infix {
    /// All are left-associative, `**` too, and a unary operator binds tighter than any of them,
    /// `not` too. That is how official KCL parses, though its specification says otherwise.
    fn precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Self::As => 1,
            Self::Or => 2,
            Self::And => 3,
            Self::Compare(_) => 4,
            Self::Binary(BitOr) => 5,
            Self::Binary(BitXor) => 6,
            Self::Binary(BitAnd) => 7,
            Self::Binary(ShiftLeft | ShiftRight) => 8,
            Self::Binary(Add | Subtract) => 9,
            Self::Binary(Multiply | Divide | FloorDivide | Remainder) => 10,
            Self::Binary(Power) => 11,
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Result<&'a Expr<'a>> {
        self.nested(0, |parser| {
            let then = parser.operators(0)?;
            if !parser.eat_word("if") {
                return Ok(then);
            }
            parser.wrap()?;
            let condition = parser.nested(1, Self::simple_expression)?;
            parser.expect_word("else")?;
            let otherwise = parser.nested(1, Self::expression)?;
            Ok(parser.node(then.span, ExprKind::Conditional { condition, then, otherwise }))
        })
    }

    /// An expression that leaves a following `if` alone.
    pub(super) fn simple_expression(&mut self) -> Result<&'a Expr<'a>> {
        self.nested(0, |parser| parser.operators(0))
    }

    /// The operator at the cursor, and how many tokens it has.
    fn infix(&self) -> Option<(Infix, usize)> {
        Some(match self.kind() {
            Kind::Operator(op) => (Infix::Binary(op), 1),
            Kind::Compare(op) => (Infix::Compare(op), 1),
            _ => match self.word() {
                "as" => (Infix::As, 1),
                "or" => (Infix::Or, 1),
                "and" => (Infix::And, 1),
                "in" => (Infix::Compare(CompareOp::In), 1),
                "not" if self.word_at(1) == "in" => (Infix::Compare(CompareOp::NotIn), 2),
                "is" if self.word_at(1) == "not" => (Infix::Compare(CompareOp::IsNot), 2),
                "is" => (Infix::Compare(CompareOp::Is), 1),
                _ => return None,
            },
        })
    }

    fn operators(&mut self, above: u8) -> Result<&'a Expr<'a>> {
        let mut left = self.unary()?;
        while let Some((infix, length)) = self.infix().filter(|(op, _)| op.precedence() > above) {
            self.wrap()?;
            self.at += length;
            let right = |parser: &mut Self| parser.nested(1, |p| p.operators(infix.precedence()));
            let kind = match infix {
                Infix::As => ExprKind::Cast(left, self.ty()?),
                Infix::Or => ExprKind::Or(left, right(self)?),
                Infix::And => ExprKind::And(left, right(self)?),
                Infix::Binary(op) => ExprKind::Binary(left, op, right(self)?),
                Infix::Compare(op) => {
                    let mut chain = vec![(op, right(self)?)];
                    while let Some((Infix::Compare(op), length)) = self.infix() {
                        self.at += length;
                        chain.push((op, right(self)?));
                    }
                    ExprKind::Compare(left, self.slice(&chain))
                }
            };
            left = self.node(left.span, kind);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<&'a Expr<'a>> {
        let op = match self.kind() {
            Kind::Operator(BinaryOp::Add) => UnaryOp::Plus,
            Kind::Operator(BinaryOp::Subtract) => UnaryOp::Minus,
            Kind::Mark(b'~') => UnaryOp::Invert,
            _ if self.word() == "not" => UnaryOp::Not,
            _ => return self.operand(),
        };
        let start = self.advance().span;
        let operand = self.nested(1, Self::operand)?;
        Ok(self.node(start, ExprKind::Unary(op, operand)))
    }

    pub(super) fn operand(&mut self) -> Result<&'a Expr<'a>> {
        let mut of = self.atom()?;
        loop {
            let kind = if self.is_at(b'(') {
                ExprKind::Call(of, self.arena.alloc(self.arguments()?))
            } else if self.is_at(b'{')
                && let Some((schema, arguments)) = instance_head(of)
            {
                let config = self.config()?;
                ExprKind::Instance(self.arena.alloc(Instance { schema, arguments, config }))
            } else if let Some(kind) = self.selection(of)? {
                kind
            } else {
                return Ok(of);
            };
            self.wrap()?;
            of = self.node(of.span, kind);
        }
    }

    /// `.name` or `[index]`, with or without a `?`.
    pub(super) fn selection(&mut self, of: &'a Expr<'a>) -> Result<Option<ExprKind<'a>>> {
        let optional = self.eat(b'?');
        if self.eat(b'.') {
            Ok(Some(ExprKind::Member { of, name: self.name()?, optional }))
        } else if self.is_at(b'[') {
            self.bracketed(*b"[]", |parser| parser.subscript(of, optional)).map(Some)
        } else if optional {
            self.expected("'.' or '[' after '?'")
        } else {
            Ok(None)
        }
    }

    fn subscript(&mut self, of: &'a Expr<'a>, optional: bool) -> Result<ExprKind<'a>> {
        let mut bounds = [None; 3];
        bounds[0] = self.optional(|parser| !parser.is_at(b':'), Self::expression)?;
        if let (Some(index), false) = (bounds[0], self.is_at(b':')) {
            return Ok(ExprKind::Index { of, index, optional });
        }
        for bound in &mut bounds[1..] {
            let is_there = self.eat(b':') && !self.is_at(b':') && !self.is_at(b']');
            *bound = self.optional(|_| is_there, Self::expression)?;
        }
        Ok(ExprKind::Slice { of, bounds: self.arena.alloc(bounds), optional })
    }

    pub(super) fn arguments(&mut self) -> Result<Arguments<'a>> {
        let mut positional = Vec::new();
        let mut named = Vec::new();
        let argument = |parser: &mut Self| {
            let value = parser.expression()?;
            match value.kind {
                ExprKind::Name(text) if parser.eat(b'=') => {
                    named.push((Name { text, span: value.span }, parser.expression()?));
                }
                _ if named.is_empty() => positional.push(value),
                _ => return error(value.span, "a positional argument cannot follow a named one"),
            }
            Ok(())
        };
        self.bracketed(*b"()", |parser| parser.members(argument))?;
        Ok(Arguments { positional: self.slice(&positional), named: self.slice(&named) })
    }

    pub(super) fn atom(&mut self) -> Result<&'a Expr<'a>> {
        let start = self.token().span;
        let kind = match self.kind() {
            Kind::Str => return self.string(),
            Kind::Number => ExprKind::Literal(self.number()?),
            Kind::Mark(b'(') => ExprKind::Paren(self.bracketed(*b"()", Self::expression)?),
            Kind::Mark(b'[') => self.list()?,
            Kind::Mark(b'{') => self.dict()?,
            Kind::Word => match self.word() {
                "True" => self.keyword(Literal::Bool(true)),
                "False" => self.keyword(Literal::Bool(false)),
                "None" => self.keyword(Literal::None),
                "Undefined" => self.keyword(Literal::Undefined),
                "lambda" => self.lambda()?,
                "all" | "any" | "filter" | "map" => self.quantifier()?,
                _ => ExprKind::Name(self.name()?.text),
            },
            _ => return self.expected("a value"),
        };
        Ok(self.node(start, kind))
    }

    fn keyword(&mut self, literal: Literal<'a>) -> ExprKind<'a> {
        self.advance();
        ExprKind::Literal(literal)
    }

    fn lambda(&mut self) -> Result<ExprKind<'a>> {
        self.advance();
        let mut parameters = Vec::new();
        let mut parameter = |parser: &mut Self| parser.parameter().map(|p| parameters.push(p));
        if self.is_at_braced_parameters() {
            self.bracketed(*b"{}", |parser| parser.members(&mut parameter))?;
        }
        while self.kind() == Kind::Word {
            self.nested(2, &mut parameter)?;
            self.eat(b',');
        }
        let result = self.optional(|parser| parser.eat_kind(Kind::Arrow), Self::ty)?;
        let body = self.bracketed(*b"{}", |parser| parser.members(Self::lambda_statement))?;
        let parameters = self.slice(&parameters);
        let body = self.slice(&body);
        Ok(ExprKind::Lambda(self.arena.alloc(Lambda { parameters, result, body })))
    }

    /// Parameters may be in braces too. Then `->` or the body's `{` follows the closing one.
    fn is_at_braced_parameters(&self) -> bool {
        let mut open = 0;
        for (at, token) in self.tokens[self.at..].iter().enumerate() {
            match token.kind {
                Kind::Mark(b'{') => open += 1,
                Kind::Mark(b'}') if open == 1 => {
                    return matches!(self.peek(at + 1).kind, Kind::Arrow | Kind::Mark(b'{'));
                }
                _ if open == 0 => break,
                Kind::Mark(b'}') => open -= 1,
                _ => {}
            }
        }
        false
    }
}

/// The schema and the arguments, if a `{` after this starts an instance.
fn instance_head<'a>(head: &'a Expr<'a>) -> Option<(&'a Expr<'a>, Arguments<'a>)> {
    let (schema, arguments) = match head.kind {
        ExprKind::Call(callee, arguments) => (callee, *arguments),
        _ => (head, Arguments::default()),
    };
    schema.is_dotted().then_some((schema, arguments))
}
