//! `==`, `<` and `in`.

use std::cmp::Ordering;
use std::mem::discriminant;

use crate::value::{Depth, Function, Result, Value, fail};

impl Value<'_> {
    /// `self == other`. As in official KCL, a number with a unit equals nothing, not even itself,
    /// no instance equals a plain dict, and all lambdas and schemas are equal.
    pub fn equals(&self, other: &Self) -> Result<bool> {
        self.equals_within(other, Depth::default())
    }

    fn equals_within(&self, other: &Self, depth: Depth) -> Result<bool> {
        Ok(match (self, other) {
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::Undefined, Self::Undefined) | (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Int(a), Self::Float(b)) | (Self::Float(b), Self::Int(a)) => *a as f64 == *b,
            (Self::List(a), Self::List(b)) if a.len() == b.len() => {
                for (a, b) in a.items().iter().zip(b.items().iter()) {
                    if !a.equals_within(b, depth.deeper()?)? {
                        return Ok(false);
                    }
                }
                true
            }
            (Self::Dict(a), Self::Dict(b)) => {
                if a.is_instance() != b.is_instance() || a.len() != b.len() {
                    return Ok(false);
                }
                for entry in a.entries().iter() {
                    match b.get(&entry.key) {
                        Some(b) if entry.value.equals_within(&b, depth.deeper()?)? => {}
                        _ => return Ok(false),
                    }
                }
                true
            }
            (Self::Function(a), Self::Function(b)) => match (&**a, &**b) {
                (Function::Native(a), Function::Native(b))
                | (Function::Method(a, _), Function::Method(b, _)) => a == b,
                (Function::Closure(_), Function::Schema(_))
                | (Function::Schema(_), Function::Closure(_)) => true,
                (a, b) => discriminant(a) == discriminant(b),
            },
            _ => false,
        })
    }

    /// How `self` is ordered against `other`; `None` if one is not a number (NaN).
    pub fn compare(&self, other: &Self) -> Result<Option<Ordering>> {
        self.compare_within(other, Depth::default())
    }

    fn compare_within(&self, other: &Self, depth: Depth) -> Result<Option<Ordering>> {
        let number = |value: &Self| match *value {
            Self::Bool(value) => Some(f64::from(value)),
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        };
        Ok(match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            (Self::Str(a), Self::Str(b)) => Some(a.cmp(b)),
            (Self::List(a), Self::List(b)) => {
                for (a, b) in a.items().iter().zip(b.items().iter()) {
                    if !a.equals_within(b, depth.deeper()?)? {
                        return a.compare_within(b, depth.deeper()?);
                    }
                }
                Some(a.len().cmp(&b.len()))
            }
            _ => match (number(self), number(other)) {
                (Some(a), Some(b)) => a.partial_cmp(&b),
                _ => fail!("cannot order {} against {}", self.type_name(), other.type_name()),
            },
        })
    }

    /// `item in self`
    pub fn contains(&self, item: &Self) -> Result<bool> {
        match (self, item) {
            (Self::Str(text), Self::Str(part)) => Ok(text.contains(&**part)),
            (Self::Dict(dict), Self::Str(key)) => Ok(dict.get(key).is_some()),
            (Self::Dict(_) | Self::Str(_), _) => Ok(false),
            (Self::List(items), _) => {
                for candidate in items.items().iter() {
                    if candidate.equals(item)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            _ => fail!(
                "cannot look for {} in {}; 'in' needs a list, a dict or a string",
                item.type_name(),
                self.type_name()
            ),
        }
    }
}
