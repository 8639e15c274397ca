//! Operators and functions, chosen by the types that their arguments turn out to have.

use std::cmp::Ordering;

use bumpalo::Bump;

use super::fault::Cause;
use super::{conversions, optionals, time};
use crate::function::Function as F;
use crate::value::Map as Members;
use crate::value::Value::{self, *};

pub type Applied<'a> = Result<Value<'a>, Cause<'a>>;

pub const OVERFLOW: &str = "the result is out of range for its type";

pub fn select<'a>(bump: &'a Bump, holder: Value<'a>, field: &'a str) -> Applied<'a> {
    if let Optional(_) = holder {
        return optionals::index(bump, holder, String(field));
    }
    members(holder)?.get(String(field)).ok_or(Cause::NoKey(field))
}

/// A scalar has no fields, and it is no error to ask it for one.
pub fn has<'a>(holder: Value<'a>, field: &'a str) -> Applied<'a> {
    Ok(Bool(match holder {
        Message(message) => message.is_set(field).ok_or("the message has no such field")?,
        Map(_) | List(_) => members(holder)?.contains(String(field)),
        Optional(Some(held)) => return has(*held, field),
        _ => false,
    }))
}

fn members(holder: Value<'_>) -> Result<Members<'_>, Cause<'_>> {
    match holder {
        Map(map) => Ok(map),
        Message(message) => Ok(Members::Unread(message)),
        other => Err(Cause::Expected("a map", other.type_name())),
    }
}

pub fn unary<'a>(bump: &'a Bump, function: F, operand: Value<'a>) -> Applied<'a> {
    Ok(match (function, operand) {
        (F::Not, Bool(truth)) => Bool(!truth),
        (F::Negate, Int(number)) => Int(number.checked_neg().ok_or(OVERFLOW)?),
        (F::Negate, Double(number)) => Double(-number),
        (F::Negate, Duration(length)) => Duration(length.checked_neg().ok_or(OVERFLOW)?),
        (F::Size, String(text)) => Int(text.chars().count() as i64),
        (F::Size, Bytes(bytes)) => Int(bytes.len() as i64),
        (F::Size, List(items)) => Int(items.len() as i64),
        (F::Size, Map(map)) => Int(map.len() as i64),
        (_, Timestamp(instant)) if let Some(part) = time::part(function, instant, 0) => Int(part),
        (_, Duration(length)) if let Some(count) = time::count(function, length) => Int(count),
        _ => return conversions::convert(bump, function, operand),
    })
}

pub fn binary<'a>(bump: &'a Bump, function: F, left: Value<'a>, right: Value<'a>) -> Applied<'a> {
    let mismatch = || Cause::Mismatch(function, left.type_name(), Some(right.type_name()));
    let is_nan = |value| matches!(value, Double(number) if number.is_nan());
    let order = |wanted: fn(Ordering) -> bool| match left.compare(right) {
        Some(order) => Ok(Bool(wanted(order))),
        None if is_nan(left) || (is_nan(right) && left.compare(left).is_some()) => Ok(Bool(false)),
        None => Err(mismatch()),
    };
    Ok(match (function, left, right) {
        (F::Equal, ..) => Bool(left.equals(right)),
        (F::NotEqual, ..) => Bool(!left.equals(right)),
        (F::Less, ..) => order(Ordering::is_lt)?,
        (F::LessOrEqual, ..) => order(Ordering::is_le)?,
        (F::Greater, ..) => order(Ordering::is_gt)?,
        (F::GreaterOrEqual, ..) => order(Ordering::is_ge)?,
        (F::In, _, List(items)) => Bool(items.iter().any(|item| left.equals(*item))),
        (F::In, _, Map(map)) => Bool(map.contains(left)),
        (F::Index, Optional(_), _) => optionals::index(bump, left, right)?,
        (F::Index, List(items), _) => {
            let index = right.to_whole().ok_or("a list's index must be a whole number")?;
            let item = usize::try_from(index).ok().and_then(|index| items.get(index));
            *item.ok_or("the index is out of range; compare it with size() first")?
        }
        (F::Index, Map(_) | Message(_), _) => {
            members(left)?.get(right).ok_or("no such key; test for it with \"in\"")?
        }
        (F::Contains, String(text), String(part)) => Bool(text.contains(part)),
        (F::StartsWith, String(text), String(part)) => Bool(text.starts_with(part)),
        (F::EndsWith, String(text), String(part)) => Bool(text.ends_with(part)),
        (F::Add, String(a), String(b)) => String(bump.alloc_str(&[a, b].concat())),
        (F::Add, Bytes(a), Bytes(b)) => Bytes(bump.alloc_slice_copy(&[a, b].concat())),
        (F::Add, List(a), List(b)) => List(bump.alloc_slice_copy(&[a, b].concat())),
        (F::Add | F::Subtract | F::Multiply | F::Divide | F::Remainder, ..) => {
            arithmetic(function, left, right)?.ok_or_else(mismatch)?
        }
        (_, Timestamp(instant), String(zone)) => {
            let offset = time::offset(zone, instant).ok_or(time::BAD_ZONE)?;
            Int(time::part(function, instant, offset).ok_or_else(mismatch)?)
        }
        _ => return Err(mismatch()),
    })
}

/// `None` if the operator does not take these types.
fn arithmetic<'a>(
    function: F,
    left: Value<'a>,
    right: Value<'a>,
) -> Result<Option<Value<'a>>, &'static str> {
    macro_rules! checked {
        ($a:ident, $b:ident) => {
            match function {
                F::Add => $a.checked_add($b),
                F::Subtract => $a.checked_sub($b),
                F::Multiply => $a.checked_mul($b),
                _ if $b == 0 => return Err("division by zero"),
                F::Divide => $a.checked_div($b),
                _ => $a.checked_rem($b),
            }
            .ok_or(OVERFLOW)?
        };
    }
    Ok(Some(match (function, left, right) {
        (_, Int(a), Int(b)) => Int(checked!(a, b)),
        (_, Uint(a), Uint(b)) => Uint(checked!(a, b)),
        (F::Add, Double(a), Double(b)) => Double(a + b),
        (F::Subtract, Double(a), Double(b)) => Double(a - b),
        (F::Multiply, Double(a), Double(b)) => Double(a * b),
        (F::Divide, Double(a), Double(b)) => Double(a / b),
        (F::Add | F::Subtract, Duration(a), Duration(b)) => Duration(checked!(a, b)),
        (F::Add, Timestamp(instant), Duration(by)) | (F::Add, Duration(by), Timestamp(instant)) => {
            Timestamp(time::shift(instant, by).ok_or(OVERFLOW)?)
        }
        (F::Subtract, Timestamp(instant), Duration(by)) => {
            Timestamp(by.checked_neg().and_then(|by| time::shift(instant, by)).ok_or(OVERFLOW)?)
        }
        (F::Subtract, Timestamp(a), Timestamp(b)) => Duration(time::since(a, b).ok_or(OVERFLOW)?),
        _ => return Ok(None),
    }))
}
