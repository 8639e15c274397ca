//! Walks the statements of files, schemas and lambdas.

use crate::packages::Package;
use crate::source::Span;
use crate::syntax::ast::{
    Attribute, Block, Check, Expr, ExprKind, Instance, Lambda, Stmt, StmtKind,
};
use rustc_hash::FxHashMap;

use crate::check::globals::each_statement;
use crate::check::schemas::SchemaId;
use crate::check::scope::Origin;
use crate::check::types::{Known, Ty};
use crate::check::{Checker, Result, compile_error};

/// The name and the instance, in `name: Schema {}` and `name = Schema {}`.
fn named_instance<'a>(statement: &Stmt<'a>) -> Option<(&'a str, &'a Instance<'a>, Span)> {
    let (name, value) = match statement.kind {
        StmtKind::Unify { name, value } => (name, value),
        StmtKind::Assign { targets: [target], value, .. } if target.path.is_empty() => {
            (target.name, value)
        }
        _ => return None,
    };
    let ExprKind::Instance(instance) = value.kind else { return None };
    Some((name.text, instance, value.span))
}

impl<'a> Checker<'a> {
    /// `next_schema` is the first of the package's schemas, which are numbered in order.
    pub fn top_level(&mut self, package: &'a Package<'a>, mut next_schema: SchemaId) -> Result<()> {
        // All the instances of a name that is unified are one, which stands at the last of them.
        let statements = || package.files.iter().flat_map(|file| file.body);
        let mut unified = FxHashMap::<_, Vec<_>>::default();
        for statement in statements() {
            if let StmtKind::Unify { name, .. } = statement.kind {
                unified.entry(name.text).or_default();
            }
        }
        for (name, instance, _) in statements().filter_map(named_instance) {
            unified.entry(name).and_modify(|parts| parts.push(instance));
        }

        for (at, file) in package.files.iter().enumerate() {
            self.file = at;
            for statement in file.body {
                if let Some((name, instance, span)) = named_instance(statement)
                    && let Some([earlier @ .., last]) = unified.get(name).map(Vec::as_slice)
                    && !earlier.is_empty()
                {
                    if std::ptr::eq(instance, *last) {
                        let ty = self.instance(earlier, last, span)?.known(Known::ByDeclaration);
                        self.globals.entry(name).and_modify(|global| global.ty = ty);
                    }
                } else if let StmtKind::Schema(_) = statement.kind {
                    self.branch(|checker| checker.schema_body(next_schema))?;
                    next_schema += 1;
                } else {
                    self.statement(statement)?;
                }
            }
        }
        Ok(())
    }

    fn block(&mut self, block: Block<'a>) -> Result<()> {
        block.iter().try_for_each(|statement| self.statement(statement).map(drop))
    }

    /// Gives the type of the statement's value, for when it ends a lambda.
    fn statement(&mut self, statement: &'a Stmt<'a>) -> Result<Ty<'a>> {
        match statement.kind {
            StmtKind::Expr(value) => return self.expression(value, Ty::Any),
            StmtKind::Assign { targets, ty, value } => return self.assign(targets, ty, value),
            StmtKind::Update { target, op, value } => return self.update(target, op, value),
            StmtKind::Unify { name, value } => {
                let ty = self.expression(value, Ty::Any)?;
                self.define(name, ty.known(Known::ByDeclaration));
            }
            StmtKind::TypeAlias { name, ty } => {
                let ty = self.alias(name, ty)?;
                self.define(name, ty);
            }
            StmtKind::Import { .. } => {}
            StmtKind::Assert(check) => self.condition(check)?,
            StmtKind::Attribute(attribute) => self.attribute(attribute)?,
            StmtKind::If(choice) => {
                self.expression(choice.condition, Ty::Any)?;
                self.partial(|checker| checker.block(choice.then))?;
                self.partial(|checker| checker.block(choice.otherwise))?;
            }
            StmtKind::Schema(schema) => {
                let message = "a schema cannot be declared in a block; move it to the top level";
                return compile_error(schema.name.span, message);
            }
        }
        Ok(Ty::Any)
    }

    fn condition(&mut self, &Check { test, guard, message }: &Check<'a>) -> Result<()> {
        self.branch(|checker| {
            checker.expression(test, Ty::Any)?;
            checker.optional_expression(guard)?;
            let Some(message) = message else { return Ok(()) };
            let found = checker.expression(message, Ty::Any)?;
            checker.expect(found, Ty::Str, message.span, format_args!("the message"))
        })
    }

    fn schema_body(&mut self, id: SchemaId) -> Result<()> {
        let node = self.schemas[id].node;
        let index = self.schemas[id].index;
        self.place.schema = Some(id);
        each_statement(node.body, &mut |statement| {
            match statement.kind {
                StmtKind::Assign { targets, .. } => {
                    targets.iter().for_each(|target| _ = self.variable(target.name));
                }
                StmtKind::Update { target, .. } => _ = self.variable(target.name),
                StmtKind::Unify { name, .. } => _ = self.variable(name),
                _ => {}
            }
            Ok(())
        })?;
        let assigned = self.scope.open();
        for (written, parameter) in node.parameters.iter().zip(self.schemas[id].parameters) {
            let name = parameter.name;
            let is_assigned = self.scope.find(name).is_some_and(|at| at < assigned);
            if is_assigned || self.schemas[id].own(name).is_some() {
                let message = format!("'{name}' is also an attribute; rename the parameter");
                return compile_error(written.name.span, message);
            }
            self.scope.bind(name, parameter.ty, Origin::Schema);
        }
        if let (Some(signature), Some((key, value))) = (node.index_signature, index) {
            if let Some(alias) = signature.alias {
                self.scope.bind(alias.text, key, Origin::Schema);
            }
            if let Some(default) = signature.default {
                let found = self.expression(default, value)?;
                self.expect(found, value, default.span, format_args!("the default"))?;
            }
        }
        self.block(node.body)?;
        self.decorators(node.decorators)?;
        node.checks.iter().try_for_each(|check| self.condition(check))
    }

    fn attribute(&mut self, attribute: &'a Attribute<'a>) -> Result<()> {
        self.decorators(attribute.decorators)?;
        let (Some(default), name) = (attribute.default, attribute.name) else { return Ok(()) };
        let declared = self.place.schema.and_then(|id| self.schemas.attribute(id, name.text));
        let expected = declared.unwrap_or(Ty::Any);
        // KCL 0.12 does not look for schemas within the type, and a default may never be used.
        let within = if let Ty::Instance(..) = expected { expected } else { Ty::Any };
        let found = self.expression(default, within)?;
        if !self.fits(found, expected) {
            // Blames the entry at fault, if there is one.
            self.expression(default, expected)?;
        }
        self.expect(found, expected, name.span, format_args!("'{}'", name.text))
    }

    #[inline(never)]
    pub fn lambda(&mut self, lambda: &'a Lambda<'a>, span: Span) -> Result<Ty<'a>> {
        let parameters = self.parameters(lambda.parameters)?;
        let declared = self.annotation_or_any(lambda.result)?;
        let found = self.branch(|checker| {
            checker.place.lambda = Some(checker.scope.open());
            lambda
                .parameters
                .iter()
                .try_for_each(|parameter| checker.optional_expression(parameter.default))?;
            for parameter in parameters {
                checker.scope.bind(parameter.name, parameter.ty, Origin::Parameter);
            }
            let Some((last, body)) = lambda.body.split_last() else { return Ok(Ty::Any) };
            checker.block(body)?;
            let (found, span) = match last.kind {
                StmtKind::Expr(value) => (checker.expression(value, declared)?, value.span),
                StmtKind::Assign { .. } | StmtKind::Update { .. } | StmtKind::Assert(_) => {
                    (checker.statement(last)?, span)
                }
                _ => {
                    let message = "a lambda's last statement is its result, and this one has no \
                                   value; set a variable here, and end with its name";
                    return compile_error(last.span, message);
                }
            };
            checker.expect(found, declared, span, format_args!("the lambda's result"))?;
            Ok(found)
        })?;
        Ok(self.function_of(parameters, if lambda.result.is_some() { declared } else { found }))
    }

    pub fn optional_expression(&mut self, value: Option<&'a Expr<'a>>) -> Result<()> {
        value.map_or(Ok(()), |value| self.expression(value, Ty::Any).map(drop))
    }
}
