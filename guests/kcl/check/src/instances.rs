//! `Schema(arguments) {config}`

use bulkhead_kcl_source::Span;
use bulkhead_kcl_syntax::ast::{Entry, Instance, StmtKind};
use rustc_hash::FxHashSet;

use crate::configs::{Contents, plain_key};
use crate::schemas::SchemaId;
use crate::types::Ty;
use crate::{Checker, Result, compile_error, type_error};

impl<'a> Checker<'a> {
    /// The configs of `earlier` are unified with that of `instance`.
    pub fn instance(
        &mut self,
        earlier: &[&'a Instance<'a>],
        instance: &'a Instance<'a>,
        span: Span,
    ) -> Result<Ty<'a>> {
        let head = self.expression(instance.schema, Ty::Any)?;
        let ty = match head {
            Ty::Any | Ty::Unknown => return Ok(head),
            Ty::Schema(id) | Ty::Instance(id) => Ty::Instance(id),
            Ty::Dict(dict) => {
                return Ok(match self.config(instance.config, head)? {
                    Ty::Dict(added) => self.merged(dict, added),
                    other => other,
                });
            }
            _ => {
                let found = self.describe(head);
                let message = format!("a config in braces follows a schema, but this is {found}");
                return type_error(span, message);
            }
        };
        let (place, mark) = (self.place, self.scope.open());
        self.place.may_be_partial |= !earlier.is_empty();
        for part in earlier.iter().chain([&instance]) {
            self.entries(part.config, ty, &mut Contents::default())?;
        }
        self.scope.close(mark);
        self.place = place;
        if let (Ty::Schema(id), []) = (head, earlier) {
            self.schema_arguments(id, &instance.arguments, span)?;
            // KCL 0.12 finds this only as it runs, so only a sure failure is refused.
            if !self.place.may_be_partial {
                self.required_attributes(id, instance.config, span)?;
            }
        }
        Ok(ty)
    }

    /// Refuses a config that plainly lacks an attribute which nothing else can set.
    fn required_attributes(&self, id: SchemaId, config: &[Entry<'a>], span: Span) -> Result<()> {
        let schema = &self.schemas[id];
        let only_declares = schema.relatives.is_empty()
            && schema.index.is_none()
            && !schema.is_mixin()
            && schema.node.body.len() == schema.attributes.len()
            && (schema.node.body.iter()).all(|it| matches!(it.kind, StmtKind::Attribute(_)));
        let key = |entry: &Entry<'a>| match entry {
            Entry::Pair(pair) => plain_key(pair.key).or_else(|| Some(pair.key.dotted()?[0])),
            _ => None,
        };
        let given = config.iter().map(|entry| key(entry).map(|name| name.text));
        let (true, Some(given)) = (only_declares, given.collect::<Option<FxHashSet<_>>>()) else {
            return Ok(());
        };
        let missing = schema.attributes.iter().filter(|attribute| {
            !attribute.is_optional && !attribute.has_default && !given.contains(attribute.name.text)
        });
        let Some(first) = missing.min_by_key(|it| it.name.span.start) else { return Ok(()) };
        let (schema, name) = (self.describe(Ty::Schema(id)), first.name.text);
        compile_error(
            span,
            format!("{schema} needs a value for '{name}'; set it, or declare it '{name}?'"),
        )
    }
}
