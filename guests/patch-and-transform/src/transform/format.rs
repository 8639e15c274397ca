//! Prints values as Go's `fmt` does, but numbers as their author wrote them.
//!
//! Every number reaches a function as a float, which Go refuses under `%d` and gives an exponent
//! under `%v`.

use bulkhead_go::fmt::{self, Operand, Shape};
use bulkhead_go::{Value, strconv};
use bulkhead_sdk::{Result, bail};

use super::describe;
use super::number::as_integer;

/// From here on, JSON too writes a number with an exponent.
const MIN_WITH_EXPONENT: f64 = 1e21;

/// Go's `fmt.Sprintf`, with an error in place of a marker such as `%!s(MISSING)`.
pub fn format(format: &str, values: &[Value]) -> Result<Vec<u8>> {
    let operands = Vec::from_iter(values.iter().map(Printed));
    let formatted = fmt::sprintf_any(format, &operands);
    if formatted.complains {
        let given = Vec::from_iter(values.iter().map(describe)).join(", ");
        bail!(
            "fmt {format:?} does not fit its values ({given}); give each value one verb, such as \
             %s for text or %d for a whole number, and write %% for a percent sign"
        );
    }
    Ok(formatted.text)
}

/// A value as `%v` prints it.
pub fn text(value: Value) -> Vec<u8> {
    match value {
        Value::String(text) => text,
        other => fmt::sprint(Printed(&other)),
    }
}

#[derive(Clone, Copy)]
struct Printed<'a>(&'a Value);

impl<'a> Operand<'a> for Printed<'a> {
    fn type_name(self) -> &'static str {
        self.0.type_name()
    }

    fn shape(self) -> Shape<'a, Self> {
        match self.0 {
            Value::Nil => Shape::Nil,
            Value::Bool(truth) => Shape::Bool(*truth),
            Value::Int(number) => Shape::Int((*number).into()),
            Value::Float(number) if number.abs() >= MIN_WITH_EXPONENT => Shape::Float(*number),
            Value::Float(number) => as_integer(*number).map_or(Shape::Float(*number), Shape::Int),
            Value::String(text) => Shape::String(text),
            Value::List(items) => Shape::List(items.iter().map(Printed).collect()),
            Value::Map(members) => Shape::Map(
                members.iter().map(|(key, value)| (key.as_str().into(), Printed(value))).collect(),
            ),
        }
    }

    fn converted(self, verb: char) -> Option<Value> {
        match (self.0, verb) {
            (Value::Bool(truth), 's') => Some(strconv::format_bool(*truth).into()),
            (Value::Int(number), 's') => Some(number.to_string().into()),
            (Value::Float(number), 's') => Some(number.to_string().into()),
            (Value::Int(number), 'e'..='g' | 'E'..='G') => Some(Value::Float(*number as f64)),
            // As an integer, `%q` would quote the character with that code.
            (Value::Float(_), 'e'..='g' | 'E'..='G' | 'q') => Some(self.0.clone()),
            _ => None,
        }
    }
}
