//! Arithmetic and comparisons.

use std::cmp::Ordering;

use crate::code::nodes::{BinaryOp, CompareOp, UnaryOp};
use crate::value::{Error, Result, Value, checked_length, fail};

use crate::eval::machine::Machine;
use crate::eval::merge::Conflicts;

pub(crate) fn unary(op: UnaryOp, operand: Value<'_>) -> Result<Value<'_>> {
    Ok(match (op, operand) {
        (UnaryOp::Not, _) => Value::Bool(!operand.is_truthy()),
        (UnaryOp::Plus, Value::Int(_) | Value::Float(_)) => operand,
        (UnaryOp::Minus, Value::Int(value)) => Value::Int(value.wrapping_neg()),
        (UnaryOp::Minus, Value::Float(value)) => Value::Float(-value),
        (UnaryOp::Invert, Value::Int(value)) => Value::Int(!value),
        _ => fail!("'{}' does not apply to {}", op.symbol(), operand.type_name()),
    })
}

pub(crate) fn compare<'a>(left: Value<'a>, op: CompareOp, right: Value<'a>) -> Result<bool> {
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
            (Int(a), Divide, Int(b)) => floats(a as f64, op, b as f64),
            (Int(a), _, Int(b)) => return self.integers(a, op, b).map(Int),
            (Float(a), _, Float(b)) => floats(a, op, b),
            (Int(a), _, Float(b)) => floats(a as f64, op, b),
            (Float(a), _, Int(b)) => floats(a, op, b as f64),
            (Str(a), Add, Str(b)) => {
                return self.join([a, b].into_iter(), a.len() as u128 + b.len() as u128);
            }
            (List(a), Add, List(b)) => return self.concatenate(&[a, b]),
            (Str(text), Multiply, Int(times)) | (Int(times), Multiply, Str(text)) => {
                let times = repeats(times, text.len())?;
                return self.join(std::iter::repeat_n(text, times), (text.len() * times) as u128);
            }
            (List(items), Multiply, Int(times)) | (Int(times), Multiply, List(items)) => {
                let length = items.len() * repeats(times, items.len())?;
                return Ok(List(
                    self.arena.alloc_slice_fill_with(length, |at| items[at % items.len()]),
                ));
            }
            (None | Undefined, BitOr, _)
            | (_, BitOr, None | Undefined)
            | (Dict(_) | List(_), BitOr, Dict(_) | List(_)) => {
                return self.union(self.unshared(left)?, right, Conflicts::Refuse);
            }
            _ => Option::None,
        };
        match float {
            Some(float) if self.settings.strict_range_check && (float as f32).is_infinite() => {
                fail!(
                    "the result does not fit in a 32-bit float, which the strict range check asks for"
                )
            }
            Some(float) => Ok(Float(float)),
            Option::None => fail!(
                "'{}' does not apply to {} and {}",
                op.symbol(),
                left.type_name(),
                right.type_name()
            ),
        }
    }

    fn join(&self, parts: impl Iterator<Item = &'a str>, length: u128) -> Result<Value<'a>> {
        let mut text =
            bumpalo::collections::String::with_capacity_in(checked_length(length)?, self.arena);
        text.extend(parts);
        Ok(Value::Str(text.into_bump_str()))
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

fn floats(a: f64, op: BinaryOp, b: f64) -> Option<f64> {
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::FloorDivide => (a / b).floor(),
        BinaryOp::Remainder => a % b,
        BinaryOp::Power => a.powf(b),
        _ => return None,
    })
}

/// How often something of this length is repeated, if the result is within the limit.
fn repeats(times: i64, length: usize) -> Result<usize> {
    let times = if length == 0 { 0 } else { times.max(0) as u128 };
    checked_length(times * length as u128).map(|_| times as usize)
}
