//! Parses pipelines and their operands.

use super::lex::{Kind, Token};
use super::{Parser, literal, refuse, unexpected};
use crate::Result;
use crate::code::op;

const PARENTHESES: &str = "parentheses";

fn is_constant(op: u32) -> bool {
    matches!(op, op::DOT | op::NIL | op::BOOL | op::STRING | op::NUMBER | op::COMPLEX)
}

impl<'a> Parser<'a> {
    /// Reads a pipeline and what closes it.
    pub(super) fn pipeline(&mut self, context: &str) -> Result<u32> {
        let start = self.skip_space().peek();
        let mut operands = self.declarations(context)?.to_vec();
        loop {
            let token = self.skip_space().peek();
            if if context == PARENTHESES { token.text == ")" } else { token.kind == Kind::Close } {
                self.next += 1;
                break;
            }
            let command = self.command(context)?;
            if operands.len() > 3 && is_constant(self.code.op(command[0])) {
                return Err(refuse(token, "only a function can follow |"));
            }
            operands.push(self.code.node(op::COMMAND, token.offset, &command));
        }
        if operands.len() == 3 {
            return Err(refuse(start, format!("missing value for {context}")));
        }
        Ok(self.code.node(op::PIPELINE, start.offset, &operands))
    }

    fn declarations(&mut self, context: &str) -> Result<[u32; 3]> {
        let mut operands = [0; 3];
        for index in 1..=2 {
            let before = self.next;
            let name = self.skip_space().take();
            let mark = self.skip_space().take();
            let more = mark.text == "," && context == "range" && index == 1;
            if name.kind != Kind::Variable || !(more || matches!(mark.text, ":=" | "=")) {
                self.next = before;
                return if index == 1 { Ok(operands) } else { Err(unexpected(name, context)) };
            }
            self.scope.push(name.text);
            operands[index] = self.variable(name)?;
            if !more {
                operands[0] = u32::from(mark.text == "=");
                break;
            }
        }
        Ok(operands)
    }

    fn command(&mut self, context: &str) -> Result<Vec<u32>> {
        let mut operands = Vec::new();
        loop {
            operands.push(self.operand(context)?);
            let spaced = self.peek().kind == Kind::Space;
            let next = self.skip_space().peek();
            if self.take_if("|") || next.kind == Kind::Close || next.text == ")" {
                return Ok(operands);
            }
            if !spaced {
                return Err(unexpected(next, context));
            }
        }
    }

    fn operand(&mut self, context: &str) -> Result<u32> {
        let first = self.peek();
        let receiver = match first.kind {
            Kind::Field => self.code.node(op::DOT, first.offset, &[]),
            _ => self.term(context)?,
        };
        if self.peek().kind != Kind::Field {
            return Ok(receiver);
        }
        if first.kind != Kind::Field && is_constant(self.code.op(receiver)) {
            return Err(unexpected(self.peek(), context));
        }
        let mut operands = vec![receiver];
        while self.peek().kind == Kind::Field {
            let name = &self.take().text[1..];
            operands.extend(self.code.text(name.as_bytes()));
        }
        Ok(self.code.node(op::FIELDS, first.offset, &operands))
    }

    fn term(&mut self, context: &str) -> Result<u32> {
        let token = self.take();
        let malformed = || refuse(token, format!("malformed constant {}", token.text));
        let (op, operands) = match (token.kind, token.text) {
            (Kind::Mark, "(") => return self.nested(|parser| parser.pipeline(PARENTHESES)),
            (Kind::Variable, _) => return self.variable(token),
            (Kind::Dot, _) => (op::DOT, vec![]),
            (Kind::Word, "nil") => (op::NIL, vec![]),
            (Kind::Word, "true" | "false") => (op::BOOL, vec![u32::from(token.text == "true")]),
            (Kind::Word, name) => (
                op::FUNCTION,
                self.function(name).ok_or_else(|| {
                    refuse(
                        token,
                        format!("function {name:?} is not defined{}", self.suggestion(name)),
                    )
                })?,
            ),
            (Kind::Number, text) => literal::number(text).ok_or_else(malformed)?,
            (Kind::Character, text) => literal::character(text).ok_or_else(malformed)?,
            (Kind::String, text) => {
                (op::STRING, self.code.text(&literal::string(text).ok_or_else(malformed)?).into())
            }
            _ => return Err(unexpected(token, context)),
        };
        Ok(self.code.node(op, token.offset, &operands))
    }

    fn function(&self, name: &str) -> Option<Vec<u32>> {
        self.library.iter().zip(0..).find_map(|(functions, group)| {
            let index = functions.iter().position(|function| function.is_named(name))?;
            Some(vec![group, index as u32])
        })
    }

    fn suggestion(&self, name: &str) -> String {
        let names =
            self.library.iter().copied().flatten().flat_map(|function| function.names.split(' '));
        bulkhead_strict::nearest(name, names)
            .map_or_else(String::new, |likely| format!("; did you mean {likely:?}?"))
    }

    fn variable(&mut self, token: Token<'a>) -> Result<u32> {
        if !self.scope.iter().rev().any(|name| *name == token.text) {
            return Err(refuse(token, format!("undefined variable {}", token.text)));
        }
        let unused = self.numbers.len() as u32 + 1;
        let number = *self.numbers.entry(token.text).or_insert(unused);
        let [start, length] = self.code.text(token.text.as_bytes());
        Ok(self.code.node(op::VARIABLE, token.offset, &[number, start, length]))
    }
}
