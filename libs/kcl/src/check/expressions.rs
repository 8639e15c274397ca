//! Infers the type of an expression.

use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, Item, Name, Piece};

use crate::check::types::Ty;
use crate::check::{Checker, Result, type_error};

impl<'a> Checker<'a> {
    /// `expected` is what the value's place asks for. The caller checks the result against it;
    /// here it only tells which schema the configs within the expression are for.
    ///
    /// A long chain of operators takes one frame of this for each, so the larger kinds of
    /// expression are kept out of it with `#[inline(never)]`.
    pub fn expression(&mut self, expr: &'a Expr<'a>, expected: Ty<'a>) -> Result<Ty<'a>> {
        let span = expr.span;
        match expr.kind {
            ExprKind::Literal(ref literal) => Ok(Ty::of_literal(literal)),
            ExprKind::Interpolation(pieces) => self.interpolation(pieces),
            ExprKind::Name(_) | ExprKind::Member { .. } => {
                self.refuse_type_name(expr)?;
                self.prefix(expr)
            }
            ExprKind::Paren(inner) => self.expression(inner, expected),
            ExprKind::Unary(op, operand) => self.unary(op, operand, span),
            ExprKind::Binary(left, op, right) => {
                let left = self.expression(left, expected)?;
                let right = self.expression(right, expected)?;
                self.binary(left, op, right, span)
            }
            ExprKind::And(left, right) => self.and(left, right),
            ExprKind::Or(left, right) => self.either(left, right, expected),
            ExprKind::Compare(first, rest) => self.comparison(first, rest, span),
            ExprKind::Cast(value, ty) => self.cast(value, ty, span),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.expression(condition, Ty::Any)?;
                self.partial(|checker| checker.either(then, otherwise, expected))
            }
            ExprKind::Index { of, index, .. } => {
                let of = self.expression(of, Ty::Any)?;
                self.index(of, index, span)
            }
            ExprKind::Slice { of, bounds, .. } => self.slice(of, bounds, span),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, span),
            ExprKind::List(items) => {
                let item = self.items(items, item_of(expected))?;
                Ok(self.list_of(item))
            }
            ExprKind::ListComprehension(item, loops) => {
                self.list_comprehension(item, loops, item_of(expected))
            }
            ExprKind::Config(entries) => self.config(entries, expected),
            ExprKind::DictComprehension(pair, loops) => {
                self.dict_comprehension(pair, loops, expected)
            }
            ExprKind::Instance(instance) => self.instance(&[], instance, span),
            ExprKind::Quantifier(kind, each, body) => self.quantifier(kind, each, body),
            ExprKind::Lambda(lambda) => self.lambda(lambda, span),
        }
    }

    /// The type of an expression that has a member or a config after it, and so is no value itself.
    pub fn prefix(&mut self, expr: &'a Expr<'a>) -> Result<Ty<'a>> {
        match expr.kind {
            ExprKind::Name(text) => self.name(Name { text, span: expr.span }),
            ExprKind::Member { of, name, .. } => {
                let of = self.prefix(of)?;
                self.member(of, name)
            }
            _ => self.expression(expr, Ty::Any),
        }
    }

    fn interpolation(&mut self, pieces: &'a [Piece<'a>]) -> Result<Ty<'a>> {
        for piece in pieces {
            if let Piece::Value(value, _) = piece {
                self.expression(value, Ty::Any)?;
            }
        }
        Ok(Ty::Str)
    }

    /// Official KCL takes this for a bool, though it gives one of its operands.
    fn and(&mut self, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Result<Ty<'a>> {
        let left = self.expression(left, Ty::Any)?;
        let right = self.partial(|checker| checker.expression(right, Ty::Any))?;
        Ok([left, right].into_iter().find(|ty| ty.is_any()).unwrap_or(Ty::Bool))
    }

    fn either(&mut self, a: &'a Expr<'a>, b: &'a Expr<'a>, expected: Ty<'a>) -> Result<Ty<'a>> {
        let a = self.expression(a, expected)?;
        let b = self.partial(|checker| checker.expression(b, expected))?;
        Ok(self.join(&[a, b]))
    }

    /// The type that holds all the items of a list.
    fn items(&mut self, items: &'a [Item<'a>], expected: Ty<'a>) -> Result<Ty<'a>> {
        let mut types = Vec::with_capacity(items.len());
        for item in items {
            types.push(match *item {
                Item::Value(value) => self.expression(value, expected)?,
                Item::Spread(value) => {
                    let whole = self.expression(value, Ty::Any)?;
                    self.spread_item(whole, value.span)?
                }
                Item::If(choice) => self.branch(|checker| {
                    checker.expression(choice.condition, Ty::Any)?;
                    let then = checker.items(choice.then, expected)?;
                    let otherwise = checker.items(choice.otherwise, expected)?;
                    Ok(checker.join(&[then, otherwise]))
                })?,
            });
        }
        Ok(self.join(&types))
    }

    fn spread_item(&self, whole: Ty<'a>, span: Span) -> Result<Ty<'a>> {
        let item = |&ty: &Ty<'a>| match ty {
            Ty::Any | Ty::Unknown | Ty::None => Ok(ty),
            Ty::List(list) => Ok(list.item),
            Ty::Dict(dict) => Ok(dict.key),
            Ty::Schema(_) | Ty::Instance(..) => Ok(Ty::Str),
            _ => {
                let found = self.describe(whole);
                type_error(span, format!("'*' spreads a list or a dict, but this is {found}"))
            }
        };
        Ok(self.join(&whole.members().iter().map(item).collect::<Result<Vec<_>>>()?))
    }
}

fn item_of(list: Ty) -> Ty {
    if let Ty::List(list) = list { list.item } else { Ty::Any }
}
