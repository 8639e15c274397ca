//! The entries of dicts and instances.

use crate::source::Span;
use crate::syntax::ast::{Entry, EntryOp, Expr, ExprKind, If, Literal, Name, Pair};
use crate::syntax::regroup::{Order, by_key};

use crate::check::scope::Origin;
use crate::check::types::{Field, MAX_FIELDS, Ty};
use crate::check::{Checker, Result, type_error};

/// What the entries of a config add up to.
#[derive(Default)]
pub struct Contents<'a> {
    keys: Vec<Ty<'a>>,
    values: Vec<Ty<'a>>,
    /// In the order of the entries, each with whether it replaces the type of earlier ones.
    fields: Vec<(Field<'a>, bool)>,
}

/// The name that a key is, if it is written as one or as a string.
pub fn plain_key<'a>(key: &Expr<'a>) -> Option<Name<'a>> {
    match key.kind {
        ExprKind::Name(text) | ExprKind::Literal(Literal::Str(text)) => {
            Some(Name { text, span: key.span })
        }
        _ => None,
    }
}

impl<'a> Checker<'a> {
    #[inline(never)]
    pub fn config(&mut self, entries: &'a [Entry<'a>], expected: Ty<'a>) -> Result<Ty<'a>> {
        let mut contents = Contents::default();
        let mark = self.scope.open();
        match std::mem::take(&mut self.place.order) {
            Order::Written => self.entries(entries, expected, &mut contents)?,
            Order::ByKey => self.regrouped_entries(entries.iter(), expected, &mut contents)?,
        }
        self.scope.close(mark);
        Ok(self.dict_with(contents))
    }

    fn dict_with(&self, Contents { keys, values, mut fields }: Contents<'a>) -> Ty<'a> {
        if fields.len() > MAX_FIELDS {
            return self.dict_of(self.join(&keys), Ty::Unknown, &[]);
        }
        fields.sort_by_key(|(field, _)| field.0);
        fields.dedup_by(|((key, later), replaces), ((earlier_key, earlier), _)| {
            if key == earlier_key {
                *earlier = if *replaces { *later } else { self.join(&[*earlier, *later]) };
            }
            key == earlier_key
        });
        let fields = self.arena.alloc_slice_fill_iter(fields.iter().map(|(field, _)| *field));
        self.dict_of(self.join(&keys), self.join(&values), fields)
    }

    /// As [`Checker::entries`], in the order of repeated `name: Schema {}` statements.
    pub fn regrouped_entries(
        &mut self,
        entries: impl Iterator<Item = &'a Entry<'a>>,
        expected: Ty<'a>,
        contents: &mut Contents<'a>,
    ) -> Result<()> {
        for (entry, ()) in by_key(entries.map(|entry| (entry, ()))) {
            if let Entry::Pair(Pair { value, .. }) = entry
                && matches!(value.kind, ExprKind::Config(_) | ExprKind::Instance(_))
            {
                self.place.order = Order::ByKey;
            }
            self.entries(std::slice::from_ref(entry), expected, contents)?;
            self.place.order = Order::Written;
        }
        Ok(())
    }

    /// Leaves the keys bound, for the caller to close their scope.
    fn entries(
        &mut self,
        entries: &'a [Entry<'a>],
        expected: Ty<'a>,
        contents: &mut Contents<'a>,
    ) -> Result<()> {
        entries.iter().try_for_each(|entry| match entry {
            Entry::Pair(pair) => {
                self.refuse_type_name(pair.key)?;
                self.pair(pair, expected, contents)
            }
            Entry::Spread(value) => self.spread(value, expected, contents),
            Entry::If(choice) => self.chosen_entries(choice, expected, contents),
        })
    }

    fn chosen_entries(
        &mut self,
        choice: &'a If<'a, Entry<'a>>,
        expected: Ty<'a>,
        contents: &mut Contents<'a>,
    ) -> Result<()> {
        self.expression(choice.condition, Ty::Any)?;
        let first = contents.fields.len();
        for entries in [choice.then, choice.otherwise] {
            self.branch(|checker| checker.entries(entries, expected, contents))?;
        }
        for ((_, ty), replaces) in contents.fields[first..].iter_mut().take(MAX_FIELDS) {
            *replaces = true;
            if !choice.otherwise.is_empty() {
                *ty = Ty::Unknown;
            }
        }
        Ok(())
    }

    fn pair(
        &mut self,
        pair: &'a Pair<'a>,
        within: Ty<'a>,
        contents: &mut Contents<'a>,
    ) -> Result<()> {
        let (name, value) = if let Some(name) = plain_key(pair.key) {
            let value = self.value_at(&[name], pair, within)?;
            if let (ExprKind::Name(_), Some(key)) =
                (pair.key.kind, self.scope.key_variable(name.text))
            {
                self.expect_key(key, name.span)?;
                contents.keys.push(key);
                contents.values.push(value);
                self.scope.bind(name.text, Ty::Unknown, Origin::Key);
                return Ok(());
            }
            (name, value)
        } else if let Some(path) = pair.key.dotted() {
            // A dotted key stands for nested configs, each of which is a scope.
            let mark = self.scope.open();
            let value = self.value_at(&path, pair, within)?;
            self.scope.close(mark);
            (path[0], value)
        } else {
            let key = self.computed_key(pair.key)?;
            contents.keys.push(key.unwrap_or(Ty::Str));
            let value = self.entry_value(pair, Ty::Any)?;
            contents.values.push(if key.is_some() { value } else { Ty::Unknown });
            return Ok(());
        };
        contents.keys.push(Ty::Text(name.text));
        contents.values.push(value);
        contents.fields.push(((name.text, value), false));
        self.scope.bind(name.text, value, Origin::Key);
        Ok(())
    }

    /// Nothing for `name[0]`, which is a place in a list.
    fn computed_key(&mut self, key: &'a Expr<'a>) -> Result<Option<Ty<'a>>> {
        if let ExprKind::Index { of, index, .. } = key.kind
            && of.is_dotted()
            && matches!(index.kind, ExprKind::Literal(Literal::Int(_)) | ExprKind::Unary(..))
        {
            return Ok(None);
        }
        let ty = self.expression(key, Ty::Any)?;
        self.expect_key(ty, key.span)?;
        Ok(Some(ty))
    }

    /// The type of what `path = value` puts under the first of its names.
    fn value_at(
        &mut self,
        path: &[Name<'a>],
        pair: &'a Pair<'a>,
        within: Ty<'a>,
    ) -> Result<Ty<'a>> {
        let name = path[0];
        let expected = self.entry_type(within, name.text, name.span)?;
        let found = if let Some(next) = path.get(1) {
            let inner = self.value_at(&path[1..], pair, expected)?;
            if let Some(key) = self.scope.key_variable(next.text) {
                self.expect_key(key, next.span)?;
                self.dict_of(key, inner, &[])
            } else {
                self.dict_of(Ty::Text(next.text), inner, self.arena.alloc([(next.text, inner)]))
            }
        } else if pair.op == EntryOp::Union && !matches!(within, Ty::Dict(_)) {
            self.partial(|checker| checker.entry_value(pair, expected))?
        } else {
            self.entry_value(pair, expected)?
        };
        self.expect(found, expected, name.span, format_args!("'{}'", name.text))?;
        Ok(found)
    }

    fn entry_value(&mut self, pair: &'a Pair<'a>, expected: Ty<'a>) -> Result<Ty<'a>> {
        let found = self.expression(pair.value, expected)?;
        let is_list = |ty: &Ty| ty.is_any() || matches!(ty, Ty::List(_));
        if pair.op == EntryOp::Insert && !found.members().iter().any(is_list) {
            let found = self.describe(found);
            let message =
                format!("'+=' in a config adds a list, but this is {found}; put it in []");
            return type_error(pair.value.span, message);
        }
        Ok(found)
    }

    /// What a config for `within` may hold under a key.
    fn entry_type(&self, within: Ty<'a>, key: &'a str, span: Span) -> Result<Ty<'a>> {
        let mut is_for_schema = false;
        let mut types = within.members().iter().filter_map(|ty| match ty.base() {
            Ty::Any | Ty::Unknown => Some(Ty::Any),
            Ty::Dict(dict) => Some(dict.value),
            // A dict in place of a list is refused in any case; this finds the official line.
            Ty::List(list) if matches!(within, Ty::List(_)) => Some(list.item),
            Ty::Instance(id, _) => {
                is_for_schema = true;
                let indexed =
                    self.schemas[id].index.filter(|index| self.fits(Ty::Text(key), index.0));
                let undeclared =
                    indexed.map(|index| index.1).or(self.schemas.is_open(id).then_some(Ty::Any));
                self.schemas.attribute(id, key).or(undeclared)
            }
            _ => None,
        });
        match (types.next(), types.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => {
                let all: Vec<_> = [first, second].into_iter().chain(types).collect();
                Ok(self.union_of(&all.iter().flat_map(Ty::members).copied().collect::<Vec<_>>()))
            }

            _ if is_for_schema => self.no_member(within, key, span),
            _ => Ok(Ty::Any),
        }
    }

    fn spread(
        &mut self,
        value: &'a Expr<'a>,
        within: Ty<'a>,
        into: &mut Contents<'a>,
    ) -> Result<()> {
        let whole = self.expression(value, Ty::Any)?;
        for ty in whole.members() {
            match ty.base() {
                Ty::None => {}
                Ty::Any | Ty::Unknown => into.values.push(*ty),
                Ty::Dict(dict) => {
                    into.keys.push(dict.key);
                    into.values.push(dict.value);
                }
                Ty::Instance(..) => {
                    into.keys.push(Ty::Str);
                    into.values.push(Ty::Any);
                }
                _ => {
                    let found = self.describe(whole);
                    let message =
                        format!("'**' spreads a dict or an instance, but this is {found}");
                    return type_error(value.span, message);
                }
            }
        }
        let mut add = |key: &'a str, ty: Ty<'a>, found: Ty<'a>| {
            if into.fields.len() <= MAX_FIELDS {
                into.fields.push(((key, ty), true));
            }
            let expected = self.entry_type(within, key, value.span)?;
            self.expect(found, expected, value.span, format_args!("'{key}'"))
        };
        match whole {
            Ty::Dict(dict) => dict.fields.iter().try_for_each(|&(key, ty)| {
                add(key, ty, if within.is_any() { ty } else { self.widen(ty) })
            }),
            Ty::Instance(id, _) => (self.schemas[id].attributes.iter().take(MAX_FIELDS))
                .try_for_each(|attribute| add(attribute.name.text, attribute.ty, attribute.ty)),
            _ => Ok(()),
        }
    }
}
