//! Calls, and the arguments of schemas and decorators.

use bulkhead_kcl_source::{Span, did_you_mean};
use bulkhead_kcl_syntax::ast::{Arguments, Decorator, Expr, ExprKind, SchemaKind};
use rustc_hash::FxHashSet;

use crate::schemas::SchemaId;
use crate::types::{Function, Parameter, Ty};
use crate::{Checker, Result, compile_error, type_error};

const DEPRECATED: &[Parameter] = &[
    Parameter { name: "version", ty: Ty::Str, is_required: false },
    Parameter { name: "reason", ty: Ty::Str, is_required: false },
    Parameter { name: "strict", ty: Ty::Bool, is_required: false },
];

/// The most parameters among which a name is searched; with more, any name is accepted.
const MAX_NAMED: usize = 256;

impl<'a> Checker<'a> {
    pub fn call(
        &mut self,
        callee: &'a Expr<'a>,
        arguments: &Arguments<'a>,
        span: Span,
    ) -> Result<Ty<'a>> {
        let name = match callee.kind {
            ExprKind::Name(name) => name,
            ExprKind::Member { name, .. } => name.text,
            _ => "the function",
        };
        match self.expression(callee, Ty::Any)? {
            Ty::Function(function) => {
                self.arguments(name, function, arguments, span)?;
                Ok(function.result)
            }
            Ty::Schema(schema) => {
                self.schema_arguments(schema, arguments, span)?;
                Ok(Ty::Instance(schema))
            }
            // What is declared to be an instance may hold the schema itself.
            ty @ (Ty::Any | Ty::Unknown | Ty::Instance(_)) => {
                self.arguments(name, &Function::new(&[], true, Ty::Any), arguments, span)?;
                Ok(ty)
            }
            ty => type_error(span, format!("this is {}, and cannot be called", self.describe(ty))),
        }
    }

    pub fn schema_arguments(
        &mut self,
        id: SchemaId,
        arguments: &Arguments<'a>,
        span: Span,
    ) -> Result<()> {
        let (node, mut parameters) = (self.schemas[id].node, self.schemas[id].parameters);
        if node.kind == SchemaKind::Rule {
            let optional = parameters.iter().map(|&it| Parameter { is_required: false, ..it });
            parameters = self.arena.alloc_slice_fill_iter(optional);
        }
        self.arguments(node.name.text, &Function::new(parameters, false, Ty::Any), arguments, span)
    }

    pub fn decorators(&mut self, decorators: &'a [Decorator<'a>]) -> Result<()> {
        for Decorator { name, arguments } in decorators {
            let function = match (name[0].text, name.len()) {
                ("deprecated", 1) => Function::new(DEPRECATED, false, Ty::Any),
                ("info", 1) => Function::new(&[], true, Ty::Any),
                _ => {
                    let message = "there is no such decorator: KCL has @deprecated and @info";
                    return compile_error(name[0].span, message);
                }
            };
            self.arguments(name[0].text, &function, arguments, name[0].span)?;
        }
        Ok(())
    }

    fn arguments(
        &mut self,
        callee: &str,
        &Function { parameters, is_variadic, .. }: &Function<'a>,
        &Arguments { positional, named }: &Arguments<'a>,
        span: Span,
    ) -> Result<()> {
        for (at, value) in positional.iter().enumerate() {
            self.argument(callee, parameters.get(at), value)?;
            if at >= parameters.len() && !is_variadic {
                let (most, given) = (parameters.len(), positional.len());
                let plural = if most == 1 { "" } else { "s" };
                let message =
                    format!("{callee} takes at most {most} argument{plural}, not {given}");
                return compile_error(value.span, message);
            }
        }
        let mut given = FxHashSet::default();
        for &(name, value) in named {
            if !given.insert(name.text) {
                return compile_error(name.span, format!("'{}' is given twice", name.text));
            }
            let parameter = parameters.iter().take(MAX_NAMED).find(|it| it.name == name.text);
            if parameter.is_none() && !is_variadic && parameters.len() <= MAX_NAMED {
                let hint = did_you_mean(name.text, parameters.iter().map(|it| it.name));
                let message = format!("{callee} has no parameter '{}'{hint}", name.text);
                return compile_error(name.span, message);
            }
            self.argument(callee, parameter, value)?;
        }
        let mut left = parameters.iter().enumerate().skip(positional.len());
        match left.find(|(_, it)| it.is_required && !given.contains(it.name)) {
            None => Ok(()),
            Some((at, Parameter { name: "", .. })) => {
                compile_error(span, format!("{callee} needs a value for its argument {}", at + 1))
            }
            Some((_, it)) => {
                compile_error(span, format!("{callee} needs a value for '{}'", it.name))
            }
        }
    }

    fn argument(
        &mut self,
        callee: &str,
        parameter: Option<&Parameter<'a>>,
        value: &'a Expr<'a>,
    ) -> Result<()> {
        let expected = parameter.map_or(Ty::Any, |parameter| parameter.ty);
        let found = self.expression(value, expected)?;
        self.expect(found, expected, value.span, format_args!("this argument of {callee}"))
    }
}
