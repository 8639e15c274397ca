//! Evaluates pipelines, operands and fields.

use super::{Machine, MissingKey};
use crate::code::{Node, Words, number, op};
use crate::value::COMPLEX;
use crate::{Result, Value, fail};

/// What follows a command's first word.
#[derive(Clone, Copy, Default)]
pub struct Arguments<'a> {
    pub nodes: Words<'a>,
    /// The result of the command before.
    pub piped: Option<&'a Value>,
}

impl Arguments<'_> {
    pub fn len(&self) -> usize {
        self.nodes.len() + usize::from(self.piped.is_some())
    }
}

impl<'a> Machine<'a> {
    pub(super) fn pipeline(&self, pipeline: Node<'a>, dot: &Value) -> Result<Value> {
        let mut piped = None;
        for command in pipeline.operands.skip(3).iter() {
            let words = self.code.node(command).operands;
            let arguments = Arguments { nodes: words.skip(1), piped: piped.as_ref() };
            piped = Some(self.operand(self.code.node(words.get(0)), dot, &arguments)?.or_missing());
        }
        let value = piped.unwrap_or(Value::Missing);
        for variable in [pipeline.operands.get(1), pipeline.operands.get(2)] {
            if variable == 0 {
                break;
            } else if pipeline.operands.get(0) == 1 {
                self.assign(variable, value.clone())?;
            } else {
                let number = self.code.node(variable).operands.get(0);
                self.variables.borrow_mut().push((number, value.clone()));
            }
        }
        Ok(value)
    }

    pub(super) fn operand(
        &self,
        node: Node<'a>,
        dot: &Value,
        arguments: &Arguments<'_>,
    ) -> Result<Value> {
        let operands = node.operands;
        let value = match node.op {
            op::FUNCTION => {
                let function = &self.library[operands.get(0) as usize][operands.get(1) as usize];
                self.call(function, None, dot, arguments)
            }
            op::FIELDS => self.fields(operands, dot, arguments),
            op::PIPELINE if arguments.len() == 0 => self.pipeline(node, dot),
            _ => self.simple(node, dot, arguments.len()),
        };
        value.map_err(|error| error.at(node.offset))
    }

    #[inline(never)]
    fn simple(&self, node: Node<'a>, dot: &Value, arguments: usize) -> Result<Value> {
        let operands = node.operands;
        let float = |index| Value::Float(f64::from_bits(operands.wide(index)));
        Ok(match node.op {
            _ if arguments > 0 => fail!("this is not a function, so it takes no arguments"),
            op::DOT => dot.clone(),
            op::VARIABLE => self.variables.borrow()[self.slot(node)?].1.clone(),
            op::STRING => Value::String(self.constants.view(self.code.text(operands, 0))),
            op::BOOL => Value::Bool(operands.get(0) == 1),
            op::NUMBER if operands.get(0) & number::FLOAT != 0 => float(3),
            op::NUMBER if operands.get(0) & number::WHOLE != 0 => {
                Value::Int(operands.wide(1) as i64)
            }
            op::NUMBER => fail!("the number overflows int"),
            op::COMPLEX => COMPLEX.record([float(0), float(2)]),
            _ => fail!("nil is not a command"),
        })
    }

    #[inline(never)]
    fn fields(&self, operands: Words<'a>, dot: &Value, arguments: &Arguments<'_>) -> Result<Value> {
        let none = Arguments::default();
        let mut value = self.operand(self.code.node(operands.get(0)), dot, &none)?;
        for index in (1..operands.len()).step_by(2) {
            let arguments = if index + 2 == operands.len() { arguments } else { &none };
            value = self.field(&value, self.code.text(operands, index), dot, arguments)?;
        }
        Ok(value)
    }

    fn field(
        &self,
        of: &Value,
        name: &'a [u8],
        dot: &Value,
        arguments: &Arguments<'_>,
    ) -> Result<Value> {
        let shown = || String::from_utf8_lossy(name);
        let found = match of {
            Value::Map(map) => map.get(name),
            Value::Pairs(pairs) => pairs.get(&Value::String(self.constants.view(name))),
            Value::Missing if self.missing_key != MissingKey::Error => return Ok(Value::Missing),
            Value::Missing | Value::Nil => {
                fail!("nil has no field {:?}; guard it with `with` or `if`", shown())
            }
            Value::Record(record) => match record.method(&shown()) {
                Some((method, receiver)) => {
                    return self.call(method, Some(receiver), dot, arguments);
                }
                None if record.field(&shown()).is_some() => record.field(&shown()),
                None => fail!("{} has no field or method {:?}", of.type_name(), shown()),
            },
            _ => fail!("{} has no field {:?}", of.type_name(), shown()),
        };
        match (found, self.missing_key) {
            _ if arguments.len() > 0 => {
                fail!("{} is not a method, so it takes no arguments", shown())
            }
            (Some(value), _) => Ok(value),
            (None, MissingKey::Invalid) => Ok(Value::Missing),
            (None, MissingKey::Zero) => Ok(of.as_map().map_or(Value::Nil, |map| map.kind().zero())),
            (None, MissingKey::Error) => fail!("map has no entry for key {:?}", shown()),
        }
    }
}
