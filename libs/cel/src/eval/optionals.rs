//! The extension for values that may be absent.

use bumpalo::Bump;

use super::lists::list;
use super::operators::Applied;
use crate::extension::Extension as E;
use crate::value::Value::{self, *};

/// `None` if it is none of these functions, or does not take these types.
pub fn apply<'a>(bump: &'a Bump, extension: E, arguments: &[Value<'a>]) -> Option<Applied<'a>> {
    Some(Ok(match (extension, arguments) {
        (E::OptionalIndex, &[holder, key]) => return Some(index(bump, holder, key)),
        (E::OptionalItem, &[item @ Optional(_)]) => item,
        (E::First, &[List(items)]) => Optional(items.first()),
        (E::Last, &[List(items)]) => Optional(items.last()),
        (E::Absent, []) => Optional(None),
        (E::OfNonZeroValue, &[value]) if is_zero(value) => Optional(None),
        (E::Of | E::OfNonZeroValue, &[value]) => Optional(Some(bump.alloc(value))),
        (E::HasValue, &[Optional(held)]) => Bool(held.is_some()),
        (E::ValueOf, &[Optional(Some(held))]) => *held,
        (E::ValueOf, &[Optional(None)]) => {
            return Some(Err("there is no value; test with hasValue(), or use orValue()".into()));
        }
        (E::Or | E::OrValue, &[Optional(None), fallback]) => fallback,
        (E::Unwrap | E::UnwrapOpt, &[List(items)]) => {
            let held =
                items.iter().map(|item| if let Optional(held) = item { Some(*held) } else { None });
            list(bump, held.collect::<Option<Vec<_>>>()?.into_iter().flatten().copied())
        }
        _ => return None,
    }))
}

/// As with `has`, it is no error to ask a scalar for a member.
pub fn index<'a>(bump: &'a Bump, holder: Value<'a>, key: Value<'a>) -> Applied<'a> {
    Ok(Optional(match holder {
        Optional(Some(held)) => return index(bump, *held, key),
        Map(map) => map.get(key).map(|value| &*bump.alloc(value)),
        List(items) => {
            let index = key.to_whole().ok_or("a list's index must be a whole number")?;
            usize::try_from(index).ok().and_then(|index| items.get(index))
        }
        _ => None,
    }))
}

fn is_zero(value: Value) -> bool {
    match value {
        Null | Bool(false) | String("") | Bytes([]) | List([]) | Duration(0) => true,
        Map(map) => map.len() == 0,
        _ => value.to_double() == Some(0.0),
    }
}
