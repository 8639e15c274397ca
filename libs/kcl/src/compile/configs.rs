//! The entries between braces.

use std::{iter, slice};

use crate::code::nodes::{Config, Entry, EntryOp, Expr, Key, Pair};
use crate::code::{List, Ref};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Literal, Name, UnaryOp};
use crate::syntax::regroup::{Order, by_key};
use rustc_hash::FxHashSet;

use crate::compile::scope::Binder;
use crate::compile::unify::Part;
use crate::compile::{Compiler, FileId};

/// The keys that earlier entries may have; `None` once that could be any.
type Seen<'a> = Option<FxHashSet<&'a str>>;

/// Entries, and the file that they are written in.
type Written<'a> = (&'a [ast::Entry<'a>], FileId);

impl<'a> Compiler<'a> {
    pub(crate) fn instance(
        &mut self,
        instance: &ast::Instance<'a>,
        earlier: &[Part<'a>],
        span: Span,
    ) -> Expr {
        let order = if earlier.is_empty() { Order::Written } else { Order::ByKey };
        self.instance_in(order, instance, earlier, span)
    }

    fn instance_in(
        &mut self,
        order: Order,
        instance: &ast::Instance<'a>,
        earlier: &[Part<'a>],
        span: Span,
    ) -> Expr {
        let earlier = earlier.iter().map(|&(instance, file)| (instance.config, file));
        let parts: Vec<_> = earlier.chain([(instance.config, self.file)]).collect();
        Expr::Instance {
            schema: self.head(instance.schema),
            arguments: self.arguments(&instance.arguments),
            config: self.config(&parts, order),
            place: self.out.place(span),
        }
    }

    /// What comes before a config: a schema, a name that stands for one, or a value.
    fn head(&mut self, head: &ast::Expr<'a>) -> Ref<Expr> {
        let packages = &self.program.packages;
        let schema = self.type_names.schema(head).and_then(|(package, name)| {
            Some((packages.iter().position(|other| other.name == package)?, name))
        });
        let Some((package, name)) = schema else { return self.expr(head) };
        let outer = self.names.outer(package, name);
        self.out.add(Expr::Imported { outer })
    }

    /// One config from its parts, which may be in other files.
    pub(crate) fn config(&mut self, parts: &[Written<'a>], order: Order) -> Config {
        let regrouped = (order == Order::ByKey).then(|| regrouped(parts));
        let parts = regrouped.as_deref().unwrap_or(parts);
        let first = parts.iter().find_map(|(entries, _)| first_key(entries));
        Config {
            entries: self.scoped(|this| this.entries(parts, order)),
            origin: first.filter(|_| self.names.has_schemas).map(|span| self.out.place(span)),
        }
    }

    /// Gives each key the slot of its name, now that all reads are known.
    pub(crate) fn bind_keys(&mut self) {
        for (at, mut entry, package, name) in std::mem::take(&mut self.keys) {
            if let Entry::Fresh { binds, .. } | Entry::Pair { binds, .. } = &mut entry {
                *binds = self.names.existing_slot(package, name);
            }
            self.out.replace(at, entry);
        }
    }

    fn entries(&mut self, parts: &[Written<'a>], order: Order) -> List<Entry> {
        let mut seen = Some(FxHashSet::default());
        let mut compiled = Vec::new();
        let mut names = Vec::new();
        let current = self.file;
        for &(entries, file) in parts {
            self.file = file;
            for entry in entries {
                let (entry, name) = self.entry(entry, order, &mut seen);
                if let Some(name) = name {
                    self.scope.bind(name, Binder::Key);
                    names.push((compiled.len(), name));
                }
                compiled.push(entry);
            }
        }
        self.file = current;
        let list = self.out.list(&compiled);
        let package = self.file.package;
        self.keys
            .extend(names.into_iter().map(|(at, name)| (list.at(at), compiled[at], package, name)));
        list
    }

    /// An entry, and the name that it binds for those after it.
    fn entry(
        &mut self,
        entry: &ast::Entry<'a>,
        order: Order,
        seen: &mut Seen<'a>,
    ) -> (Entry, Option<&'a str>) {
        let entry = match *entry {
            ast::Entry::Pair(pair) => return self.pair(pair, order, seen),
            ast::Entry::Spread(value) => {
                Entry::Spread { value: self.expr(value), place: self.out.place(value.span) }
            }
            ast::Entry::If(choice) => Entry::If {
                condition: self.expr(choice.condition),
                then: self.entries(&[(choice.then, self.file)], Order::Written),
                otherwise: self.entries(&[(choice.otherwise, self.file)], Order::Written),
                place: self.out.place(choice.condition.span),
            },
        };
        *seen = None;
        (entry, None)
    }

    fn pair(
        &mut self,
        pair: ast::Pair<'a>,
        order: Order,
        seen: &mut Seen<'a>,
    ) -> (Entry, Option<&'a str>) {
        let (path, mut index) = split_key(pair.key);
        let mut op = pair.op;
        let mut value = self.entry_value(pair.value, order);
        // `a.b = 1` is `a: {b = 1}`.
        for name in path.iter().skip(1).rev() {
            let inner = if self.scope.is_looped(name.text) {
                let key = self.looped_key(name.text);
                self.merging(key, index.take(), op, value, name.span)
            } else {
                self.fixed(name.text, index.take(), op, value, name.span, true)
            };
            let config = Config { entries: self.out.list(&[inner]), origin: None };
            (op, value) = (EntryOp::Union, self.out.add(Expr::Config { config }));
        }
        let span = pair.key.span;
        let (key, name) = match (path.first(), pair.key.kind) {
            (Some(name), _) if self.scope.is_looped(name.text) => {
                (self.looped_key(name.text), Some(name.text))
            }
            (Some(&Name { text, .. }), _) | (None, ExprKind::Literal(Literal::Str(text))) => {
                let is_first = seen.as_mut().is_some_and(|seen| seen.insert(text));
                return (self.fixed(text, index, op, value, span, is_first), Some(text));
            }
            _ => (Key::Computed { value: self.expr(pair.key) }, None),
        };
        *seen = None;
        (self.merging(key, index, op, value, span), name)
    }

    /// A config that is an entry's value has the order of the one around it.
    fn entry_value(&mut self, value: &ast::Expr<'a>, order: Order) -> Ref<Expr> {
        let node = match value.kind {
            ExprKind::Config(entries) => {
                Expr::Config { config: self.config(&[(entries, self.file)], order) }
            }
            ExprKind::Instance(instance) => self.instance_in(order, instance, &[], value.span),
            _ => return self.expr(value),
        };
        self.out.add(node)
    }

    fn looped_key(&mut self, name: &'a str) -> Key {
        Key::Looped { text: self.out.text(name), slot: self.read(name) }
    }

    fn fixed(
        &mut self,
        key: &'a str,
        index: Option<i16>,
        op: EntryOp,
        value: Ref<Expr>,
        span: Span,
        is_first: bool,
    ) -> Entry {
        let text = self.out.text(key);
        if is_first && index.is_none() && op != EntryOp::Insert {
            Entry::Fresh { key: text, op, value, binds: None }
        } else {
            self.merging(Key::Fixed { text }, index, op, value, span)
        }
    }

    fn merging(
        &mut self,
        key: Key,
        index: Option<i16>,
        op: EntryOp,
        value: Ref<Expr>,
        span: Span,
    ) -> Entry {
        let pair = Pair { key, index, op, value, place: self.out.place(span) };
        Entry::Pair { pair: self.out.add(pair), binds: None }
    }
}

fn regrouped<'a>(parts: &[Written<'a>]) -> Vec<Written<'a>> {
    let entries = parts.iter().flat_map(|&(entries, file)| entries.iter().zip(iter::repeat(file)));
    by_key(entries).into_iter().map(|(entry, file)| (slice::from_ref(entry), file)).collect()
}

/// Where the first `key = value` is.
pub(crate) fn first_key(entries: &[ast::Entry]) -> Option<Span> {
    entries.iter().find_map(|entry| match entry {
        ast::Entry::Pair(pair) => Some(pair.key.span),
        _ => None,
    })
}

/// The names and the index of a key like `a.b[0]`; no names if the key is another expression.
fn split_key<'a>(key: &ast::Expr<'a>) -> (Vec<Name<'a>>, Option<i16>) {
    let ExprKind::Index { of, index, optional: false } = key.kind else {
        return (key.dotted().unwrap_or_default(), None);
    };
    let index = match index.kind {
        ExprKind::Literal(Literal::Int(index)) => Some(index),
        ExprKind::Unary(
            UnaryOp::Minus,
            ast::Expr { kind: ExprKind::Literal(Literal::Int(index)), .. },
        ) => index.checked_neg(),
        _ => None,
    };
    let index = index.map(|index| index.clamp(i16::MIN.into(), i16::MAX.into()) as i16);
    of.dotted().zip(index).map_or((Vec::new(), None), |(names, index)| (names, Some(index)))
}
