//! Declared types, which a run checks and turns dicts into instances by.

use crate::code::Ref;
use crate::code::nodes::Type;
use crate::syntax::ast::{self, Dotted, TypeKind};
use rustc_hash::FxHashMap;

use crate::compile::names::Declared;
use crate::compile::{Compiler, FileId};

/// How deep types may nest through aliases. What lies deeper is not checked.
pub(crate) const MAX_ALIAS_DEPTH: usize = 256;

/// The types that are already in the code.
#[derive(Default)]
pub(crate) struct Known<'a> {
    plain: FxHashMap<&'a str, Ref<Type>>,
    /// By where the alias's type starts.
    aliases: FxHashMap<u32, Option<Ref<Type>>>,
}

impl<'a> Compiler<'a> {
    /// A type, or `None` for one that everything has.
    pub(crate) fn optional_type(&mut self, ty: Option<&ast::Type<'a>>) -> Option<Ref<Type>> {
        self.ty(ty?, self.file, 0)
    }

    pub(crate) fn named_type(
        &mut self,
        name: Dotted,
        file: FileId,
        depth: usize,
    ) -> Option<Ref<Type>> {
        match self.names.find(file, name) {
            Some(Declared::Schema(schema, file)) => {
                let schema = self.names.schema(schema, file);
                Some(self.out.add(Type::Schema { schema }))
            }
            Some(Declared::Alias(ty, file)) if depth < MAX_ALIAS_DEPTH => {
                if let Some(&known) = self.types.aliases.get(&ty.span.start) {
                    return known;
                }
                // An alias that names itself finds this.
                self.types.aliases.insert(ty.span.start, None);
                let compiled = self.ty(ty, file, depth + 1);
                self.types.aliases.insert(ty.span.start, compiled);
                compiled
            }
            None if name.last()?.text == "NumberMultiplier" => {
                self.plain("quantity", Type::Quantity)
            }
            None if depth < MAX_ALIAS_DEPTH => {
                let (ty, file) = self.attribute_type(name, file)?;
                self.ty(ty, file, depth + 1)
            }
            _ => None,
        }
    }

    /// The declared type that `Schema.attribute` stands for, and the file that it is written in.
    fn attribute_type(&self, name: Dotted, file: FileId) -> Option<(&'a ast::Type<'a>, FileId)> {
        let (length, mut owner) = (1..name.len().min(3))
            .find_map(|length| Some((length, self.names.schema_named(file, &name[..length])?)))?;
        let (last, between) = name[length..].split_last()?;
        for attribute in between {
            let (ty, file) = self.declared_type(owner, attribute.text)?;
            let TypeKind::Named(name) = ty.kind else { return None };
            owner = self.names.schema_named(file, name)?;
        }
        self.declared_type(owner, last.text)
    }

    fn plain(&mut self, name: &'a str, ty: Type) -> Option<Ref<Type>> {
        Some(*self.types.plain.entry(name).or_insert_with(|| self.out.add(ty)))
    }

    fn ty(&mut self, ty: &ast::Type<'a>, file: FileId, depth: usize) -> Option<Ref<Type>> {
        let mut inner = |ty: Option<&ast::Type<'a>>| self.ty(ty?, file, depth + 1);
        let compiled = match ty.kind {
            TypeKind::Any => return None,
            TypeKind::Bool => return self.plain("bool", Type::Bool),
            TypeKind::Int => return self.plain("int", Type::Int),
            TypeKind::Float => return self.plain("float", Type::Float),
            TypeKind::Str => return self.plain("str", Type::Str),
            TypeKind::Function(..) => return self.plain("function", Type::Function),
            TypeKind::Named(name) => return self.named_type(name, file, depth),
            TypeKind::List(item) => Type::List { item: inner(item) },
            TypeKind::Dict(_, value) => Type::Dict { value: inner(value) },
            TypeKind::Literal(literal) => {
                let value = self.literal(literal);
                Type::Literal { value: self.out.add(value) }
            }
            TypeKind::Union(choices) => Type::Union {
                choices: self.list(choices, |this, choice| {
                    this.ty(choice, file, depth + 1).unwrap_or_else(|| this.out.add(Type::Any))
                }),
            },
        };
        Some(self.out.add(compiled))
    }
}
