//! What a name stands for.

use crate::packages::Imported;
use crate::signatures::{Native, Owner};
use crate::source::did_you_mean;
use crate::syntax::ast::{Dotted, Name, SchemaKind};

use crate::check::scope::Origin;
use crate::check::types::Ty;
use crate::check::{Checker, Result, compile_error};

impl<'a> Checker<'a> {
    pub fn name(&mut self, name: Name<'a>) -> Result<Ty<'a>> {
        if let Some(ty) = self.inner_name(name.text) {
            return Ok(ty);
        }
        self.outer_name(name)
    }

    /// A name from within the enclosing schema, lambdas, loops and configs.
    pub fn inner_name(&self, name: &str) -> Option<Ty<'a>> {
        let attribute = || self.schemas.attribute(self.place.schema?, name);
        let Some(at) = self.scope.find(name) else { return attribute() };
        let binding = &self.scope.bindings[at];
        // Official KCL may give these the type of the schema's name, and the value of their own.
        let is_in_doubt = matches!(binding.origin, Origin::Key | Origin::Parameter | Origin::Local)
            && (binding.hides_schema_name || attribute().is_some());
        Some(if is_in_doubt { Ty::Unknown } else { binding.ty })
    }

    /// A global, an import or a builtin.
    pub fn outer_name(&mut self, name: Name<'a>) -> Result<Ty<'a>> {
        if let Some(global) = self.globals.get(name.text) {
            return Ok(global.ty);
        }
        let import = |file| self.imports.get(&(file, name.text));
        if let Some(&imported) = import(Some(self.file)).or_else(|| import(None)) {
            return Ok(Ty::Module(imported));
        }
        if let Some(native) = Native::find(Owner::Builtin, name.text) {
            return Ok(self.native(native));
        }
        match self.place.schema.map(|schema| &self.schemas[schema]) {
            // These read the attributes of whichever schema uses them.
            Some(schema) if schema.is_mixin() || schema.node.kind == SchemaKind::Rule => {
                Ok(Ty::Any)
            }
            _ => self.undefined(name),
        }
    }

    /// `a.b.c` in a declaration or a type, where `a` is no attribute.
    pub fn dotted(&mut self, names: Dotted<'a>) -> Result<Ty<'a>> {
        let local = self.scope.find(names[0].text).map(|at| &self.scope.bindings[at]);
        let mut ty = match local.filter(|binding| binding.origin == Origin::Local) {
            Some(binding) if !self.imports.contains_key(&(None, binding.name)) => binding.ty,
            _ => self.outer_name(names[0])?,
        };
        for &name in &names[1..] {
            ty = self.member(ty, name)?;
        }
        Ok(ty)
    }

    #[cold]
    fn undefined<T>(&self, Name { text, span }: Name<'a>) -> Result<T> {
        let locals = self.scope.bindings.iter().map(|binding| binding.name);
        let attributes = self.place.schema.map(|schema| self.schemas.attribute_names(schema));
        let builtins = Native::owned_by(Owner::Builtin).iter().map(|f| f.signature().name);
        let known = locals
            .chain(attributes.into_iter().flatten())
            .chain(self.globals.keys().copied())
            .chain(self.imports.keys().map(|&(_, name)| name))
            .chain(builtins)
            .chain(["True", "False", "None", "Undefined"]);
        let hint = match text {
            "null" | "nil" => "; did you mean 'None'?".to_owned(),
            "string" => "; did you mean 'str'?".to_owned(),
            _ if crate::signatures::Module::find(text).is_some() => {
                format!("; add 'import {text}'")
            }
            _ => did_you_mean(text, known),
        };
        compile_error(span, format!("'{text}' is not defined{hint}"))
    }

    /// Whether the current file imports something under this name.
    pub fn import_named(&self, name: &'a str) -> Option<Imported> {
        self.imports.get(&(Some(self.file), name)).copied()
    }
}
