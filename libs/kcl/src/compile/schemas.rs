//! Schemas. Each is compiled with its own copy of what it inherits and mixes in, so that every
//! attribute has one index.

use crate::code::Ref;
use crate::code::nodes::{Attribute, Expr, IndexSignature, Schema, Setter, Stmt, Turn, Type};
use crate::syntax::ast::{self, Decorator, Dotted, ExprKind, Name, SchemaKind, StmtKind, TypeKind};
use rustc_hash::FxHashMap;

use crate::compile::scope::Binder;
use crate::compile::statements::{assigned_names, visit};
use crate::compile::{Compiler, FileId};

/// The most bodies in one schema, which also ends a cycle that the checker has let through.
const MAX_LAYERS: usize = 1000;

/// A body that is a part of a schema.
#[derive(Clone, Copy)]
struct Layer<'a> {
    schema: &'a ast::Schema<'a>,
    file: FileId,
}

/// What all the layers say of one attribute.
struct Draft<'a> {
    name: Name<'a>,
    ty: Option<Ref<Type>>,
    required: bool,
    first_layer: usize,
    mentions: usize,
    /// Whether its last mention is a declaration with no default.
    is_bare: bool,
    setters: Vec<Setter>,
    follows: u32,
}

impl Draft<'_> {
    /// Most attributes of generated schemas are such, and need no statement.
    fn only_takes_config(&self) -> bool {
        self.is_bare && self.mentions == 1
    }
}

impl<'a> Compiler<'a> {
    pub(crate) fn schema(&mut self, schema: &'a ast::Schema<'a>, file: FileId) -> Ref<Schema> {
        let mut layers = Vec::new();
        self.add_layers(Layer { schema, file }, &mut layers, &mut { MAX_LAYERS });
        let mut drafts = self.drafts(&layers);

        let mark = self.scope.mark();
        let with_parameters = layers.iter().filter(|layer| !layer.schema.parameters.is_empty());
        let parameters = self.list(with_parameters, |this, layer| {
            this.file = layer.file;
            this.parameters(layer.schema.parameters)
        });
        let mut body = Vec::new();
        for &layer in &layers {
            self.add_body(layer, &mut drafts, &mut body);
        }
        let is_rule = schema.kind == SchemaKind::Rule;
        let mut signed =
            layers.iter().filter(|layer| is_rule || std::ptr::eq(layer.schema, schema));
        let others = signed.find_map(|layer| {
            self.file = layer.file;
            Some(self.index_signature(layer.schema.index_signature?))
        });
        let checks = layers
            .iter()
            .flat_map(|layer| layer.schema.checks.iter().map(|check| (check, layer.file)));
        let checks = self.list(checks, |this, (check, file)| {
            this.file = file;
            this.check(check)
        });
        self.scope.leave(mark);
        self.scope.attributes = None;

        let mut by_name: Vec<_> = drafts.iter().map(|draft| draft.name.text).zip(0..).collect();
        by_name.sort_unstable_by_key(|&(name, _)| (name.len(), name));
        let own = layers.iter().position(|layer| std::ptr::eq(layer.schema, schema)).unwrap_or(0);
        let start = schema.name.span.start;
        let precedes_parent = layers[..own].iter().any(|parent| {
            parent.file.package == file.package && parent.schema.name.span.start > start
        });
        let compiled = Schema {
            reordered_until: if precedes_parent { self.turn_at(schema.name.span, file) } else { 0 },
            inherited: drafts.iter().take_while(|draft| draft.first_layer < own).count() as u32,
            name: self.out.text(schema.name.text),
            package: self.out.text(self.program.packages[file.package].name),
            is_rule,
            ancestors: self
                .list(&layers, |this, layer| this.names.schema(layer.schema, layer.file)),
            parameters,
            by_name: self.list(by_name, |this, (name, index)| (this.out.text(name), index)),
            attributes: self.list(drafts, |this, draft| Attribute {
                name: this.out.text(draft.name.text),
                ty: draft.ty,
                required: draft.required,
                setters: this.out.list(&draft.setters),
                follows: draft.follows,
                place: this.out.place(draft.name.span),
            }),
            body: self.out.list(&body),
            others,
            checks,
        };
        self.out.add(compiled)
    }

    /// The type that a schema gives an attribute, and the file that it is written in.
    pub(crate) fn declared_type(
        &self,
        (schema, file): (&'a ast::Schema<'a>, FileId),
        name: &str,
    ) -> Option<(&'a ast::Type<'a>, FileId)> {
        let mut layers = Vec::new();
        self.add_layers(Layer { schema, file }, &mut layers, &mut { MAX_LAYERS });
        layers.iter().rev().find_map(|layer| {
            layer.schema.body.iter().find_map(|statement| match statement.kind {
                StmtKind::Attribute(attribute) if attribute.name.text == name => {
                    Some((attribute.ty, layer.file))
                }
                _ => None,
            })
        })
    }

    /// Parents and a rule's protocol come first, and mixins last.
    fn add_layers(&self, layer: Layer<'a>, layers: &mut Vec<Layer<'a>>, room: &mut usize) {
        let Some(left) = room.checked_sub(1) else { return };
        *room = left;
        let find = |name: &Dotted| {
            let (schema, file) = self.names.schema_named(layer.file, name)?;
            Some(Layer { schema, file })
        };
        let host = layer.schema.host.as_ref().filter(|_| layer.schema.kind == SchemaKind::Rule);
        for parent in layer.schema.parents.iter().chain(host).filter_map(find) {
            self.add_layers(parent, layers, room);
        }
        layers.push(layer);
        for mixin in layer.schema.mixins.iter().filter_map(find) {
            self.add_layers(mixin, layers, room);
        }
    }

    /// The attributes, in the order in which they are first declared or assigned.
    fn drafts(&mut self, layers: &[Layer<'a>]) -> Vec<Draft<'a>> {
        let mut drafts = Vec::new();
        let mut indexes = FxHashMap::default();
        for (first_layer, layer) in layers.iter().enumerate() {
            self.file = layer.file;
            let mut note = |statement: &'a ast::Stmt<'a>| {
                for name in assigned_names(statement) {
                    let index = *indexes.entry(name.text).or_insert_with(|| {
                        let ty = None;
                        let setters = Vec::new();
                        drafts.push(Draft {
                            name,
                            ty,
                            required: false,
                            first_layer,
                            mentions: 0,
                            is_bare: false,
                            setters,
                            follows: 0,
                        });
                        drafts.len() as u32 - 1
                    });
                    self.note(statement, &mut drafts[index as usize]);
                }
            };
            layer.schema.body.iter().for_each(|statement| visit(statement, &mut note));
        }
        self.scope.attributes = Some(indexes);
        drafts
    }

    fn note(&mut self, statement: &ast::Stmt<'a>, draft: &mut Draft<'a>) {
        draft.mentions += 1;
        match statement.kind {
            StmtKind::Attribute(attribute) => {
                draft.name = attribute.name;
                draft.ty = self.optional_type(Some(attribute.ty));
                draft.required |= !attribute.optional;
                draft.is_bare = attribute.default.is_none() && literal_default(attribute).is_none();
            }
            StmtKind::Unify {
                value: ast::Expr { kind: ExprKind::Instance(instance), .. }, ..
            } => {
                let name = instance.schema.dotted().unwrap_or_default();
                draft.ty = draft.ty.or_else(|| self.named_type(&name, self.file, 0));
            }
            _ => {}
        }
    }

    fn add_body(&mut self, layer: Layer<'a>, drafts: &mut [Draft<'a>], body: &mut Vec<Ref<Stmt>>) {
        self.file = layer.file;
        if !layer.schema.parents.is_empty() && !body.is_empty() {
            body.push(self.out.add(Stmt::StartChild));
        }
        body.extend(self.deprecation(layer.schema.decorators, layer.schema.name, None));
        let mut setters = Vec::new();
        for statement in layer.schema.body {
            if let StmtKind::Attribute(attribute) = statement.kind
                && let Some(&index) =
                    self.scope.attributes.as_ref().and_then(|all| all.get(attribute.name.text))
            {
                body.extend(self.deprecation(attribute.decorators, attribute.name, Some(index)));
                if drafts[index as usize].only_takes_config() {
                    drafts[index as usize].follows = body.last().map_or(0, |above| above.0);
                    continue;
                }
            }
            body.extend(self.outermost(statement, Turn::MAX, &[], &mut setters));
        }
        for (attribute, setter) in setters {
            drafts[attribute as usize].setters.push(setter);
        }
    }

    pub(crate) fn default(&mut self, attribute: &ast::Attribute<'a>) -> Option<Ref<Expr>> {
        self.optional(attribute.default).or_else(|| {
            let literal = self.literal(literal_default(attribute)?);
            Some(self.out.add(literal))
        })
    }

    fn deprecation(
        &mut self,
        decorators: &[Decorator<'a>],
        name: Name<'a>,
        attribute: Option<u32>,
    ) -> Option<Ref<Stmt>> {
        let is_deprecated =
            |decorator: &&Decorator| matches!(decorator.name, [Name { text: "deprecated", .. }]);
        let arguments = self.arguments(&decorators.iter().find(is_deprecated)?.arguments);
        let name = self.out.text(name.text);
        Some(self.out.add(Stmt::Deprecate { name, attribute, arguments }))
    }

    fn index_signature(&mut self, signature: &ast::IndexSignature<'a>) -> Ref<IndexSignature> {
        let compiled = IndexSignature {
            alias: signature.alias.map(|alias| self.bind(alias, Binder::Parameter)),
            ty: self.optional_type(Some(signature.value)),
            default: self.optional(signature.default),
            place: self.out.place(signature.span),
        };
        self.out.add(compiled)
    }
}

/// A required attribute whose type is one literal has that value.
fn literal_default<'a>(attribute: &ast::Attribute<'a>) -> Option<ast::Literal<'a>> {
    match attribute.ty.kind {
        TypeKind::Literal(literal) if !attribute.optional => Some(literal),
        _ => None,
    }
}
