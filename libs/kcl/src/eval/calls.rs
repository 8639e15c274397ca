//! Lambdas, and calls of anything.

use crate::code::nodes::{self, BinaryOp, Expr, Lambda, Parameter};
use crate::code::{List, Place, Ref};
use crate::signatures::Native;
use crate::stdlib::{Runtime, Stream};
use crate::value::{Arena, Arguments, Dict, Function, Host, Result, Value};
use bumpalo::collections::Vec;

use crate::eval::lazy::TOP;
use crate::eval::machine::{Context, Machine, through};
use crate::eval::{Release, nulls};

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(crate) fn closure(&mut self, code: Ref<Lambda>) -> Value<'a> {
        let frame = self.context.frame;
        let slots = self.code.each(self.code.get(code).captures);
        let captured = slots.filter_map(|slot| Some((slot, self.bindings.get(slot)?)));
        let captured = Vec::from_iter_in(captured, self.arena).into_bump_slice();
        self.kept_frames = self.kept_frames.max(frame as usize + 1);
        let owner = (frame != TOP).then_some(frame);
        Value::Function(self.arena.alloc(Function::Closure { code: code.0, captured, owner }))
    }

    pub(crate) fn arguments(&mut self, arguments: nodes::Arguments) -> Result<Arguments<'a>> {
        let positional = self.values(arguments.positional)?;
        if arguments.named.is_empty() {
            return Ok(Arguments { positional, named: &[] });
        }
        let mut named = Vec::with_capacity_in(arguments.named.len(), self.arena);
        for (name, value) in self.code.each(arguments.named) {
            named.push((self.code.text(name), self.eval(value)?));
        }
        Ok(Arguments { positional, named: named.into_bump_slice() })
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
        self.call_value(callee, arguments).map_err(|error| through(error, place, "in this call"))
    }

    fn call_value(&mut self, callee: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
        // Programs rely on this in `name?.upper()`.
        let Value::Function(function) = callee else { return Ok(Value::Undefined) };
        match *function {
            Function::Native(
                native @ (Native::JsonDecode | Native::YamlDecode | Native::YamlDecodeAll),
            ) if self.settings.release == Release::V0_13 => {
                let decoded = crate::stdlib::call(self, native, "", arguments)?;
                Ok(nulls::overriding(self.arena, decoded))
            }
            Function::Native(native) => crate::stdlib::call(self, native, "", arguments),
            Function::Method(native, text) => crate::stdlib::call(self, native, text, arguments),
            Function::Schema(schema) => {
                self.instantiate(schema, Dict::new(self.arena, &[]), arguments)
            }
            Function::Instances(schema) => Ok(self.instances_of(schema, arguments)),
            Function::Closure { code, captured, owner } => {
                let frame = owner.unwrap_or(self.context.frame);
                let round = self.bindings.round;
                self.bindings.next_round();
                let result =
                    self.within(Context { frame, in_lambda: true, ..self.context }, |this| {
                        for &(slot, value) in captured {
                            this.bindings.bind(slot, value, frame);
                        }
                        this.lambda_body(this.code.get(Ref::new(code)), arguments)
                    });
                self.bindings.round = round;
                result
            }
        }
    }

    fn lambda_body(&mut self, lambda: Lambda, arguments: Arguments<'a>) -> Result<Value<'a>> {
        self.bind_parameters(lambda.parameters, arguments, self.context.frame)?;
        let result = self.block(lambda.body)?;
        self.coerce_as(result, lambda.result, "the result", "")
            .map_err(|error| error.at(lambda.place))
    }

    /// Binds parameters over the attributes of `frame`.
    pub(crate) fn bind_parameters(
        &mut self,
        parameters: List<Parameter>,
        arguments: Arguments<'a>,
        frame: u32,
    ) -> Result<()> {
        for (position, parameter) in self.code.each(parameters).enumerate() {
            let name = self.code.text(parameter.name);
            let value = match (arguments.get(position, name), parameter.default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.eval(default)?,
                (None, None) => Value::None,
            };
            let mut value = self.coerce_as(value, parameter.ty, "the argument", name)?;
            // A declared type gives the lambda a dict of its own, though not what is in it.
            if let Value::Dict(dict) = value
                && self.program.mutates_arguments
                && parameter.ty.is_some()
                && dict.instance().is_none()
            {
                value = Value::Dict(Dict::new(self.arena, dict.entries()).growing(dict.grows()));
            }
            self.bindings.bind(parameter.slot, value, frame);
        }
        Ok(())
    }
}

impl<'a> Runtime<'a> for Machine<'a> {
    fn arena(&self) -> &'a Arena {
        self.arena
    }

    fn host(&self) -> &'a dyn Host<'a> {
        self.host
    }

    /// All uses share one value, unless a lambda could change it. So a use in a loop reads nothing anew.
    fn option(&mut self, name: &'a str) -> Option<Value<'a>> {
        if let Some(known) = self.options.entry(name) {
            return Some(known.value);
        }
        let value = self.host.option(name)?;
        if !self.program.mutates_arguments {
            self.options.insert(name, value);
        }
        Some(value)
    }

    fn call(&mut self, function: Value<'a>, arguments: &[Value<'a>]) -> Result<Value<'a>> {
        let arguments =
            Arguments { positional: self.arena.alloc_slice_copy(arguments), named: &[] };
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
