//! Lists, configs, comprehensions and quantifiers.

use crate::source::Span;

use super::Parser;
use super::blocks::Member;
use crate::syntax::ast::{
    BinaryOp, Entry, EntryOp, Expr, ExprKind, If, Item, Loop, Name, Pair, Quantifier,
};
use crate::syntax::token::Kind;
use crate::syntax::{Result, error};

impl<'a> Member<'a> for Item<'a> {
    const TAKES_COMMA: bool = true;

    fn parse(parser: &mut Parser<'a>) -> Result<Self> {
        if parser.word() == "if" {
            parser.choice()
        } else if parser.eat_kind(Kind::Operator(BinaryOp::Multiply)) {
            parser.expression().map(Self::Spread)
        } else {
            parser.expression().map(Self::Value)
        }
    }

    fn from_if(_: Span, choice: &'a If<'a, Self>) -> Self {
        Self::If(choice)
    }
}

impl<'a> Member<'a> for Entry<'a> {
    const TAKES_COMMA: bool = true;

    fn parse(parser: &mut Parser<'a>) -> Result<Self> {
        if parser.word() == "if" {
            parser.choice()
        } else if parser.eat_kind(Kind::Operator(BinaryOp::Power)) {
            parser.expression().map(Self::Spread)
        } else {
            parser.pair().map(Self::Pair)
        }
    }

    fn from_if(_: Span, choice: &'a If<'a, Self>) -> Self {
        Self::If(choice)
    }
}

impl<'a> Parser<'a> {
    pub(super) fn list(&mut self) -> Result<ExprKind<'a>> {
        self.bracketed(*b"[]", |parser| {
            let start = parser.token().span;
            let items = parser.members(Item::parse)?;
            let items = parser.slice(&items);
            let item = match items {
                _ if !parser.is_at_loop() => return Ok(ExprKind::List(items)),
                [Item::Value(item)] => item,
                [Item::If(_)] => parser.node(start, ExprKind::List(items)),
                _ => return error(start, "a comprehension has one item before 'for', with no '*'"),
            };
            Ok(ExprKind::ListComprehension(item, parser.loops()?))
        })
    }

    pub(super) fn dict(&mut self) -> Result<ExprKind<'a>> {
        self.bracketed(*b"{}", |parser| {
            let start = parser.token().span;
            let entries = parser.members(Entry::parse)?;
            match parser.slice(&entries) {
                entries if !parser.is_at_loop() => Ok(ExprKind::Config(entries)),
                [Entry::Pair(pair)] => Ok(ExprKind::DictComprehension(pair, parser.loops()?)),
                _ => error(start, "a comprehension has one 'key: value' before 'for'"),
            }
        })
    }

    /// The braces of an instance.
    pub(super) fn config(&mut self) -> Result<&'a [Entry<'a>]> {
        let start = self.token().span;
        match self.dict()? {
            ExprKind::Config(entries) => Ok(entries),
            _ => error(start, "a schema takes entries, not a comprehension; write {**{...}}"),
        }
    }

    fn pair(&mut self) -> Result<Pair<'a>> {
        let key = self.expression()?;
        let op = match self.kind() {
            Kind::Mark(b':') => EntryOp::Union,
            Kind::Mark(b'=') => EntryOp::Override,
            Kind::Update(BinaryOp::Add) => EntryOp::Insert,
            Kind::Mark(b',' | b'}') | Kind::Newline if matches!(key.kind, ExprKind::Name(_)) => {
                return Ok(Pair { key, op: EntryOp::Override, value: key });
            }
            _ => return self.expected("':', '=' or '+='"),
        };
        self.advance();
        // A dotted key stands for nested configs.
        let levels = key.dotted().map_or(0, |names| names.len() as u32 - 1);
        Ok(Pair { key, op, value: self.nested(levels, Self::expression)? })
    }

    fn loop_variables(&mut self) -> Result<(Name<'a>, Option<Name<'a>>)> {
        let variables = (self.name()?, self.optional(|parser| parser.eat(b','), Self::name)?);
        if self.is_at(b',') {
            return error(self.token().span, "a loop has one or two variables");
        }
        self.expect_word("in")?;
        Ok(variables)
    }

    fn loops(&mut self) -> Result<&'a [Loop<'a>]> {
        let mut loops = Vec::new();
        while self.eat_word("for") {
            // Each loop runs inside the one before it.
            self.wrap()?;
            let (first, second) = self.loop_variables()?;
            let over = self.simple_expression()?;
            self.skip_newline();
            let filter = self.optional(|parser| parser.eat_word("if"), Self::expression)?;
            self.skip_newline();
            loops.push(Loop { first, second, over, filter });
        }
        Ok(self.slice(&loops))
    }

    pub(super) fn quantifier(&mut self) -> Result<ExprKind<'a>> {
        let word = self.word();
        let keyword = self.advance().span;
        let quantifier = match word {
            _ if self.kind() != Kind::Word => {
                return error(
                    keyword,
                    format!("'{word}' is a keyword; as a name, write '${word}'"),
                );
            }
            "all" => Quantifier::All,
            "any" => Quantifier::Any,
            "filter" => Quantifier::Filter,
            _ => Quantifier::Map,
        };
        let (first, second) = self.loop_variables()?;
        let over = self.nested(2, Self::quantified)?;
        self.bracketed(*b"{}", |parser| {
            parser.skip_newline();
            let body = parser.simple_expression()?;
            let filter =
                parser.optional(|parser| parser.eat_word("if"), Self::simple_expression)?;
            parser.skip_newline();
            let each = parser.arena.alloc(Loop { first, second, over, filter });
            Ok(ExprKind::Quantifier(quantifier, each, body))
        })
    }

    /// What a quantifier runs over: an operand that leaves the following `{` alone.
    fn quantified(&mut self) -> Result<&'a Expr<'a>> {
        let mut over = self.atom()?;
        while let Some(kind) = self.selection(over)? {
            self.wrap()?;
            over = self.node(over.span, kind);
        }
        Ok(over)
    }
}
