//! What a name means where it is read.

use crate::code::nodes::Outer;
use crate::code::{List, Text};
use crate::value::{Function, Result, Value};

use crate::eval::Release;
use crate::eval::lazy::{Answer, Frame, TOP};
use crate::eval::machine::Machine;

impl<'a> Machine<'a> {
    #[inline(always)]
    pub(crate) fn name(&mut self, slot: u32) -> Result<Value<'a>> {
        match self.bindings.over(slot, self.context.frame, self.context.in_lambda) {
            Some(value) => Ok(value),
            None => self.free_name(slot),
        }
    }

    fn free_name(&mut self, slot: u32) -> Result<Value<'a>> {
        let frame = self.context.frame;
        let declared = self.code.nth(self.program.slots, slot);
        if frame != TOP {
            let name = self.code.text(declared.name);
            if let Some(index) = self.attribute_index(self.frames[frame as usize].by_name, name) {
                return self.attribute(index, declared.outer);
            }
            let rule_config = self.frames[frame as usize].rule_config.as_ref();
            if let Some(value) = rule_config.and_then(|config| config.get(name)) {
                return Ok(value);
            }
        }
        self.bindings.get(slot).map_or_else(|| self.outer(declared.outer), Ok)
    }

    fn attribute(&mut self, attribute: u32, hidden: Outer) -> Result<Value<'a>> {
        let frame = self.context.frame;
        let Frame { first_cell, schema, passed, .. } = self.frames[frame as usize];
        let index = first_cell + attribute as usize;
        if self.context.in_method {
            // A schema's own lambda sees only what the body has set so far.
            let follows = self.code.nth(self.schema(schema).attributes, attribute).follows;
            let cell = &self.cells[index];
            let is_set = follows <= passed || !matches!(cell.answer, Answer::Open);
            return Ok(if is_set { cell.value.clone() } else { Value::Undefined });
        }
        match (self.read(frame, index)?, hidden) {
            (Value::Undefined, Outer::Variable { variable })
                if self.target != Some(index) && self.looks_past_unset() =>
            {
                self.variable(variable as usize)
            }
            (value, _) => Ok(value),
        }
    }

    pub(crate) fn outer(&mut self, outer: Outer) -> Result<Value<'a>> {
        let function = match outer {
            Outer::Variable { variable } => return self.variable(variable as usize),
            Outer::Nothing => return Ok(Value::Undefined),
            Outer::Schema { schema } => Function::Schema(schema),
            Outer::Native { native } => Function::Native(native),
        };
        Ok(Value::function(function))
    }

    /// A schema sees a variable as it is now, if it has a value yet.
    fn variable(&mut self, index: usize) -> Result<Value<'a>> {
        if self.context.frame != TOP {
            let cell = &self.cells[index];
            if let Some(value) = cell.seen_by_schemas() {
                return Ok(value.clone());
            }
            let is_due = self.code.each(cell.setters).next().is_some_and(|only| self.is_due(only));
            if !is_due && !self.looks_past_unset() {
                return Ok(Value::Undefined);
            }
        }
        self.read(TOP, index)
    }

    /// Whether a schema that finds a name unset tries the variable's last assignment.
    fn looks_past_unset(&self) -> bool {
        self.settings.release != Release::V0_12_3 && !self.context.under_lambda
    }

    pub(crate) fn attribute_index(&self, by_name: List<(Text, u32)>, name: &str) -> Option<u32> {
        let mut low = 0;
        let mut high = by_name.len() as u32;
        while low < high {
            let middle = (low + high) / 2;
            let (text, index) = self.code.nth(by_name, middle);
            let text = self.code.text(text);
            match text.len().cmp(&name.len()).then_with(|| text.cmp(name)) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => return Some(index),
            }
        }
        None
    }
}
