//! Whether a value of one type can stand where another is expected.

use crate::source::Span;
use crate::syntax::ast::Literal;

use crate::check::schemas::SchemaId;
use crate::check::types::{Dict, Function, Ty};
use crate::check::{Checker, Result, type_error};

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Subtype,
    /// Also lets `any` become anything, and a dict become an instance.
    Assignment,
}

impl<'a> Checker<'a> {
    pub fn is_subtype(&self, found: Ty<'a>, expected: Ty<'a>) -> bool {
        self.relates(found, expected, Rule::Subtype)
    }

    pub fn fits(&self, found: Ty<'a>, expected: Ty<'a>) -> bool {
        self.relates(found, expected, Rule::Assignment)
    }

    /// Refuses a value that does not fit. `place` says what it is for, as in `the index`.
    pub fn expect(
        &self,
        found: Ty<'a>,
        expected: Ty<'a>,
        span: Span,
        place: std::fmt::Arguments,
    ) -> Result<()> {
        if self.fits(found, expected) {
            Ok(())
        } else {
            self.mismatch(found, expected, span, place)
        }
    }

    pub fn expect_value(&self, found: Ty<'a>, span: Span) -> Result<()> {
        let Ty::Module(_) = found else { return Ok(()) };
        type_error(span, format!("{} is no value; name one of its members", self.describe(found)))
    }

    #[cold]
    fn mismatch(
        &self,
        found: Ty<'a>,
        expected: Ty<'a>,
        span: Span,
        place: std::fmt::Arguments,
    ) -> Result<()> {
        let hint = match (found.base(), expected) {
            (Ty::Int | Ty::Float | Ty::Bool, Ty::Str) => "; convert it with str()",
            (Ty::Str | Ty::Float | Ty::Exact(_) | Ty::Multiplier, Ty::Int) => {
                "; convert it with int()"
            }
            (Ty::List(_) | Ty::Dict(_), Ty::Function(_)) => {
                "; the types of lists and dicts are written [item] and {key:value}"
            }
            _ => "",
        };
        let found = self.describe(found);
        let expected = self.describe(expected);
        type_error(span, format!("{place} must be {expected}, but this is {found}{hint}"))
    }

    fn relates(&self, found: Ty<'a>, expected: Ty<'a>, rule: Rule) -> bool {
        let relates = |found, expected| self.relates(found, expected, rule);
        match (found, expected) {
            (_, Ty::Any | Ty::Unknown) | (Ty::None | Ty::Unknown, _) => true,
            (Ty::Any, _) if rule == Rule::Assignment => true,
            (Ty::Union(a), Ty::Union(b)) if std::ptr::eq(a, b) => true,
            (Ty::Union(union), _) => union.members.iter().all(|&ty| relates(ty, expected)),
            (_, Ty::Union(union)) => union.members.iter().any(|&ty| relates(found, ty)),
            (Ty::Text(a), Ty::Text(b)) => a == b,
            (Ty::Exact(Literal::Int(_)) | Ty::Int, Ty::Exact(Literal::Float(_))) => true,
            (Ty::Exact(Literal::Bool(_)), Ty::Float) => true,
            (Ty::Exact(a), Ty::Exact(b)) => a == b,
            (Ty::Exact(Literal::Quantity(..)) | Ty::Multiplier, Ty::Multiplier) => true,
            (Ty::List(a), Ty::List(b)) => relates(a.item, b.item),
            (Ty::Dict(a), Ty::Dict(b)) => relates(a.key, b.key) && relates(a.value, b.value),
            (Ty::Function(a), Ty::Function(b)) => self.function_fits(a, b),
            (Ty::Module(a), Ty::Module(b)) => a == b,
            _ => match (found.base(), expected.base()) {
                (Ty::Instance(a, _), Ty::Instance(b, _)) => self.schemas.descends(a, b),
                (Ty::Dict(dict), Ty::Instance(schema, _)) => {
                    rule == Rule::Assignment && self.dict_fits(dict, schema)
                }
                // Any `str` may be the one that a literal type asks for, but no other type may.
                (Ty::Str, Ty::Str) => true,
                (base, _) => matches!(
                    (base, expected),
                    (Ty::Bool, Ty::Bool) | (Ty::Int, Ty::Int) | (Ty::Int | Ty::Float, Ty::Float)
                ),
            },
        }
    }

    fn function_fits(&self, found: &Function<'a>, expected: &Function<'a>) -> bool {
        let mut pairs = found.parameters.iter().zip(expected.parameters);
        found.parameters.len() == expected.parameters.len()
            && pairs.all(|(found, expected)| self.fits(expected.ty, found.ty))
            && self.fits(found.result, expected.result)
    }

    /// The entries of a dict are checked where they are written. From afar, only an index
    /// signature is, and only against plain values, which cannot lead back here.
    fn dict_fits(&self, dict: &Dict<'a>, schema: SchemaId) -> bool {
        let Some((_, expected)) = self.schemas[schema].index else { return true };
        let fits = |ty: Ty<'a>| match ty.base() {
            base @ (Ty::Bool | Ty::Int | Ty::Float | Ty::Str) => self.fits(base, expected),
            _ => true,
        };
        let is_declared = |key| self.schemas.attribute(schema, key).is_some();
        match dict.fields {
            [] => fits(dict.value) || !self.schemas[schema].attributes.is_empty(),
            fields => fields.iter().all(|&(key, ty)| fits(ty) || is_declared(key)),
        }
    }
}
