//! Calls functions, with Go's checks of their arguments.

use super::Machine;
use super::evaluate::Arguments;
use crate::code::{Node, number, op};
use crate::{Call, Function, List, ListKind, Map, MapKind, Result, Value, fail};

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(super) fn call(
        &self,
        function: &Function,
        receiver: Option<Value>,
        dot: &Value,
        arguments: &Arguments<'_>,
    ) -> Result<Value> {
        let types = check_count(function, arguments.len())?;
        let type_at = |index: usize| types[index.min(types.len() - 1)];
        let stops_at = match function.names {
            "and" => Some(false),
            "or" => Some(true),
            _ => None,
        };
        let mut args = Vec::with_capacity(arguments.len() + 1);
        args.extend(receiver);
        for (index, node) in arguments.nodes.iter().enumerate() {
            let node = self.code.node(node);
            let value = self.argument(node, type_at(index), dot);
            let value = value.map_err(|error| error.calling(function.name()).at(node.offset))?;
            if stops_at.is_some_and(|truth| truth == value.is_true()) {
                return Ok(value);
            }
            args.push(value);
        }
        if let Some(piped) = arguments.piped {
            let value = fit(piped.clone(), type_at(arguments.nodes.len()));
            args.push(value.map_err(|error| error.calling(function.name()))?);
        }
        let call = Call { args: &args, machine: self };
        (function.body)(&call).map_err(|error| error.calling(function.name()))
    }

    /// A constant takes the parameter's type if it can; any other value must have it.
    fn argument(&self, node: Node<'a>, wanted: u8, dot: &Value) -> Result<Value> {
        let operands = node.operands;
        let value = match (node.op, wanted) {
            (op::NIL, _) => Value::Missing,
            (op::NUMBER, b'f') => Value::Float(f64::from_bits(operands.wide(3))),
            (op::NUMBER, b'i' | b'u' | b'd') if operands.get(0) & number::WHOLE != 0 => {
                match operands.wide(1) as i64 {
                    whole @ ..0 if wanted == b'u' => Value::Int(whole),
                    whole => return Ok(Value::Int(whole)),
                }
            }
            _ => self.operand(node, dot, &Arguments::default())?,
        };
        fit(value, wanted)
    }
}

#[inline(never)]
fn fit(value: Value, wanted: u8) -> Result<Value> {
    match (wanted, &value) {
        (b'a', Value::Missing) => return Ok(Value::Nil),
        (b'm', Value::Missing) => return Ok(Map::nil(MapKind::Any)),
        (b'l', Value::Missing) => return Ok(List::nil(ListKind::Any)),
        (b'a', _) | (b's', Value::String(_)) | (b'i', Value::Int(_)) => return Ok(value),
        _ => {}
    }
    let wanted = match wanted {
        b's' => "string",
        b'i' => "int",
        b'u' => "uint32",
        b'f' => "float64",
        b'b' => "bool",
        b'm' => "map[string]interface {}",
        b'l' => "[]interface {}",
        _ => "time.Duration",
    };
    let advice = match (wanted, &value) {
        _ if value.type_name() == wanted => return Ok(value),
        (_, Value::Missing | Value::Nil) => "; give the value a default",
        ("int", _) => "; convert it with int",
        ("string", _) => "; convert it with toString",
        _ => "",
    };
    fail!("expected {wanted}, got {}{advice}", value.type_name())
}

/// Returns the parameters' types, less any `*`.
#[inline(never)]
fn check_count(function: &Function, count: usize) -> Result<&'static [u8]> {
    let (at_least, wanted) = match function.parameters {
        [types @ .., b'*'] if count + 1 >= types.len() => return Ok(types),
        [types @ .., b'*'] => ("at least ", types.len() - 1),
        types if count == types.len() => return Ok(types),
        types => ("", types.len()),
    };
    fail!("wrong number of arguments for {}: want {at_least}{wanted}, got {count}", function.name())
}
