//! Comprehensions and quantifiers.

use crate::syntax::ast::{Expr, Loop, Pair, Quantifier};

use crate::check::scope::Origin;
use crate::check::types::Ty;
use crate::check::{Checker, Result, type_error};

impl<'a> Checker<'a> {
    #[inline(never)]
    pub fn list_comprehension(
        &mut self,
        item: &'a Expr<'a>,
        loops: &'a [Loop<'a>],
        expected: Ty<'a>,
    ) -> Result<Ty<'a>> {
        self.branch(|checker| {
            loops.iter().try_for_each(|each| checker.enter(each).map(drop))?;
            let item = checker.expression(item, expected)?;
            Ok(checker.list_of(item))
        })
    }

    #[inline(never)]
    pub fn dict_comprehension(
        &mut self,
        pair: &'a Pair<'a>,
        loops: &'a [Loop<'a>],
        expected: Ty<'a>,
    ) -> Result<Ty<'a>> {
        self.branch(|checker| {
            loops.iter().try_for_each(|each| checker.enter(each).map(drop))?;
            let key = checker.expression(pair.key, Ty::Any)?;
            checker.expect_key(key, pair.key.span)?;
            let expected = if let Ty::Dict(dict) = expected { dict.value } else { Ty::Any };
            let value = checker.expression(pair.value, expected)?;
            Ok(checker.dict_of(key, value, &[]))
        })
    }

    #[inline(never)]
    pub fn quantifier(
        &mut self,
        quantifier: Quantifier,
        each: &'a Loop<'a>,
        body: &'a Expr<'a>,
    ) -> Result<Ty<'a>> {
        self.branch(|checker| {
            let over = checker.enter(each)?;
            let body = checker.expression(body, Ty::Any)?;
            Ok(match quantifier {
                Quantifier::All | Quantifier::Any => Ty::Bool,
                Quantifier::Filter => over,
                Quantifier::Map => checker.list_of(body),
            })
        })
    }

    /// Binds a loop's variables, and gives the type of what it runs over.
    fn enter(&mut self, each: &'a Loop<'a>) -> Result<Ty<'a>> {
        let over = self.expression(each.over, Ty::Any)?;
        let origin = Origin::Loop(self.scope.scopes_ended);
        let mut firsts = Vec::new();
        let mut seconds = Vec::new();
        for ty in over.members() {
            let (first, second) = match (ty.base(), each.second) {
                (Ty::Any | Ty::Unknown, _) => (*ty, *ty),
                (Ty::Str, None) => (Ty::Str, Ty::Any),
                (Ty::Str, Some(_)) => (Ty::Int, Ty::Str),
                (Ty::List(list), None) => (list.item, Ty::Any),
                (Ty::List(list), Some(_)) => (Ty::Int, list.item),
                (Ty::Dict(dict), _) => (dict.key, dict.value),
                (Ty::Instance(id, _), _) => self.schemas[id].index.unwrap_or((Ty::Str, Ty::Any)),
                _ => {
                    let found = self.describe(over);
                    let message =
                        format!("a loop runs over a list, a dict or a str, but this is {found}");
                    return type_error(each.over.span, message);
                }
            };
            firsts.push(first);
            seconds.push(second);
        }
        for (name, types) in [(Some(each.first), firsts), (each.second, seconds)] {
            if let Some(name) = name {
                self.scope.bind(name.text, self.widen(self.join(&types)), origin);
            }
        }
        self.optional_expression(each.filter)?;
        Ok(over)
    }
}
