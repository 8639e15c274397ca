//! `name {config}`, where `name` is declared to be of a schema.
//!
//! Official KCL then takes the name for that schema. So `Bucket.spec {...}` makes an instance of the
//! type of `spec`, and so does `bucket.spec {...}`, which keeps nothing of `bucket`. It takes the name
//! for the schema in the rest of the package too, where the value vanishes: that is refused here.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{Diagnostic, ErrorKind, Span};
use crate::syntax::ast::{Expr, ExprKind};

use crate::check::schemas::SchemaId;
use crate::check::scope::Origin;
use crate::check::{Checker, Result};

/// The names before a config that stand for a schema, which is all that the compiler needs of types.
#[derive(Default)]
pub struct TypeNames {
    /// The schema's package and name, by where the name before the config starts.
    schemas: FxHashMap<u32, (String, String)>,
}

impl TypeNames {
    /// The package and the name of the schema that this expression before a config stands for.
    pub(crate) fn schema(&self, head: &Expr) -> Option<&(String, String)> {
        self.schemas.get(&head.span.start)
    }
}

/// Those of the current package.
#[derive(Default)]
pub(super) struct PackageTypeNames<'a> {
    first_uses: FxHashMap<Vec<&'a str>, Span>,
    /// Each name's last part, to pass quickly over all other names.
    last_parts: FxHashSet<&'a str>,
}

impl PackageTypeNames<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.first_uses.is_empty()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn note_type_name(&mut self, head: &'a Expr<'a>, schema: SchemaId) {
        let Some(names) = self.package_wide(head) else { return };
        let schema = &self.schemas[schema];
        let schema = (schema.package.to_owned(), schema.node.name.text.to_owned());
        self.type_names.schemas.insert(head.span.start, schema);
        self.package_type_names.last_parts.extend(names.last());
        self.package_type_names.first_uses.entry(names).or_insert(head.span);
    }

    /// Refuses a value or a key that official KCL would replace with a schema.
    pub(super) fn refuse_type_name(&self, expr: &'a Expr<'a>) -> Result<()> {
        let last = match expr.kind {
            ExprKind::Name(text) => text,
            ExprKind::Member { name, .. } => name.text,
            _ => return Ok(()),
        };
        let known = &self.package_type_names;
        if !known.last_parts.contains(last) {
            return Ok(());
        }
        let Some((names, &head)) =
            self.package_wide(expr).and_then(|names| known.first_uses.get_key_value(&names))
        else {
            return Ok(());
        };
        let name = names.join(".");
        let message = format!(
            "'{name} {{...}}' makes '{name}' the name of its schema, here too; \
             write '{name} | {{...}}' there to build on its value, or the schema's name to start anew"
        );
        Err(Diagnostic::new(ErrorKind::Compile, expr.span, message).note(head, "it is used so"))
    }

    /// The parts of a dotted name, unless it is a parameter or a loop variable.
    fn package_wide(&self, expr: &'a Expr<'a>) -> Option<Vec<&'a str>> {
        let names: Vec<_> = expr.dotted()?.iter().map(|name| name.text).collect();
        let origin = self.scope.find(names[0]).map(|at| self.scope.bindings[at].origin);
        let is_bound = matches!(origin, Some(Origin::Parameter | Origin::Loop(_)));
        (names.len() > 1 || !is_bound).then_some(names)
    }
}
