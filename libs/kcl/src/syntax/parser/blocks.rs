//! Indented blocks, and the `if` that statements, list items and config entries share.

use std::cmp::Ordering;

use crate::source::Span;

use super::{BRACKET_DEPTH, Parser};
use crate::syntax::ast::If;
use crate::syntax::token::{Indent, Kind};
use crate::syntax::{Result, error};

/// What a block holds.
pub(super) trait Member<'a>: Copy + 'a {
    /// Whether a comma may follow one.
    const TAKES_COMMA: bool;

    fn parse(parser: &mut Parser<'a>) -> Result<Self>;

    fn from_if(span: Span, choice: &'a If<'a, Self>) -> Self;
}

impl<'a> Parser<'a> {
    /// How the next line's indent compares with `indent`, when the cursor is at a line's end.
    pub(super) fn next_line_against(&self, indent: Indent) -> Result<Ordering> {
        let next = self.peek(1);
        if matches!(next.kind, Kind::Mark(b')' | b']' | b'}') | Kind::End) {
            return Ok(Ordering::Less);
        }
        match next.indent.partial_cmp(&indent) {
            Some(order) => Ok(order),
            None => error(next.span, "this line mixes tabs and spaces unlike the lines above it"),
        }
    }

    pub(super) fn has_block_under(&self, header: Indent) -> Result<bool> {
        Ok(self.kind() == Kind::Newline && self.next_line_against(header)?.is_gt())
    }

    /// Calls `member` until the block under a line with the indent `header` ends. That leaves the
    /// cursor at the end of the block's last line.
    pub(super) fn block(
        &mut self,
        header: Indent,
        member: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let has_block = self.has_block_under(header)?;
        self.skip_newline();
        if !has_block {
            return self.expected("an indented block");
        }
        let indent = self.token().indent;
        let outer_indent = std::mem::replace(&mut self.block_indent, indent);
        self.nested(BRACKET_DEPTH, |parser| parser.lines(member))?;
        self.block_indent = outer_indent;
        Ok(())
    }

    /// Calls `member` while the lines keep the indent of the current block.
    pub(super) fn lines(&mut self, mut member: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while !self.is_at_closer() && !self.is_at_loop() {
            member(self)?;
            if self.kind() != Kind::Newline {
                continue;
            }
            match self.next_line_against(self.block_indent)? {
                Ordering::Less => break,
                Ordering::Equal => self.skip_newline(),
                Ordering::Greater => {
                    let message = "this line's indent matches no block above it; align it";
                    return error(self.peek(1).span, message);
                }
            }
        }
        Ok(())
    }

    /// Parses from an `if` or an `elif`.
    pub(super) fn choice<T: Member<'a>>(&mut self) -> Result<T> {
        let keyword = self.advance();
        let condition = self.expression()?;
        let then = self.branch(keyword.indent)?;
        let span = self.since(keyword.span);

        let ends_line = self.kind() == Kind::Newline;
        let goes_on = matches!(self.word_at(usize::from(ends_line)), "elif" | "else")
            && (!ends_line || self.next_line_against(self.block_indent)?.is_ge());
        let mut otherwise: &[T] = &[];
        if goes_on {
            self.skip_newline();
            otherwise = if self.word() == "elif" {
                let rest = self.nested(1, Self::choice)?;
                self.slice(&[rest])
            } else if self.word_at(1) == "if" {
                return error(self.token().span, "KCL has no 'else if': write 'elif'");
            } else {
                let header = self.advance().indent;
                self.branch(header)?
            };
        }
        Ok(T::from_if(span, self.arena.alloc(If { condition, then, otherwise })))
    }

    fn branch<T: Member<'a>>(&mut self, header: Indent) -> Result<&'a [T]> {
        self.expect(b':')?;
        let mut members = Vec::new();
        if self.kind() == Kind::Newline {
            self.block(header, |parser| {
                members.push(T::parse(parser)?);
                if T::TAKES_COMMA {
                    parser.eat(b',');
                }
                Ok(())
            })?;
        } else {
            members.push(self.nested(BRACKET_DEPTH, T::parse)?);
        }
        Ok(self.slice(&members))
    }
}
