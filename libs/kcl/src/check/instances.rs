//! `Schema(arguments) {config}`

use crate::source::{Span, did_you_mean};
use crate::syntax::ast::{Entry, Instance, Pair};
use rustc_hash::FxHashSet;

use crate::check::configs::{Contents, plain_key};
use crate::check::schemas::SchemaId;
use crate::check::types::{Known, Ty};
use crate::check::{Checker, Result, compile_error, type_error};

impl<'a> Checker<'a> {
    /// The configs of `earlier` are unified with that of `instance`.
    #[inline(never)]
    pub fn instance(
        &mut self,
        earlier: &[&'a Instance<'a>],
        instance: &'a Instance<'a>,
        span: Span,
    ) -> Result<Ty<'a>> {
        let head = self.prefix(instance.schema)?;
        if let Ty::Instance(id, Known::ByDeclaration) = head {
            self.note_type_name(instance.schema, id);
        }
        let ty = match head {
            Ty::Any | Ty::Unknown => return Ok(head),
            Ty::Schema(id) | Ty::Instance(id, _) => Ty::Instance(id, Known::ByValue),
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
        if let (Ty::Schema(id), []) = (head, earlier) {
            // KCL 0.12 finds this only as it runs, so only a sure failure is refused.
            if !self.place.may_be_partial {
                self.required_attributes(id, instance.config, span)?;
            }
            self.schema_arguments(id, &instance.arguments, span)?;
        }
        match earlier {
            [] => self.config(instance.config, ty).map(drop)?,
            _ => self.branch(|checker| checker.unified(&[earlier, &[instance]].concat(), ty))?,
        }
        Ok(ty)
    }

    /// Checks the configs of several instances as one.
    fn unified(&mut self, parts: &[&'a Instance<'a>], ty: Ty<'a>) -> Result<()> {
        let entries = parts.iter().flat_map(|part| part.config);
        self.regrouped_entries(entries, ty, &mut Contents::default())
    }

    /// Refuses a config that plainly lacks an attribute which nothing else can set.
    fn required_attributes(&self, id: SchemaId, config: &[Entry<'a>], span: Span) -> Result<()> {
        let schema = &self.schemas[id];
        if schema.required.is_empty() {
            return Ok(());
        }
        let Some(given) = config.iter().map(first_name).collect::<Option<FxHashSet<_>>>() else {
            return Ok(());
        };
        let Some(name) = schema.required.iter().find(|&name| !given.contains(name)) else {
            return Ok(());
        };
        let is_misspelt =
            |key: &&str| schema.own(key).is_none() && !did_you_mean(key, [*name]).is_empty();
        let way_out = match config.iter().filter_map(first_name).find(is_misspelt) {
            Some(key) => format!("did you mean that by '{key}'?"),
            None => format!("set it, or declare it '{name}?'"),
        };
        let schema = self.describe(Ty::Schema(id));
        compile_error(span, format!("{schema} needs a value for '{name}'; {way_out}"))
    }
}

/// The attribute that an entry sets, or sets a part of, if its text says so.
fn first_name<'a>(entry: &Entry<'a>) -> Option<&'a str> {
    let Entry::Pair(Pair { key, .. }) = entry else { return None };
    plain_key(key).or_else(|| Some(key.dotted()?[0])).map(|name| name.text)
}
