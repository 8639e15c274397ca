//! Runs flat code. This file has the control structures.

mod call;
mod evaluate;

use std::cell::{Cell, RefCell};

use crate::code::{Code, Node, ROOT_VARIABLE, op};
use crate::value::reserve;
use crate::{Library, Result, Text, Value, fail};

/// How much stack templates may use: a guest has 1 MiB, and functions need the rest.
const STACK_BYTES: usize = 896 << 10;

/// Enough for most of what `include` gives.
const FIRST_OUTPUT_BYTES: usize = 512;

/// What `.name` gives when a map has no such key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MissingKey {
    /// Nothing, which prints as `<no value>`.
    #[default]
    Invalid,
    /// The zero value of the map's members.
    Zero,
    /// An error.
    Error,
}

/// Runs the templates that [`compile`](crate::compile) made.
pub struct Machine<'a> {
    code: Code<'a>,
    /// The code's bytes, which its string constants share.
    constants: &'a Text,
    library: Library,
    missing_key: MissingKey,
    output: RefCell<Vec<u8>>,
    variables: RefCell<Vec<(u32, Value)>>,
    /// Where the running template's variables begin.
    frame: Cell<usize>,
    stack_top: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl<'a> Machine<'a> {
    /// A machine for code that was compiled with the same library.
    pub fn new(code: &'a Text, library: Library, missing_key: MissingKey) -> Self {
        Self {
            code: Code::new(code),
            constants: code,
            library,
            missing_key,
            output: RefCell::default(),
            variables: RefCell::default(),
            frame: Cell::new(0),
            stack_top: stack_position(),
        }
    }

    /// Runs a template, and returns what it wrote. A function may call this too.
    pub fn render(&self, name: &[u8], data: Value) -> Result<Text> {
        let is_outermost = self.mark() == 0;
        let capacity = if is_outermost { self.constants.len() * 2 } else { FIRST_OUTPUT_BYTES };
        let outer = self.output.replace(Vec::with_capacity(capacity));
        self.template(name, &data.or_missing())?;
        Ok(self.output.replace(outer).into())
    }

    #[inline]
    fn write(&self, text: &[u8]) {
        let mut output = self.output.borrow_mut();
        reserve(&mut output, text.len());
        output.extend_from_slice(text);
    }

    #[inline(never)]
    fn print(&self, value: &Value) {
        if value.is_nil() { self.write(b"<no value>") } else { self.write(&value.sprint()) }
    }

    /// A name that is no constant may come from the request.
    #[cold]
    fn undefined(&self, name: &[u8]) -> Result<()> {
        if self.constants.holds(name) {
            fail!("template {:?} is not defined", String::from_utf8_lossy(name));
        }
        fail!("no template is defined with the name that it is given")
    }

    fn template(&self, name: &[u8], data: &Value) -> Result<()> {
        let table = self.code.definitions();
        let Some(entry) = (0..table.len()).step_by(3).find(|at| self.code.text(table, *at) == name)
        else {
            return self.undefined(name);
        };
        if self.stack_top.saturating_sub(stack_position()) > STACK_BYTES {
            fail!("templates call each other too deeply; give the recursion an end");
        }
        let outer = self.frame.replace(self.mark());
        self.variables.borrow_mut().push((ROOT_VARIABLE, data.clone()));
        self.list(table.get(entry + 2), data).map_err(|error| error.within(name))?;
        self.release(self.frame.replace(outer));
        Ok(())
    }

    fn mark(&self) -> usize {
        self.variables.borrow().len()
    }

    fn release(&self, mark: usize) {
        self.variables.borrow_mut().truncate(mark);
    }

    fn list(&self, list: u32, dot: &Value) -> Result<Flow> {
        if list == 0 {
            return Ok(Flow::Next);
        }
        for node in self.code.node(list).operands.iter() {
            let node = self.code.node(node);
            match self.statement(node, dot).map_err(|error| error.at(node.offset))? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    #[inline]
    fn statement(&self, node: Node<'a>, dot: &Value) -> Result<Flow> {
        let operands = node.operands;
        match node.op {
            op::TEXT => self.write(self.code.text(operands, 0)),
            op::ACTION => {
                let pipeline = self.code.node(operands.get(0));
                let value = self.pipeline(pipeline, dot)?;
                if pipeline.operands.get(1) == 0 {
                    self.print(&value);
                }
            }
            op::TEMPLATE => {
                let data = match operands.get(2) {
                    0 => Value::Missing,
                    pipeline => self.pipeline(self.code.node(pipeline), dot)?,
                };
                self.template(self.code.text(operands, 0), &data)?;
            }
            op::BREAK => return Ok(Flow::Break),
            op::CONTINUE => return Ok(Flow::Continue),
            _ => {
                let mark = self.mark();
                let value = self.pipeline(self.code.node(operands.get(0)), dot)?;
                let flow = match node.op {
                    op::RANGE => self.range(node, &value, dot),
                    _ if !value.is_true() => self.list(operands.get(2), dot),
                    op::WITH => self.list(operands.get(1), &value),
                    _ => self.list(operands.get(1), dot),
                };
                self.release(mark);
                return flow;
            }
        }
        Ok(Flow::Next)
    }

    #[inline(never)]
    fn range(&self, node: Node<'a>, over: &Value, dot: &Value) -> Result<Flow> {
        let pipeline = self.code.node(node.operands.get(0)).operands;
        let first = pipeline.get(1);
        let second = pipeline.get(2);
        if second != 0 && over.as_integer().is_some() {
            fail!("a range over an integer has one variable, not two");
        }
        let mark = self.mark();
        let mut ran = false;
        for (key, item) in over.iterate()? {
            ran = true;
            if second != 0 {
                self.assign(first, key)?;
                self.assign(second, item.clone())?;
            } else if first != 0 {
                self.assign(first, item.clone())?;
            }
            let flow = self.list(node.operands.get(1), &item)?;
            self.release(mark);
            if flow == Flow::Break {
                break;
            }
        }
        // In Go, a break in the else branch ends this range, and a continue reaches the outer one.
        let flow = if ran { Flow::Next } else { self.list(node.operands.get(2), dot)? };
        Ok(if flow == Flow::Continue { flow } else { Flow::Next })
    }

    fn slot(&self, variable: Node<'a>) -> Result<usize> {
        let number = variable.operands.get(0);
        let frame = self.frame.get();
        match self.variables.borrow()[frame..].iter().rposition(|(own, _)| *own == number) {
            Some(index) => Ok(frame + index),
            None => {
                fail!("undefined variable {}", self.code.text(variable.operands, 1).escape_ascii())
            }
        }
    }

    fn assign(&self, variable: u32, value: Value) -> Result<()> {
        let slot = self.slot(self.code.node(variable))?;
        self.variables.borrow_mut()[slot].1 = value;
        Ok(())
    }
}
