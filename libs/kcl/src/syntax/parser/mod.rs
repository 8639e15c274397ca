//! A recursive-descent parser. This file has its cursor; each other file parses one kind of node.

mod blocks;
mod collections;
mod expressions;
mod literals;
mod schemas;
mod statements;
mod types;

use crate::source::Span;
use bumpalo::Bump;

use crate::syntax::ast::{Block, Dotted, Expr, ExprKind, Name};
use crate::syntax::lexer::tokenize;
use crate::syntax::token::{Indent, Kind, Token};
use crate::syntax::{MAX_DEPTH, Margins, Result, error};

/// What a pair of brackets or a block adds to the depth: it takes several frames in each stage.
const BRACKET_DEPTH: u32 = 4;

/// Parses a file whose lines end in `\n`, and whose first byte has the offset `base`.
pub fn parse<'a>(arena: &'a Bump, text: &'a str, base: u32, margins: Margins) -> Result<Block<'a>> {
    Parser::new(arena, text, base, 0, margins)?.file()
}

struct Parser<'a> {
    arena: &'a Bump,
    text: &'a str,
    base: u32,
    tokens: Vec<Token>,
    at: usize,
    /// How many levels are open above the cursor.
    depth: u32,
    /// The deepest level that the chain being parsed reaches, its finished operands included.
    deepest: u32,
    /// The indent of the innermost indented block; zero directly within brackets.
    block_indent: Indent,
    margins: Margins,
}

impl<'a> Parser<'a> {
    fn new(
        arena: &'a Bump,
        text: &'a str,
        base: u32,
        depth: u32,
        margins: Margins,
    ) -> Result<Self> {
        let tokens = tokenize(text, base)?;
        let block_indent = Indent::default();
        Ok(Self { arena, text, base, tokens, at: 0, depth, deepest: depth, block_indent, margins })
    }

    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    fn kind(&self) -> Kind {
        self.tokens[self.at].kind
    }

    fn peek(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn text_of(&self, span: Span) -> &'a str {
        &self.text[(span.start - self.base) as usize..(span.end - self.base) as usize]
    }

    /// The token `ahead` if it is a word, else nothing. A `$` stays, so `$if` is no keyword.
    fn word_at(&self, ahead: usize) -> &'a str {
        let token = self.peek(ahead);
        if token.kind == Kind::Word { self.text_of(token.span) } else { "" }
    }

    fn word(&self) -> &'a str {
        self.word_at(0)
    }

    fn advance(&mut self) -> Token {
        let token = self.token();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn is_at(&self, mark: u8) -> bool {
        self.kind() == Kind::Mark(mark)
    }

    fn eat_kind(&mut self, kind: Kind) -> bool {
        let found = self.kind() == kind;
        self.at += usize::from(found);
        found
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.eat_kind(Kind::Mark(mark))
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        self.at += usize::from(found);
        found
    }

    fn skip_newline(&mut self) {
        self.eat_kind(Kind::Newline);
    }

    fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { self.expected(&format!("'{}'", mark as char)) }
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("'{word}'")) }
    }

    #[cold]
    fn expected<T>(&self, what: &str) -> Result<T> {
        let Token { kind, span, .. } = self.token();
        let found = match kind {
            Kind::Newline => "the end of the line; to go on in the next, end this one with '\\'",
            Kind::End => "the end of the text",
            Kind::Str => "a string",
            _ => &format!("'{}'", self.text_of(span)),
        };
        error(span, format!("expected {what}, found {found}"))
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn name(&mut self) -> Result<Name<'a>> {
        match self.word() {
            "" => self.expected("a name"),
            word => {
                let text = word.strip_prefix('$').unwrap_or(word);
                Ok(Name { text, span: self.advance().span })
            }
        }
    }

    fn dotted(&mut self) -> Result<Dotted<'a>> {
        let mut names = vec![self.name()?];
        while self.eat(b'.') {
            names.push(self.name()?);
        }
        Ok(self.slice(&names))
    }

    fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    fn node(&self, start: Span, kind: ExprKind<'a>) -> &'a Expr<'a> {
        self.arena.alloc(Expr { kind, span: self.since(start) })
    }

    fn optional<T>(
        &mut self,
        is_there: impl FnOnce(&mut Self) -> bool,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        is_there(self).then(|| parse(self)).transpose()
    }

    /// Parses something `levels` below the cursor.
    fn nested<T>(&mut self, levels: u32, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer_deepest = self.deepest;
        self.depth += levels;
        self.deepest = self.depth;
        self.check_depth()?;
        let parsed = parse(self)?;
        self.depth -= levels;
        self.deepest = self.deepest.max(outer_deepest);
        Ok(parsed)
    }

    /// Counts a node that wraps all that its chain has so far, as the last `+` of `a + b + c` does.
    fn wrap(&mut self) -> Result<()> {
        self.deepest += 1;
        self.check_depth()
    }

    fn check_depth(&self) -> Result<()> {
        if self.deepest <= MAX_DEPTH {
            return Ok(());
        }
        let brackets = MAX_DEPTH / BRACKET_DEPTH;
        let message = format!(
            "this is nested too deeply: the limit is {brackets} brackets or blocks, or a chain of \
             {MAX_DEPTH} operators; give its parts names"
        );
        error(self.token().span, message)
    }

    /// Parses `open`, what is inside, and `close`.
    fn bracketed<T>(
        &mut self,
        [open, close]: [u8; 2],
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let opening = self.token().span;
        self.expect(open)?;
        let outer_indent = std::mem::take(&mut self.block_indent);
        let parsed = self.nested(BRACKET_DEPTH, inside)?;
        self.block_indent = outer_indent;
        if self.kind() == Kind::End {
            return error(opening, format!("this '{}' is never closed", open as char));
        }
        self.expect(close)?;
        Ok(parsed)
    }

    fn is_at_closer(&self) -> bool {
        matches!(self.kind(), Kind::Mark(b')' | b']' | b'}') | Kind::End)
    }

    /// Parses members up to a closing bracket. Commas and line ends between them are optional.
    fn members<T>(&mut self, mut member: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut members = Vec::new();
        self.skip_newline();
        while !self.is_at_closer() && !self.is_at_loop() {
            members.push(member(self)?);
            self.eat(b',');
            self.skip_newline();
        }
        Ok(members)
    }

    fn is_at_loop(&self) -> bool {
        self.word() == "for" && self.peek(1).kind == Kind::Word
    }
}
