//! Expressions.

use std::rc::Rc;

use crate::code::nodes::{CompareOp, Expr, Format};
use crate::code::{List, Place, Ref};
use crate::formats::{Style, json, yaml};
use crate::value::{Error, Quantity, Result, Value};

use crate::eval::collections::ConfigOf;
use crate::eval::machine::Machine;
use crate::eval::operators::{compare, unary};

/// Gives an error the place of the node that failed.
#[inline(always)]
fn at<T>(place: Place, result: Result<T>) -> Result<T> {
    result.map_err(|error: Error| error.at(place))
}

impl<'a> Machine<'a> {
    pub(crate) fn eval(&mut self, expr: Ref<Expr>) -> Result<Value<'a>> {
        Ok(match self.code.get(expr) {
            Expr::Str { text } => Value::string(self.code.text(text)),
            Expr::Name { slot } => return self.name(slot),
            Expr::Undefined => Value::Undefined,
            Expr::None => Value::None,
            Expr::Bool { value } => Value::Bool(value),
            Expr::Int { value } => Value::Int(value),
            Expr::Float { value } => Value::Float(value),
            _ => return self.nested(|this| this.compound(expr)),
        })
    }

    #[inline(always)]
    pub(crate) fn holds_true(&mut self, condition: Ref<Expr>) -> Result<bool> {
        Ok(self.eval(condition)?.is_truthy())
    }

    pub(crate) fn values(&mut self, exprs: List<Ref<Expr>>) -> Result<Vec<Value<'a>>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in self.code.each(exprs) {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    #[inline(never)]
    fn compound(&mut self, expr: Ref<Expr>) -> Result<Value<'a>> {
        match self.code.get(expr) {
            Expr::Quantity { count, unit } => {
                Ok(Value::Quantity(Rc::new(Quantity { count, unit: self.code.text(unit) })))
            }
            Expr::Imported { outer } => self.outer(outer),
            Expr::Interpolation { pieces, place } => at(place, self.interpolate(pieces)),
            Expr::Unary { op, operand, place } => at(place, unary(op, self.eval(operand)?)),
            Expr::Binary { left, op, right, place } => {
                let left = self.eval(left)?;
                let right = self.eval(right)?;
                at(place, self.binary(left, op, right))
            }
            Expr::And { left, right } => match self.eval(left)? {
                left if left.is_truthy() => self.eval(right),
                left => Ok(left),
            },
            Expr::Or { left, right } => match self.eval(left)? {
                left if left.is_truthy() => Ok(left),
                _ => self.eval(right),
            },
            Expr::Compare { first, rest, place } => at(place, self.compare_chain(first, rest)),
            Expr::Cast { value, ty, place } => {
                let value = self.eval(value)?;
                at(place, self.cast(value, ty))
            }
            Expr::Conditional { condition, then, otherwise } => {
                let holds = self.holds_true(condition)?;
                self.eval(if holds { then } else { otherwise })
            }
            Expr::Member { of, name, optional, method, place } => match self.eval(of)? {
                of if optional && !of.is_truthy() => Ok(Value::None),
                of => at(place, self.member(&of, self.code.text(name), method)),
            },
            Expr::Index { of, index, optional, place } => match (self.eval(of)?, self.eval(index)?)
            {
                (of, _) if optional && !of.is_truthy() => Ok(Value::None),
                (of, index) => at(place, self.index(&of, &index)),
            },
            Expr::Slice { of, bounds, optional, place } => match self.eval(of)? {
                of if optional && !of.is_truthy() => Ok(Value::None),
                of => at(place, self.slice(&of, bounds)),
            },
            Expr::Call { callee, arguments, place } => {
                self.call_expression(callee, arguments, place)
            }
            Expr::List { items } => self.list(items),
            Expr::ListComprehension { item, loops } => self.list_comprehension(item, loops),
            Expr::Config { config } => self.config(config, ConfigOf::Dict).map(Value::Dict),
            Expr::DictComprehension { key, op, value, loops, place } => {
                at(place, self.dict_comprehension(key, op, value, loops))
            }
            Expr::Instance { schema, arguments, config, place } => {
                self.instance_expression(schema, arguments, config, place)
            }
            Expr::Quantifier { kind, over, body } => {
                self.quantifier(kind, self.code.get(over), body)
            }
            Expr::Lambda { code } => Ok(self.closure(code)),
            Expr::Undefined
            | Expr::None
            | Expr::Bool { .. }
            | Expr::Int { .. }
            | Expr::Float { .. }
            | Expr::Str { .. }
            | Expr::Name { .. } => self.eval(expr),
        }
    }

    #[inline(never)]
    fn interpolate(&mut self, pieces: List<(Ref<Expr>, Format)>) -> Result<Value<'a>> {
        let mut text = String::with_capacity(64);
        for (piece, format) in self.code.each(pieces) {
            let value = self.eval(piece)?;
            match format {
                Format::Plain => value.write_text(&mut text)?,
                Format::Json => json::write(&value, &Style::default(), &mut text)?,
                Format::Yaml => yaml::write(&value, &Style::default(), &mut text)?,
            }
        }
        Ok(Value::string(text))
    }

    #[inline(never)]
    fn compare_chain(
        &mut self,
        first: Ref<Expr>,
        rest: List<(CompareOp, Ref<Expr>)>,
    ) -> Result<Value<'a>> {
        let mut left = self.eval(first)?;
        for (op, right) in self.code.each(rest) {
            let right = self.eval(right)?;
            if !compare(&left, op, &right)? {
                return Ok(Value::Bool(false));
            }
            left = right;
        }
        Ok(Value::Bool(true))
    }
}
