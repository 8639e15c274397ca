//! Parses templates into flat code. This file has the control structures.

mod lex;
mod literal;
pub mod outline;
mod pipeline;

use std::collections::BTreeMap;
use std::mem;

use self::lex::{Kind, Token};
use crate::code::{ROOT_VARIABLE, Writer, op};
use crate::{Error, Library, Result};

/// How deep blocks and parentheses may nest. It keeps the parser within its stack.
const MAX_NESTING: usize = 500;

/// What opens and closes an action. An empty one stands for the default.
#[derive(Debug, Clone, Copy, Default)]
pub struct Delimiters<'a> {
    /// In place of `{{`.
    pub left: &'a str,
    /// In place of `}}`.
    pub right: &'a str,
}

/// Parses a template, and those that it defines, for a [`Machine`](crate::Machine) that has the
/// same library.
pub fn compile(
    name: &str,
    source: &str,
    delimiters: Delimiters<'_>,
    library: Library,
) -> Result<Vec<u8>> {
    let mut parser = Parser {
        tokens: lex::tokens(source, delimiters)?,
        next: 0,
        library,
        code: Writer::new(),
        definitions: BTreeMap::new(),
        numbers: BTreeMap::from([("$", ROOT_VARIABLE)]),
        scope: vec!["$"],
        in_range: false,
        depth: 0,
    };
    let (body, ending) = parser.list()?;
    if ending.kind != Kind::End {
        return Err(refuse(ending, format!("unexpected {}: no block is open", ending.text)));
    }
    parser.define(name.into(), body, ending)?;
    let mut table = Vec::new();
    for (name, body) in &parser.definitions {
        table.extend(parser.code.text(name));
        table.push(body.node);
    }
    let table = parser.code.node(op::DEFINITIONS, 0, &table);
    Ok(parser.code.finish(table))
}

#[derive(Clone, Copy)]
struct Body {
    node: u32,
    /// It has nothing but white space, so another definition may take its name.
    blank: bool,
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    library: Library,
    code: Writer,
    definitions: BTreeMap<Vec<u8>, Body>,
    /// The number of each variable's name.
    numbers: BTreeMap<&'a str, u32>,
    scope: Vec<&'a str>,
    in_range: bool,
    depth: usize,
}

fn refuse(token: Token<'_>, message: impl Into<String>) -> Error {
    Error::new(message).at(token.offset)
}

fn unexpected(token: Token<'_>, context: &str) -> Error {
    match token.kind {
        Kind::Close | Kind::End => refuse(token, format!("unexpected end of action in {context}")),
        _ => refuse(token, format!("unexpected {:?} in {context}", token.text)),
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next.min(self.tokens.len() - 1)]
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn skip_space(&mut self) -> &mut Self {
        while self.peek().kind == Kind::Space {
            self.next += 1;
        }
        self
    }

    fn take_if(&mut self, text: &str) -> bool {
        let found = self.skip_space().peek().text == text;
        self.next += usize::from(found);
        found
    }

    fn close(&mut self, context: &str) -> Result<()> {
        let token = self.skip_space().take();
        if token.kind == Kind::Close { Ok(()) } else { Err(unexpected(token, context)) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(refuse(self.peek(), format!("nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Reads up to an `else`, an `end` or the end of the text, and returns that too.
    fn list(&mut self) -> Result<(Body, Token<'a>)> {
        let mut nodes = Vec::new();
        let mut blank = true;
        let ending = loop {
            let token = self.take();
            if token.kind == Kind::End {
                break token;
            }
            if token.kind == Kind::Text {
                blank &= token.text.trim().is_empty();
                let text = self.code.text(token.text.as_bytes());
                nodes.push(self.code.node(op::TEXT, token.offset, &text));
                continue;
            }
            let word = self.skip_space().take();
            match word.text {
                "else" | "end" => break word,
                "define" if self.depth == 0 => {
                    let name = self.name("define")?;
                    self.close("define")?;
                    self.definition(name, word)?;
                }
                _ => {
                    nodes.push(self.action(word)?);
                    blank = false;
                }
            }
        };
        Ok((Body { node: self.code.node(op::LIST, ending.offset, &nodes), blank }, ending))
    }

    /// Reads a list that only `end` may close.
    fn last_list(&mut self, opener: Token<'a>) -> Result<Body> {
        let (body, ending) = self.nested(Self::list)?;
        self.end(opener, ending).map(|()| body)
    }

    fn end(&mut self, opener: Token<'a>, ending: Token<'a>) -> Result<()> {
        match ending.text {
            "end" => self.close("end"),
            "else" => Err(unexpected(ending, opener.text)),
            _ => Err(refuse(opener, format!("this {} has no end", opener.text))),
        }
    }

    fn action(&mut self, word: Token<'a>) -> Result<u32> {
        match word.text {
            "if" => self.control(op::IF, word),
            "with" => self.control(op::WITH, word),
            "range" => self.control(op::RANGE, word),
            "break" | "continue" if !self.in_range => {
                Err(refuse(word, format!("{} outside a range", word.text)))
            }
            "break" | "continue" => {
                self.close(word.text)?;
                let op = if word.text == "break" { op::BREAK } else { op::CONTINUE };
                Ok(self.code.node(op, word.offset, &[]))
            }
            "template" | "block" => {
                let name = self.name(word.text)?;
                let bare = word.text == "template" && self.skip_space().peek().kind == Kind::Close;
                let data = if bare {
                    self.close("template").map(|()| 0)
                } else {
                    self.pipeline(word.text)
                }?;
                let [start, length] = self.code.text(&name);
                if word.text == "block" {
                    self.definition(name, word)?;
                }
                Ok(self.code.node(op::TEMPLATE, word.offset, &[start, length, data]))
            }
            _ => {
                self.next -= 1;
                let pipeline = self.pipeline("command")?;
                Ok(self.code.node(op::ACTION, word.offset, &[pipeline]))
            }
        }
    }

    fn control(&mut self, op: u32, word: Token<'a>) -> Result<u32> {
        let scope = self.scope.len();
        let in_range = self.in_range;
        let pipeline = self.pipeline(word.text)?;
        self.in_range |= op == op::RANGE;
        let (body, ending) = self.nested(Self::list)?;
        self.in_range = in_range;
        let otherwise = if ending.text != "else" {
            self.end(word, ending).map(|()| 0)?
        } else if op != op::RANGE && self.take_if(word.text) {
            let word = self.tokens[self.next - 1];
            let chained = self.nested(|parser| parser.control(op, word))?;
            self.code.node(op::LIST, word.offset, &[chained])
        } else {
            self.close("else")?;
            self.last_list(word)?.node
        };
        self.scope.truncate(scope);
        Ok(self.code.node(op, word.offset, &[pipeline, body.node, otherwise]))
    }

    fn name(&mut self, context: &str) -> Result<Vec<u8>> {
        let token = self.skip_space().take();
        let name = (token.kind == Kind::String).then(|| literal::string(token.text)).flatten();
        name.ok_or_else(|| refuse(token, format!("{context} takes a name in quotes")))
    }

    fn definition(&mut self, name: Vec<u8>, word: Token<'a>) -> Result<()> {
        let outer = (mem::replace(&mut self.scope, vec!["$"]), mem::take(&mut self.in_range));
        let body = self.last_list(word)?;
        (self.scope, self.in_range) = outer;
        self.define(name, body, word)
    }

    fn define(&mut self, name: Vec<u8>, body: Body, word: Token<'a>) -> Result<()> {
        if self.definitions.get(&name).is_none_or(|earlier| earlier.blank) {
            self.definitions.insert(name, body);
        } else if !body.blank {
            let name = String::from_utf8_lossy(&name);
            return Err(refuse(word, format!("template {name:?} is defined twice")));
        }
        Ok(())
    }
}
