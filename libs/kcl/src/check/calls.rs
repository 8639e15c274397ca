//! Calls, and the arguments of schemas and decorators.

use crate::source::{Span, did_you_mean};
use crate::syntax::ast::{Arguments, Decorator, Expr, ExprKind, SchemaKind};
use rustc_hash::FxHashSet;

use crate::check::schemas::{Schema, SchemaId};
use crate::check::types::{Function, Known, Parameter, Ty};
use crate::check::{Checker, Result, compile_error, type_error};

const DEPRECATED: &[Parameter] = &[
    Parameter { name: "version", ty: Ty::Str, is_required: false },
    Parameter { name: "reason", ty: Ty::Str, is_required: false },
    Parameter { name: "strict", ty: Ty::Bool, is_required: false },
];

/// The most parameters among which a name is searched; with more, any name is accepted.
const MAX_NAMED: usize = 256;

/// What a call is checked against.
#[derive(Clone, Copy)]
struct Callee<'a> {
    name: &'a str,
    /// The required ones come first.
    parameters: &'a [Parameter<'a>],
    is_variadic: bool,
}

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
            Ty::Function(&Function { parameters, is_variadic, result, .. }) => {
                let callee = Callee { name, parameters, is_variadic };
                self.arguments(callee, arguments)?;
                all_required(callee, arguments, span)?;
                Ok(result)
            }
            Ty::Schema(schema) => {
                self.schema_arguments(schema, arguments, span)?;
                Ok(Ty::Instance(schema, Known::ByValue))
            }
            // What is declared to be an instance may hold the schema itself.
            ty @ (Ty::Any | Ty::Unknown | Ty::Instance(..)) => {
                self.arguments(Callee { name, parameters: &[], is_variadic: true }, arguments)?;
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
        let Schema { node, parameters, .. } = self.schemas[id];
        let callee = Callee { name: node.name.text, parameters, is_variadic: false };
        self.arguments(callee, arguments)?;
        if node.kind == SchemaKind::Rule { Ok(()) } else { all_required(callee, arguments, span) }
    }

    pub fn decorators(&mut self, decorators: &'a [Decorator<'a>]) -> Result<()> {
        for Decorator { name, arguments } in decorators {
            let (parameters, is_variadic) = match (name[0].text, name.len()) {
                ("deprecated", 1) => (DEPRECATED, false),
                ("info", 1) => (&[][..], true),
                _ => {
                    let message = "there is no such decorator: KCL has @deprecated and @info";
                    return compile_error(name[0].span, message);
                }
            };
            self.arguments(Callee { name: name[0].text, parameters, is_variadic }, arguments)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn arguments(
        &mut self,
        Callee { name: callee, parameters, is_variadic }: Callee<'a>,
        &Arguments { positional, named }: &Arguments<'a>,
    ) -> Result<()> {
        for (at, value) in positional.iter().enumerate() {
            self.argument(callee, parameters.get(at), value)?;
            if at >= parameters.len() && !is_variadic {
                let most = parameters.len();
                let given = positional.len();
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
            let parameter =
                parameters.iter().take(MAX_NAMED).find(|parameter| parameter.name == name.text);
            if parameter.is_none() && !is_variadic && parameters.len() <= MAX_NAMED {
                let hint =
                    did_you_mean(name.text, parameters.iter().map(|parameter| parameter.name));
                let message = format!("{callee} has no parameter '{}'{hint}", name.text);
                return compile_error(name.span, message);
            }
            self.argument(callee, parameter, value)?;
        }
        Ok(())
    }

    fn argument(
        &mut self,
        callee: &str,
        parameter: Option<&Parameter<'a>>,
        value: &'a Expr<'a>,
    ) -> Result<()> {
        let Some(&Parameter { ty: expected, .. }) = parameter else {
            return self.expression(value, Ty::Any).map(drop);
        };
        let found = self.expression(value, expected)?;
        self.expect_value(found, value.span)?;
        self.expect(found, expected, value.span, format_args!("this argument of {callee}"))
    }
}

#[inline(never)]
fn all_required(
    Callee { name, parameters, .. }: Callee,
    given: &Arguments,
    span: Span,
) -> Result<()> {
    let named: FxHashSet<_> = given.named.iter().map(|(name, _)| name.text).collect();
    let left = parameters.iter().enumerate().skip(given.positional.len());
    match left.take_while(|(_, it)| it.is_required).find(|(_, it)| !named.contains(it.name)) {
        None => Ok(()),
        Some((at, Parameter { name: "", .. })) => {
            compile_error(span, format!("{name} needs a value for its argument {}", at + 1))
        }
        Some((_, it)) => compile_error(span, format!("{name} needs a value for '{}'", it.name)),
    }
}
