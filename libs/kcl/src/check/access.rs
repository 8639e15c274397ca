//! Members, indexes and slices.

use crate::packages::Imported;
use crate::signatures::{Native, Owner};
use crate::source::{Span, did_you_mean};
use crate::syntax::ast::{Expr, Name};

use crate::check::types::{Parameter, Ty};
use crate::check::{Checker, Result, type_error};

const INSTANCES: &[Parameter] = &[Parameter { name: "full_pkg", ty: Ty::Bool, is_required: false }];

impl<'a> Checker<'a> {
    /// `of.name`
    pub fn member(&mut self, of: Ty<'a>, name: Name<'a>) -> Result<Ty<'a>> {
        let text = name.text;
        let found = match of {
            Ty::Any | Ty::Unknown => Some(of),
            Ty::Union(_) => Some(Ty::Any),
            Ty::Dict(dict) => Some(dict.field(text).map_or(dict.value, |ty| self.widen(ty))),
            Ty::Str | Ty::Text(_) => Native::find(Owner::Str, text).map(|f| self.native(f)),
            Ty::Schema(id) | Ty::Instance(id, _) => match self.schemas.attribute(id, text) {
                None if text == "instances" => {
                    Some(self.function_of(INSTANCES, self.list_of(Ty::Any)))
                }
                None if self.schemas[id].index.is_some() || self.schemas.is_open(id) => {
                    Some(Ty::Any)
                }
                found => found,
            },
            Ty::Module(Imported::System(module)) => {
                module.member(text).map(|member| self.library_member(member))
            }
            Ty::Module(Imported::Package(package)) => match &self.checked[package] {
                Ok(globals) => globals.get(text).map(|global| global.ty),
                Err(error) => return Err(error.clone()),
            },
            _ => None,
        };
        found.map_or_else(|| self.no_member(of, text, name.span), Ok)
    }

    #[cold]
    pub fn no_member<T>(&self, of: Ty<'a>, name: &str, span: Span) -> Result<T> {
        let mut known = Vec::new();
        for ty in of.members() {
            match ty.base() {
                Ty::Str => {
                    known.extend(Native::owned_by(Owner::Str).iter().map(|f| f.signature().name));
                }
                Ty::Instance(id, _) => known.extend(self.schemas.attribute_names(id)),
                Ty::Module(Imported::System(module)) => known.extend(module.members().map(|m| m.0)),
                Ty::Module(Imported::Package(package)) => {
                    known.extend(self.checked[package].iter().flat_map(|globals| globals.keys()));
                }
                _ => {}
            }
        }
        let mut hint = did_you_mean(name, known);
        if hint.is_empty() {
            hint += match of {
                Ty::Instance(..) => "; declare it in the schema, with a type",
                Ty::List(_) => "; lists have no methods: use '+', len() or a comprehension",
                _ => "",
            };
        }
        let of = self.describe(of.base());
        type_error(span, format!("{of} has no attribute '{name}'{hint}"))
    }

    /// `of[index]`
    pub fn index(&mut self, of: Ty<'a>, index: &'a Expr<'a>, whole: Span) -> Result<Ty<'a>> {
        // Official KCL does not look at the index of what it knows nothing of.
        if of.is_any() {
            return Ok(of);
        }
        let key = self.expression(index, Ty::Any)?;
        let item = match (of.base(), key) {
            (Ty::Str, _) => Ty::Str,
            (Ty::List(list), _) => list.item,
            (Ty::Dict(_) | Ty::Instance(..), Ty::Text(text)) => {
                return self.member(of, Name { text, span: index.span });
            }
            (Ty::Dict(_) | Ty::Instance(..), _) => {
                if !matches!(key, Ty::None) {
                    self.expect_key(key, index.span)?;
                }
                return Ok(match of {
                    Ty::Dict(dict) => dict.value,
                    Ty::Instance(id, _) => self.schemas[id].index.map_or(Ty::Any, |index| index.1),
                    _ => Ty::Any,
                });
            }
            _ => return self.not_indexed(of, "an index", "a list, a dict or a str", whole),
        };
        self.expect(key, Ty::Int, index.span, format_args!("the index"))?;
        Ok(item)
    }

    #[inline(never)]
    pub fn slice(
        &mut self,
        of: &'a Expr<'a>,
        bounds: &[Option<&'a Expr<'a>>; 3],
        whole: Span,
    ) -> Result<Ty<'a>> {
        let of = self.expression(of, Ty::Any)?.base();
        match of {
            Ty::Any | Ty::Unknown => return Ok(of),
            Ty::Str | Ty::List(_) => {}
            _ => return self.not_indexed(of, "a slice", "a list or a str", whole),
        }
        for bound in bounds.iter().flatten() {
            let found = self.expression(bound, Ty::Any)?;
            self.expect(found, Ty::Int, bound.span, format_args!("a slice's bound"))?;
        }
        Ok(of)
    }

    pub fn expect_key(&self, key: Ty<'a>, span: Span) -> Result<()> {
        if key.is_key() {
            return Ok(());
        }
        type_error(span, format!("a key must be str, but this is {}", self.describe(key)))
    }

    #[cold]
    fn not_indexed<T>(&self, of: Ty<'a>, what: &str, wanted: &str, span: Span) -> Result<T> {
        let hint = if let Ty::Union(_) = of { "; declare it as just one, or as any" } else { "" };
        type_error(span, format!("{what} needs {wanted}, but this is {}{hint}", self.describe(of)))
    }
}
