//! Arithmetic and comparisons.

use std::cmp::Ordering;

use crate::code::nodes::{BinaryOp, CompareOp, UnaryOp};
use crate::value::{self, Error, Result, Value, checked_count, checked_length, fail, growth};

use crate::eval::machine::Machine;
use crate::eval::merge::Conflicts;

pub(crate) fn unary(op: UnaryOp, operand: Value<'_>) -> Result<Value<'_>> {
    Ok(match (op, &operand) {
        (UnaryOp::Not, _) => Value::Bool(!operand.is_truthy()),
        (UnaryOp::Plus, Value::Int(_) | Value::Float(_)) => operand,
        (UnaryOp::Minus, Value::Int(value)) => Value::Int(value.wrapping_neg()),
        (UnaryOp::Minus, Value::Float(value)) => Value::Float(-value),
        (UnaryOp::Invert, Value::Int(value)) => Value::Int(!*value),
        _ => fail!("'{}' does not apply to {}", op.symbol(), operand.type_name()),
    })
}

pub(crate) fn compare<'a>(left: &Value<'a>, op: CompareOp, right: &Value<'a>) -> Result<bool> {
    let ordered = |test: fn(Ordering) -> bool| Ok(left.compare(right)?.is_some_and(test));
    match op {
        CompareOp::Equal | CompareOp::Is => left.equals(right),
        CompareOp::NotEqual | CompareOp::IsNot => Ok(!left.equals(right)?),
        CompareOp::In => right.contains(left),
        CompareOp::NotIn => Ok(!right.contains(left)?),
        CompareOp::Less => ordered(Ordering::is_lt),
        CompareOp::LessOrEqual => ordered(Ordering::is_le),
        CompareOp::Greater => ordered(Ordering::is_gt),
        CompareOp::GreaterOrEqual => ordered(Ordering::is_ge),
    }
}

impl<'a> Machine<'a> {
    pub(crate) fn binary(
        &mut self,
        left: Value<'a>,
        op: BinaryOp,
        right: Value<'a>,
    ) -> Result<Value<'a>> {
        use BinaryOp::{Add, BitOr, Divide, Multiply};
        use Value::{Dict, Float, Int, List, None, Str, Undefined};

        let float = match (left, op, right) {
            (Int(a), Divide, Int(b)) => a as f64 / b as f64,
            (Int(a), _, Int(b)) => return self.integers(a, op, b).map(Int),
            (Float(a), _, Float(b)) if let Some(apply) = for_floats(op) => apply(a, b),
            (Int(a), _, Float(b)) if let Some(apply) = for_floats(op) => apply(a as f64, b),
            (Float(a), _, Int(b)) if let Some(apply) = for_floats(op) => apply(a, b as f64),
            (Str(a), Add, Str(b)) => return a.append(&b).map(Str),
            (List(a), Add, List(b)) => return concatenate(a, &b).map(List),
            (Str(text), Multiply, Int(times)) | (Int(times), Multiply, Str(text)) => {
                let times = repeats(times, text.len())?;
                checked_length(times * text.len() as u128)?;
                return Ok(Value::string(text.repeat(times as usize)));
            }
            (List(list), Multiply, Int(times)) | (Int(times), Multiply, List(list)) => {
                let items = list.items();
                let count = checked_count(repeats(times, items.len())? * items.len() as u128)?;
                let repeated = (0..count).map(|at| items[at % items.len()].clone());
                return Value::list(repeated.collect()).unshared();
            }
            (left @ (None | Undefined), BitOr, right)
            | (left, BitOr, right @ (None | Undefined))
            | (left @ (Dict(_) | List(_)), BitOr, right @ (Dict(_) | List(_))) => {
                return self.union(left.unshared()?, right, Conflicts::Refuse);
            }
            (left, _, right) => fail!(
                "'{}' does not apply to {} and {}",
                op.symbol(),
                left.type_name(),
                right.type_name()
            ),
        };
        if self.settings.strict_range_check && (float as f32).is_infinite() {
            fail!(
                "the result does not fit in a 32-bit float, which the strict range check asks for"
            )
        }
        Ok(Float(float))
    }

    fn integers(&self, a: i64, op: BinaryOp, b: i64) -> Result<i64> {
        let small = u32::try_from(b).ok();
        let result = match op {
            BinaryOp::Add => a.checked_add(b),
            BinaryOp::Subtract => a.checked_sub(b),
            BinaryOp::Multiply => a.checked_mul(b),
            BinaryOp::Divide | BinaryOp::FloorDivide | BinaryOp::Remainder if b == 0 => {
                fail!("division by zero")
            }
            BinaryOp::Divide | BinaryOp::FloorDivide => a
                .checked_div(b)
                .map(|quotient| quotient - i64::from(a % b != 0 && (a < 0) != (b < 0))),
            BinaryOp::Remainder => a
                .checked_rem(b)
                .map(|rest| if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest }),
            BinaryOp::Power if b < 0 => {
                fail!("an int has no negative power; make one side a float")
            }
            BinaryOp::Power => small.and_then(|b| a.checked_pow(b)),
            BinaryOp::ShiftLeft => small.and_then(|b| a.checked_shl(b)),
            BinaryOp::ShiftRight => small.and_then(|b| a.checked_shr(b)),
            BinaryOp::BitAnd => Some(a & b),
            BinaryOp::BitXor => Some(a ^ b),
            BinaryOp::BitOr => Some(a | b),
        };
        let bits = if self.settings.strict_range_check { 32 } else { 64 };
        result.filter(|&result| bits == 64 || i32::try_from(result).is_ok()).ok_or_else(|| {
            Error::new(format!(
                "the result of '{}' does not fit in a {bits}-bit integer",
                op.symbol()
            ))
        })
    }
}

/// The operator, if it applies to floats.
fn for_floats(op: BinaryOp) -> Option<fn(f64, f64) -> f64> {
    Some(match op {
        BinaryOp::Add => |a, b| a + b,
        BinaryOp::Subtract => |a, b| a - b,
        BinaryOp::Multiply => |a, b| a * b,
        BinaryOp::Divide => |a, b| a / b,
        BinaryOp::FloorDivide => |a, b| (a / b).floor(),
        BinaryOp::Remainder => |a, b| a % b,
        BinaryOp::Power => f64::powf,
        _ => return None,
    })
}

/// `left + right`, which extends a list that nobody else holds.
fn concatenate<'a>(left: value::List<'a>, right: &value::List<'a>) -> Result<value::List<'a>> {
    let count = checked_count(left.len() as u128 + right.len() as u128)?;
    if left.is_shared() {
        let mut items = Vec::with_capacity(count);
        items.extend_from_slice(&left.items());
        items.extend_from_slice(&right.items());
        return Ok(items.into());
    }
    growth::reserve(&mut left.items_mut(), right.len());
    left.items_mut().extend_from_slice(&right.items());
    Ok(left)
}

/// How often something of this length is repeated.
fn repeats(times: i64, length: usize) -> Result<u128> {
    if length == 0 {
        return Ok(0);
    }
    u128::try_from(times).map_err(|_| {
        Error::new("'*' cannot repeat a negative number of times; write max(count, 0)")
    })
}
