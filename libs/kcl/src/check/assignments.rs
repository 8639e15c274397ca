//! `=`, and `+=` and its like.

use crate::syntax::ast::{BinaryOp, Expr, Name, Step, Target, Type};

use crate::check::globals::immutable;
use crate::check::scope::Origin;
use crate::check::types::Ty;
use crate::check::{Checker, Result};

impl<'a> Checker<'a> {
    /// The type of the variable that an assignment here sets. In a lambda or a schema that is one
    /// of its own, which is made if need be.
    pub fn variable(&mut self, name: Name<'a>) -> Option<&mut Ty<'a>> {
        let found = self.scope.find(name.text);
        let at = match (self.place.lambda, self.place.schema) {
            (Some(first), _) => found
                .filter(|&at| at >= first)
                .unwrap_or_else(|| self.scope.bind(name.text, Ty::Any, Origin::Local)),
            (None, Some(schema)) => found.unwrap_or_else(|| {
                let ty = self.schemas.attribute(schema, name.text).unwrap_or(Ty::Any);
                self.scope.bind(name.text, ty, Origin::Schema)
            }),
            (None, None) => {
                let global = self.globals.get_mut(name.text)?;
                global.is_assigned = true;
                return Some(&mut global.ty);
            }
        };
        Some(&mut self.scope.bindings[at].ty)
    }

    pub fn define(&mut self, name: Name<'a>, ty: Ty<'a>) {
        if let Some(variable) = self.variable(name) {
            *variable = ty;
        }
    }

    pub fn assign(
        &mut self,
        targets: &'a [Target<'a>],
        annotation: Option<&'a Type<'a>>,
        value: &'a Expr<'a>,
    ) -> Result<Ty<'a>> {
        let annotation = annotation.map(|ty| self.annotation(ty)).transpose()?;
        let mut found = None;
        for target @ &Target { name, path, span } in targets {
            if !path.is_empty() {
                self.name(name)?;
            }
            let whole = self.variable(name).map_or(Ty::Any, |ty| *ty);
            let mut expected = self.follow(whole, target)?;
            // Configs are held to an annotation only where it is a global's, and so known by now.
            let ty = found.map_or_else(|| self.expression(value, expected), Ok)?;
            found = Some(ty);
            if let (Some(written), []) = (annotation, path) {
                self.refuse_new_type(name, expected, written)?;
                self.define(name, written);
                expected = written;
            }
            self.expect_value(ty, span)?;
            self.expect_target(ty, expected, target)?;
            if let (Ty::Any, None, []) = (expected, annotation, path) {
                self.define(name, self.widen(ty));
            }
        }
        Ok(found.unwrap_or(Ty::Any))
    }

    pub fn update(
        &mut self,
        target: &'a Target<'a>,
        op: BinaryOp,
        value: &'a Expr<'a>,
    ) -> Result<Ty<'a>> {
        let name = target.name;
        if !name.text.starts_with('_')
            && self.inner_name(name.text).is_none()
            && let Some(global) = self.globals.get(name.text).filter(|global| global.is_assigned)
        {
            return immutable(name, global.span);
        }
        let whole = self.name(name)?;
        let expected = self.follow(whole, target)?;
        let right = self.expression(value, Ty::Any)?;
        let found = self.binary(expected, op, right, target.span)?;
        // In a lambda, this makes a variable of its own from one that is outside.
        let is_outer =
            self.place.lambda.is_some_and(|first| self.scope.find(name.text) < Some(first));
        if is_outer {
            self.define(name, Ty::Unknown);
            return Ok(Ty::Unknown);
        }
        self.expect_target(found, expected, target)?;
        Ok(expected)
    }

    /// The type at the end of a target's path.
    fn follow(&mut self, whole: Ty<'a>, target: &'a Target<'a>) -> Result<Ty<'a>> {
        target.path.iter().try_fold(whole, |of, step| match *step {
            Step::Member(name) => self.member(of, name),
            Step::Index(index) => self.index(of, index, target.span),
        })
    }

    fn expect_target(&self, found: Ty<'a>, expected: Ty<'a>, target: &Target<'a>) -> Result<()> {
        let name = target.name.text;
        let part = if target.path.is_empty() { "" } else { "this part of " };
        self.expect(found, expected, target.span, format_args!("{part}'{name}'"))
    }
}
