//! Which operands each operator takes, and what it gives.

use crate::source::Span;
use crate::syntax::ast::{BinaryOp, CompareOp, Expr, Literal, Type, TypeKind, UnaryOp};

use crate::check::types::{Dict, MAX_FIELDS, Ty};
use crate::check::{Checker, Result, type_error};

fn is_number(ty: Ty) -> bool {
    ty.members().iter().all(|ty| matches!(ty.base(), Ty::Int | Ty::Float))
}

fn is_number_or_bool(ty: Ty) -> bool {
    ty.members().iter().all(|ty| matches!(ty.base(), Ty::Int | Ty::Float | Ty::Bool))
}

fn is_whole(ty: Ty) -> bool {
    ty.members().iter().all(|ty| matches!(ty.base(), Ty::Int | Ty::Bool))
}

fn is_scalar(ty: Ty) -> bool {
    ty.members().iter().all(|ty| matches!(ty.base(), Ty::Int | Ty::Float | Ty::Bool | Ty::Str))
}

fn is_repeatable(ty: Ty) -> bool {
    ty.members().iter().all(|ty| matches!(ty.base(), Ty::Int | Ty::Float | Ty::Str | Ty::List(_)))
}

fn is_config(ty: Ty) -> bool {
    matches!(ty.base(), Ty::Dict(_) | Ty::Instance(..))
}

impl<'a> Checker<'a> {
    pub fn unary(&mut self, op: UnaryOp, operand: &'a Expr<'a>, span: Span) -> Result<Ty<'a>> {
        let ty = self.expression(operand, Ty::Any)?;
        match op {
            _ if ty.is_any() => Ok(ty),
            UnaryOp::Not if matches!(ty, Ty::Bool) => Ok(ty),
            // Official KCL takes the result for the operand's type.
            UnaryOp::Not => Ok(Ty::Unknown),
            UnaryOp::Plus | UnaryOp::Minus if is_number(ty) => Ok(ty),
            UnaryOp::Invert if is_whole(ty) => Ok(ty),
            _ => {
                let op = op.symbol();
                let found = self.describe(ty);
                let wanted = if op == "~" { "an int" } else { "a number" };
                type_error(span, format!("'{op}' takes {wanted}, but this is {found}"))
            }
        }
    }

    /// As an operand, a union of literals counts as their type.
    fn operand(&self, ty: Ty<'a>) -> Ty<'a> {
        if matches!(ty, Ty::Union(_)) { self.widen(ty) } else { ty }
    }

    pub fn binary(&self, left: Ty<'a>, op: BinaryOp, right: Ty<'a>, span: Span) -> Result<Ty<'a>> {
        use BinaryOp::*;
        let left = self.operand(left);
        let right = self.operand(right);
        if let Some(any) = [left, right].into_iter().find(|ty| ty.is_any()) {
            return Ok(any);
        }
        let is_zero = matches!(right, Ty::Exact(Literal::Int(0) | Literal::Float(0.0)));
        let are_numbers = is_number(left) && is_number(right);
        Ok(match (left.base(), op, right.base()) {
            (_, Divide | FloorDivide | Remainder, _) if is_zero => {
                return type_error(span, "this divides by zero");
            }
            (Ty::Int, _, Ty::Int) => Ty::Int,
            (_, Remainder, _) if are_numbers => Ty::Int,
            (_, Add | Subtract | Multiply | Divide | FloorDivide | Power, _) if are_numbers => {
                Ty::Float
            }
            (Ty::Str, Add, Ty::Str) => Ty::Str,
            (Ty::List(a), Add | BitOr, Ty::List(b)) => self.list_of(self.join(&[a.item, b.item])),
            (Ty::Int, Multiply, _) if is_repeatable(right) => right,
            (_, Multiply, Ty::Int) if is_repeatable(left) => left,
            (Ty::None, BitOr, _) => right,
            (_, BitOr, Ty::None) => left,
            (Ty::Dict(a), BitOr, Ty::Dict(b)) => self.merged(a, b),
            (Ty::Instance(..), BitOr, _) if is_config(right) => left,
            _ => return self.unsupported(left, op.symbol(), right, span),
        })
    }

    pub fn merged(&self, a: &Dict<'a>, b: &Dict<'a>) -> Ty<'a> {
        let key = self.join(&[a.key, b.key]);
        if a.fields.len() + b.fields.len() > MAX_FIELDS {
            return self.dict_of(key, Ty::Unknown, &[]);
        }
        let mut fields = b.fields.to_vec();
        fields.extend(a.fields.iter().filter(|(key, _)| b.field(key).is_none()));
        fields.sort_unstable_by_key(|field| field.0);
        self.dict_of(key, self.join(&[a.value, b.value]), self.arena.alloc_slice_copy(&fields))
    }

    /// Only the first two operands of a chain must go together.
    #[inline(never)]
    pub fn comparison(
        &mut self,
        first: &'a Expr<'a>,
        rest: &'a [(CompareOp, &'a Expr<'a>)],
        span: Span,
    ) -> Result<Ty<'a>> {
        let left = self.expression(first, Ty::Any)?;
        for (at, &(op, right)) in rest.iter().enumerate() {
            let right = self.expression(right, Ty::Any)?;
            if at == 0 && !compares(self.operand(left), op, self.operand(right)) {
                return self.unsupported(left, op.symbol(), right, span);
            }
        }
        Ok(Ty::Bool)
    }

    /// `as` only narrows.
    #[inline(never)]
    pub fn cast(&mut self, value: &'a Expr<'a>, to: &'a Type<'a>, span: Span) -> Result<Ty<'a>> {
        let found = self.expression(value, Ty::Any)?;
        let wanted = self.annotation(to)?;
        if found.is_any() {
            return Ok(found);
        }
        let is_compound =
            matches!(to.kind, TypeKind::List(_) | TypeKind::Dict(..) | TypeKind::Union(_));
        if is_compound || wanted.is_any() || self.is_subtype(wanted, self.widen(found)) {
            return Ok(wanted);
        }
        let found = self.describe(found);
        let wanted = self.describe(wanted);
        let message = format!("'as' narrows a type and converts nothing: {found} is no {wanted}");
        type_error(span, message)
    }

    #[cold]
    fn unsupported<T>(&self, left: Ty<'a>, op: &str, right: Ty<'a>, span: Span) -> Result<T> {
        let hint = match (left.base(), op, right.base()) {
            (Ty::Str, "+", _) | (_, "+", Ty::Str) => "; convert the other side with str()",
            (Ty::Dict(_), "+", Ty::Dict(_)) => "; '|' merges dicts",
            (Ty::Str, "%", _) => "; use format() or \"${}\"",
            (_, "is" | "is not", _) => "; compare values with '==' or '!='",
            _ => "",
        };
        let describe = |ty| self.describe(if let Ty::None = ty { ty } else { self.widen(ty) });
        let left = describe(left);
        let right = describe(right);
        type_error(span, format!("'{op}' does not work on {left} and {right}{hint}"))
    }
}

fn compares(left: Ty, op: CompareOp, right: Ty) -> bool {
    use CompareOp::*;
    let both = |is: fn(Ty) -> bool| is(left) && is(right);
    match (left, op, right) {
        _ if left.is_any() || right.is_any() => true,
        (_, In | NotIn, _) => is_config(right) || matches!(right.base(), Ty::Str | Ty::List(_)),
        (_, Less | LessOrEqual | Greater | GreaterOrEqual, _) => both(is_number_or_bool),
        (Ty::None, _, _) | (_, _, Ty::None) => true,
        (_, Is | IsNot, _) => both(is_number_or_bool),
        (Ty::List(_), _, Ty::List(_)) => true,
        _ => both(is_scalar) || both(is_config),
    }
}
