//! Types as a program writes them.

use crate::syntax::ast::{self, Type, TypeKind};

use crate::check::types::{Known, Parameter, Ty};
use crate::check::{Checker, Result, compile_error};

impl<'a> Checker<'a> {
    pub fn annotation(&mut self, ty: &'a Type<'a>) -> Result<Ty<'a>> {
        Ok(match &ty.kind {
            TypeKind::Any => Ty::Any,
            TypeKind::Bool => Ty::Bool,
            TypeKind::Int => Ty::Int,
            TypeKind::Float => Ty::Float,
            TypeKind::Str => Ty::Str,
            TypeKind::Named(names) => match self.dotted(names)? {
                Ty::Schema(schema) => Ty::Instance(schema, Known::ByDeclaration),
                ty => ty,
            },
            TypeKind::Literal(literal) => Ty::of_literal(literal),
            TypeKind::List(item) => {
                let item = self.annotation_or_any(*item)?;
                self.list_of(item)
            }
            TypeKind::Dict(key, value) => {
                let key = self.annotation_or_any(*key)?;
                let value = self.annotation_or_any(*value)?;
                self.dict_of(key, value, &[])
            }
            TypeKind::Union(written) => {
                let mut members = Vec::with_capacity(written.len());
                for member in *written {
                    members.extend(self.annotation(member)?.members());
                }
                self.union_of(&members)
            }
            TypeKind::Function(written, result) => {
                let parameters =
                    self.arena.alloc_slice_try_fill_iter(written.iter().map(|ty| {
                        self.annotation(ty).map(|ty| Parameter { name: "", ty, is_required: true })
                    }))?;
                let result = self.annotation_or_any(*result)?;
                self.function_of(parameters, result)
            }
        })
    }

    pub fn annotation_or_any(&mut self, ty: Option<&'a Type<'a>>) -> Result<Ty<'a>> {
        ty.map_or(Ok(Ty::Any), |ty| self.annotation(ty))
    }

    /// What the name of an alias stands for. That of a schema makes instances too.
    pub fn alias(&mut self, name: ast::Name<'a>, ty: &'a Type<'a>) -> Result<Ty<'a>> {
        if matches!(name.text, "any" | "bool" | "float" | "int" | "str") {
            let message =
                format!("'{}' is a built-in type; give the alias another name", name.text);
            return compile_error(name.span, message);
        }
        Ok(match self.annotation(ty)? {
            Ty::Instance(schema, _) => Ty::Schema(schema),
            ty => ty,
        })
    }

    /// The parameters of a lambda or a schema.
    pub fn parameters(&mut self, written: &'a [ast::Parameter<'a>]) -> Result<&'a [Parameter<'a>]> {
        let mut optional_seen = false;
        let parameter = |&ast::Parameter { name, ty, default }| {
            if optional_seen && default.is_none() {
                let message = format!(
                    "'{}' has no default, but follows a parameter that has one; move it forward",
                    name.text
                );
                return compile_error(name.span, message);
            }
            optional_seen = default.is_some();
            let ty = self.annotation_or_any(ty)?.known(Known::ByValue);
            Ok(Parameter { name: name.text, ty, is_required: default.is_none() })
        };
        let parameters = written.iter().map(parameter).collect::<Result<Vec<_>>>()?;
        Ok(self.arena.alloc_slice_copy(&parameters))
    }
}
