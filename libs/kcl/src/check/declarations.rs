//! Works out the parents, mixins and attributes of a package's schemas.

use crate::source::{Diagnostic, ErrorKind};
use crate::syntax::ast::{self, Dotted, ExprKind, SchemaKind, Stmt, StmtKind};
use bumpalo::collections::CollectIn;

use crate::check::schemas::{Attribute, Schema, SchemaId};
use crate::check::types::Ty;
use crate::check::{Checker, Result, compile_error, type_error};

impl<'a> Checker<'a> {
    /// Completes all the schemas from `first` on.
    pub fn declare_schemas(&mut self, first: SchemaId) -> Result<()> {
        let ids = first..self.schemas.next_id();
        let mut attributes = Vec::new();
        for id in ids.clone() {
            let node = self.schemas[id].node;
            self.file = self.schemas[id].file;
            self.protocol_rules(id)?;
            self.relatives(id)?;
            self.attributes(id, &mut attributes)?;
            self.index_signature(id)?;
            self.schemas[id].parameters = self.parameters(node.parameters)?;
        }
        self.refuse_cycles(first)?;
        ids.into_iter().try_for_each(|id| self.overrides(id))
    }

    fn protocol_rules(&self, id: SchemaId) -> Result<()> {
        let ast::Schema { name, body, checks, .. } = self.schemas[id].node;
        let is_attribute = |statement: &Stmt| matches!(statement.kind, StmtKind::Attribute(_));
        if !self.schemas[id].is_protocol() {
            Ok(())
        } else if !name.text.ends_with("Protocol") {
            let message = format!("a protocol's name ends in 'Protocol': {}Protocol", name.text);
            compile_error(name.span, message)
        } else if !checks.is_empty() || !body.iter().all(is_attribute) {
            let message = "a protocol only declares attributes; move the rest to a mixin";
            compile_error(name.span, message)
        } else {
            Ok(())
        }
    }

    fn relatives(&mut self, id: SchemaId) -> Result<()> {
        let node = self.schemas[id].node;
        let is_mixin = self.schemas[id].is_mixin();
        let is_rule = node.kind == SchemaKind::Rule;
        let mut relatives = Vec::new();
        for names in node.parents {
            relatives.push(if is_rule {
                self.relative(names, "a rule", |up| up.node.kind == SchemaKind::Rule)?
            } else {
                self.relative(names, "a schema that is no mixin or protocol", |up| {
                    !up.is_mixin() && !up.is_protocol()
                })?
            });
        }
        for names in node.mixins {
            let last = names[names.len() - 1];
            if !last.text.ends_with("Mixin") {
                let message = format!("a mixin's name ends in 'Mixin': {}Mixin", last.text);
                return compile_error(last.span, message);
            }
            relatives.push(self.relative(names, "a mixin", Schema::is_mixin)?);
        }
        relatives.rotate_left(node.parents.len());
        if let Some(names) = node.host {
            if !is_mixin && !is_rule {
                let message = "only a mixin or a rule can be 'for' a protocol; remove the 'for'";
                return compile_error(names[0].span, message);
            }
            relatives.push(self.relative(names, "a protocol", Schema::is_protocol)?);
        }
        let relatives = &*self.arena.alloc_slice_copy(&relatives);
        self.schemas[id].relatives = relatives;
        self.schemas[id].parents = &relatives[node.mixins.len()..][..node.parents.len()];
        Ok(())
    }

    fn relative(
        &mut self,
        names: Dotted<'a>,
        wanted: &str,
        is_wanted: fn(&Schema<'a>) -> bool,
    ) -> Result<SchemaId> {
        match self.dotted(names)? {
            Ty::Schema(id) if is_wanted(&self.schemas[id]) => Ok(id),
            _ => {
                let name = names[names.len() - 1].text;
                compile_error(names[0].span, format!("'{name}' cannot stand here: name {wanted}"))
            }
        }
    }

    /// `found` is only there to be used again.
    fn attributes(&mut self, id: SchemaId, found: &mut Vec<Attribute<'a>>) -> Result<()> {
        found.clear();
        for statement in self.schemas[id].node.body {
            found.push(match statement.kind {
                StmtKind::Attribute(&ast::Attribute { name, optional, ty, default, .. }) => {
                    let ty = self.annotation(ty)?;
                    // A type of one value is its own default.
                    let has_default = default.is_some() || matches!(ty, Ty::Text(_) | Ty::Exact(_));
                    Attribute { name, ty, is_optional: optional, has_default }
                }
                StmtKind::Unify { name, value } => {
                    let ExprKind::Instance(instance) = value.kind else { continue };
                    let ty = self.expression(instance.schema, Ty::Any).map_or(Ty::Any, Ty::base);
                    Attribute { name, ty, is_optional: false, has_default: true }
                }
                _ => continue,
            });
        }
        let schema = &self.schemas[id];
        let stands_alone = schema.relatives.is_empty()
            && schema.node.index_signature.is_none()
            && !schema.is_mixin();
        let required = found
            .iter()
            .filter(|attribute| stands_alone && !attribute.is_optional && !attribute.has_default);
        let required = required
            .map(|attribute| attribute.name.text)
            .collect_in::<bumpalo::collections::Vec<_>>(self.arena)
            .into_bump_slice();
        found.sort_unstable_by_key(|attribute| (attribute.name.text, attribute.name.span.start));
        for same in found.chunk_by(|a, b| a.name.text == b.name.text) {
            // Whether an inherited attribute may be optional is for `overrides` to say.
            let is_optional = same[0].is_optional || !self.schemas[id].parents.is_empty();
            let first = Attribute { is_optional, ..same[0] };
            same[1..].iter().try_for_each(|again| self.redeclaration(id, &first, again))?;
        }
        found.dedup_by_key(|attribute| attribute.name.text);
        // Any other statement, or a second declaration, may set what is required.
        if found.len() == self.schemas[id].node.body.len() {
            self.schemas[id].required = required;
        }
        self.schemas[id].attributes = self.arena.alloc_slice_copy(found);
        Ok(())
    }

    fn index_signature(&mut self, id: SchemaId) -> Result<()> {
        let node = self.schemas[id].node;
        let Some(signature) = node.index_signature else { return Ok(()) };
        if let Some(alias) =
            signature.alias.filter(|alias| self.schemas[id].own(alias.text).is_some())
        {
            let message = format!("'{}' is also an attribute; rename this key", alias.text);
            return compile_error(alias.span, message);
        }
        let key = self.annotation(signature.key)?;
        let value = self.annotation(signature.value)?;
        if !key.is_key() || matches!(signature.key.kind, ast::TypeKind::Any) {
            let message = format!("an index signature's key is str, not {}", self.describe(key));
            return type_error(node.name.span, message);
        }
        self.schemas[id].index = Some((key, value));
        let misfits = self.schemas[id]
            .attributes
            .iter()
            .filter(|attribute| !signature.others_only && !self.is_subtype(attribute.ty, value));
        let Some(misfit) = misfits.min_by_key(|misfit| misfit.name.span.start) else {
            return Ok(());
        };
        let message = format!(
            "'{}' is {}, but the index signature makes all attributes {}; write [...{}] to leave \
             out the declared ones",
            misfit.name.text,
            self.describe(misfit.ty),
            self.describe(value),
            self.describe(key),
        );
        type_error(misfit.name.span, message)
    }

    /// Packages do not import each other, so a cycle lies within one.
    fn refuse_cycles(&self, first: SchemaId) -> Result<()> {
        // For each schema, the schema whose walk upwards reached it first.
        let mut reached_from = vec![None; self.schemas.next_id() - first];
        let parent = |id: SchemaId| {
            self.schemas[id].parents.first().copied().filter(|&up| up >= first && up != id)
        };
        for start in first..self.schemas.next_id() {
            let mut upwards = std::iter::successors(Some(start), |&id| parent(id));
            let met = upwards.find(|&id| {
                let is_met = reached_from[id - first].is_some();
                reached_from[id - first].get_or_insert(start);
                is_met
            });
            if let Some(met) = met.filter(|&id| reached_from[id - first] == Some(start)) {
                let name = self.schemas[met].node.name;
                let through = self.describe(Ty::Schema(parent(met).unwrap_or(met)));
                let message = format!(
                    "'{}' inherits from itself, through {through}; remove one of the parents",
                    name.text
                );
                return compile_error(name.span, message);
            }
        }
        Ok(())
    }

    fn overrides(&self, id: SchemaId) -> Result<()> {
        if self.schemas[id].parents.is_empty() {
            return Ok(());
        }
        let errors = self.schemas[id].attributes.iter().filter_map(|attribute| {
            let mut inherited = self
                .schemas
                .ancestors(id)
                .filter_map(|up| self.schemas[up].own(attribute.name.text));
            let mut nearest = *inherited.next()?;
            nearest.is_optional |= inherited.any(|above| above.is_optional);
            self.redeclaration(id, &nearest, attribute).err()
        });
        errors.min_by_key(|error| error.span.start).map_or(Ok(()), Err)
    }

    /// An attribute may be declared again only to narrow it.
    fn redeclaration(
        &self,
        id: SchemaId,
        first: &Attribute<'a>,
        new: &Attribute<'a>,
    ) -> Result<()> {
        let name = new.name.text;
        let schema = self.schemas[id].node.name.text;
        let message = if !self.is_subtype(new.ty, first.ty) {
            let first = self.describe(first.ty);
            let new = self.describe(new.ty);
            format!("'{name}' is {first}; {schema} may narrow that, but not make it {new}")
        } else if new.is_optional && !first.is_optional {
            format!("'{name}' is required, so {schema} cannot make it optional; remove the '?'")
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(ErrorKind::Type, new.name.span, message)
            .note(first.name.span, "it is first declared"))
    }
}
