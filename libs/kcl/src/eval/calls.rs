//! Lambdas, and calls of anything.

use crate::code::nodes::{self, BinaryOp, Expr, Lambda, Parameter};
use crate::code::{List, Place, Ref};
use crate::signatures::Native;
use crate::stdlib::{Runtime, Stream};
use crate::value::{Arguments, Closure, Dict, Function, Host, Result, Str, Value};

use crate::eval::lazy::TOP;
use crate::eval::machine::{Context, Machine, through};
use crate::eval::statements::Outcome;
use crate::eval::types::Role;
use crate::eval::{Release, nulls};

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(crate) fn closure(&mut self, code: Ref<Lambda>) -> Value<'a> {
        let frame = self.context.frame;
        let slots = self.code.each(self.code.get(code).captures);
        let captured = slots.filter_map(|slot| Some((slot, self.bindings.get(slot)?)));
        let captured = captured.collect();
        let owner = (frame != TOP).then(|| self.hold_frame(frame));
        Value::function(Function::Closure(Closure { code: code.0, captured, owner }))
    }

    pub(crate) fn arguments(&mut self, arguments: nodes::Arguments) -> Result<Arguments<'a>> {
        let positional = self.values(arguments.positional)?;
        let mut named = Vec::new();
        for (name, value) in self.code.each(arguments.named) {
            named.push((self.code.text(name), self.eval(value)?));
        }
        Ok(Arguments { positional, named })
    }

    #[inline(never)]
    pub(crate) fn call_expression(
        &mut self,
        callee: Ref<Expr>,
        arguments: nodes::Arguments,
        place: Place,
    ) -> Result<Value<'a>> {
        let callee = self.eval(callee)?;
        let arguments = self.arguments(arguments)?;
        self.call_place = place;
        self.call_value(&callee, arguments).map_err(|error| through(error, place, "in this call"))
    }

    fn call_value(&mut self, callee: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
        // Programs rely on this in `name?.upper()`.
        let Value::Function(function) = callee else { return Ok(Value::Undefined) };
        match **function {
            Function::Native(
                native @ (Native::JsonDecode | Native::YamlDecode | Native::YamlDecodeAll),
            ) if self.settings.release == Release::V0_13 => {
                let decoded = crate::stdlib::call(self, native, &Str::default(), arguments)?;
                nulls::let_override(&decoded);
                Ok(decoded)
            }
            Function::Native(native) => {
                crate::stdlib::call(self, native, &Str::default(), arguments)
            }
            Function::Method(native, ref text) => {
                crate::stdlib::call(self, native, text, arguments)
            }
            Function::Schema(schema) => {
                self.instantiate(schema, Dict::default(), arguments).map(Value::Dict)
            }
            Function::Instances(schema) => Ok(self.instances_of(schema, &arguments)),
            Function::Closure(Closure { code, ref captured, ref owner }) => {
                let frame = owner.as_deref().copied().unwrap_or(self.context.frame);
                let round = self.bindings.round;
                self.bindings.next_round();
                let context = Context {
                    frame,
                    in_lambda: true,
                    in_method: owner.is_some(),
                    under_lambda: true,
                    ..self.context
                };
                let result = self.within(context, |this| {
                    for (slot, value) in captured {
                        this.bindings.bind(*slot, value.clone(), frame);
                    }
                    this.lambda_body(this.code.get(Ref::new(code)), arguments)
                });
                self.bindings.round = round;
                result
            }
        }
    }

    fn lambda_body(&mut self, lambda: Lambda, arguments: Arguments<'a>) -> Result<Value<'a>> {
        self.bind_parameters(lambda.parameters, &arguments, self.context.frame)?;
        drop(arguments);
        let result = self.block(lambda.body, Outcome::Wanted)?;
        self.coerce_as(result, lambda.result, Role::Result).map_err(|error| error.at(lambda.place))
    }

    /// Binds parameters over the attributes of `frame`.
    pub(crate) fn bind_parameters(
        &mut self,
        parameters: List<Parameter>,
        arguments: &Arguments<'a>,
        frame: u32,
    ) -> Result<()> {
        for (position, parameter) in self.code.each(parameters).enumerate() {
            let name = self.code.text(parameter.name);
            let value = match (arguments.get(position, name), parameter.default) {
                (Some(value), _) => value.clone(),
                (None, Some(default)) => self.eval(default)?,
                (None, None) => Value::None,
            };
            let value = self.coerce_as(value, parameter.ty, Role::Argument(name))?;
            self.bindings.bind(parameter.slot, value, frame);
        }
        Ok(())
    }
}

impl<'a> Runtime<'a> for Machine<'a> {
    fn host(&self) -> &'a dyn Host<'a> {
        self.host
    }

    /// All uses share one value, so a use in a loop reads nothing anew.
    fn option(&mut self, name: Str<'a>) -> Option<Value<'a>> {
        self.options.get(&name).or_else(|| {
            let value = self.host.option(&name)?;
            self.options.insert(name, value.clone());
            Some(value)
        })
    }

    fn call(&mut self, function: &Value<'a>, positional: Vec<Value<'a>>) -> Result<Value<'a>> {
        let arguments = Arguments { positional, named: Vec::new() };
        self.nested(|this| this.call_value(function, arguments))
    }

    fn union(&mut self, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>> {
        self.binary(left, BinaryOp::BitOr, right)
    }

    fn add(&mut self, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>> {
        self.binary(left, BinaryOp::Add, right)
    }

    fn current_file(&self) -> &'a str {
        self.code.file(self.call_place)
    }

    fn module_root(&self) -> &'a str {
        self.code.text(self.program.root)
    }

    fn set_stream(&mut self, stream: Stream<'a>) {
        self.stream = Some(stream);
    }
}
