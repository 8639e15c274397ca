//! Variables and attributes.
//!
//! Statements run in order, but a read wants the value after the *last* assignment. So it runs that
//! assignment at once, and keeps the answer. If that assignment reads the name too, it gets the
//! one before. Real Compositions depend on the details of this, which follow official KCL.
//!
//! Unlike there, no assignment takes effect twice. What runs ahead is taken back once the read has
//! its answer, and an assignment that a value already holds is not run again.

use std::rc::Weak;

use crate::code::nodes::{Outer, Setter, Stmt};
use crate::code::{List, Ref, Text};
use crate::value::{Dict, Entry, Function, Result, Value};

use crate::eval::machine::{Context, Machine};

/// The frame of the packages' variables.
pub(crate) const TOP: u32 = 0;

/// A variable or an attribute.
pub(crate) struct Cell<'a> {
    /// What the assignments so far have left.
    pub(crate) value: Value<'a>,
    /// What reads get, once that is settled.
    pub(crate) answer: Option<Value<'a>>,
    /// What the instance's config says of an attribute.
    pub(crate) configured: Option<Entry<'a>>,
    pub(crate) setters: List<Setter>,
    /// How many of the last setters are running ahead of their turn.
    ahead: u32,
    /// The position of the latest assignment that `value` holds. Positions grow down the source.
    pub(crate) applied: u32,
    /// Whether assignments that ran ahead were taken back, so that `answer` is only a forecast.
    is_forecast: bool,
    /// What those assignments had left. Official KCL keeps it, so schemas see it until the next one.
    taken_back: Option<Value<'a>>,
    pub(crate) is_assigned: bool,
    pub(crate) ran_ahead: bool,
    /// How many assignments have stored a value, other than for a read of this.
    stores: u32,
    /// Whether `answer` is `value` itself, so that `a.b = 1` changes both.
    answer_follows: bool,
    reads_itself: bool,
}

/// The top of the packages, or an instance that is being made.
#[derive(Default)]
pub(crate) struct Frame<'a> {
    pub(crate) schema: u32,
    pub(crate) first_cell: usize,
    pub(crate) by_name: List<(Text, u32)>,
    /// A rule also reads the keys of its config that are not attributes.
    pub(crate) rule_config: Option<Dict<'a>>,
    /// What the lambdas that were made in it hold.
    pub(crate) hold: Weak<u32>,
    pub(crate) ahead: Option<Ahead>,
    /// A setter in an `if` runs only if the condition has this value; any other that runs while
    /// the condition is worked out lifts this.
    pub(crate) only_if: Option<bool>,
}

/// A setter that runs ahead of its turn.
#[derive(Clone, Copy)]
pub(crate) struct Ahead {
    pub(crate) assignment: Ref<Stmt>,
    pub(crate) is_done: bool,
    /// A lambda asked, so what is assigned lasts only until it has its answer.
    is_undone: bool,
}

/// What a cell had before an assignment that ran ahead of its turn.
pub(crate) struct Undo<'a> {
    cell: usize,
    value: Value<'a>,
    applied: u32,
    is_assigned: bool,
    for_lambda: bool,
}

impl<'a> Cell<'a> {
    pub(crate) fn new(setters: List<Setter>) -> Self {
        Self {
            value: Value::Undefined,
            answer: None,
            configured: None,
            setters,
            ahead: 0,
            applied: 0,
            is_forecast: false,
            taken_back: None,
            is_assigned: false,
            ran_ahead: false,
            stores: 0,
            answer_follows: false,
            reads_itself: false,
        }
    }

    /// All that it holds.
    pub(crate) fn values(&self) -> impl Iterator<Item = &Value<'a>> {
        let configured = self.configured.as_ref().map(|entry| &entry.value);
        [Some(&self.value), self.answer.as_ref(), self.taken_back.as_ref(), configured]
            .into_iter()
            .flatten()
    }

    fn keep_answer(&mut self) {
        (self.answer, self.answer_follows) = (Some(self.value.clone()), true);
    }
}

impl<'a> Machine<'a> {
    /// What a name means here.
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
            let Frame { first_cell, by_name, .. } = self.frames[frame as usize];

            if let Some(attribute) = self.attribute_index(by_name, name) {
                let cell = first_cell + attribute as usize;
                let reads_itself = self.target == Some(cell);
                return match (self.read(frame, cell)?, declared.outer) {
                    (Value::Undefined, Outer::Variable { variable }) if !reads_itself => {
                        self.variable(variable as usize)
                    }
                    (value, _) => Ok(value),
                };
            }
            let rule_config = self.frames[frame as usize].rule_config.as_ref();
            if let Some(value) = rule_config.and_then(|config| config.get(name)) {
                return Ok(value);
            }
        }
        self.bindings.get(slot).map_or_else(|| self.outer(declared.outer), Ok)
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
        let cell = &self.cells[index];
        if self.context.frame != TOP && cell.is_assigned {
            return Ok(cell.taken_back.as_ref().unwrap_or(&cell.value).clone());
        }
        self.read(TOP, index)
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

    pub(crate) fn read(&mut self, frame: u32, index: usize) -> Result<Value<'a>> {
        let cell = &mut self.cells[index];
        if self.target == Some(index) && cell.ahead == 0 {
            cell.reads_itself |= !self.context.in_lambda;
            return Ok(cell.value.clone());
        }
        match &cell.answer {
            Some(answer) if !cell.is_forecast => Ok(answer.clone()),
            _ => self.read_ahead(frame, index),
        }
    }

    fn read_ahead(&mut self, frame: u32, index: usize) -> Result<Value<'a>> {
        self.settle(frame, index);
        let Cell { ref value, ref answer, setters, ahead, .. } = self.cells[index];
        let Some(next) = (setters.len() as u32).checked_sub(ahead + 1).filter(|_| answer.is_none())
        else {
            return Ok(answer.as_ref().unwrap_or(value).clone());
        };
        let setter = self.code.nth(setters, next);
        if ahead == 0 && setter.turn == self.turn {
            return Ok(value.clone());
        }

        self.cells[index].ahead += 1;
        let state = &mut self.frames[frame as usize];
        let is_undone = frame == TOP
            && (self.context.in_lambda || state.ahead.is_some_and(|outer| outer.is_undone));
        let outer =
            state.ahead.replace(Ahead { assignment: setter.assignment, is_done: false, is_undone });
        let mark = self.undo.len();
        state.only_if = Some(!setter.otherwise);
        let context = Context { frame, in_lambda: false, in_instance: frame != TOP };
        // Only the one assignment of a variable is left out in its turn.
        let will_repeat = frame != TOP || is_undone || setters.len() > 1;
        let outer_will_repeat = std::mem::replace(&mut self.will_repeat, will_repeat);
        let ran = self.within(context, |this| this.statement(setter.outermost));
        self.will_repeat = outer_will_repeat;
        let state = &mut self.frames[frame as usize];
        (state.ahead, state.only_if) = (outer, None);
        let cell = &mut self.cells[index];
        cell.ahead -= 1;
        if ran.is_ok() && frame != TOP && next > 0 && matches!(cell.value, Value::Undefined) {
            // An attribute that this setter left unset gets the one before.
            cell.answer = None;
            cell.ahead += 1;
            let earlier = self.nested(|this| this.read_ahead(frame, index));
            self.cells[index].ahead -= 1;
            if outer.is_none() {
                self.take_back(mark);
            }
            return earlier;
        }
        let answer = cell.value.clone();
        if ran.is_ok() {
            cell.ran_ahead = true;
            cell.keep_answer();
        }
        if outer.is_none() || (frame == TOP && self.context.in_lambda) {
            self.take_back(mark);
        }
        ran.map(|()| answer)
    }

    /// Undoes the assignments that ran ahead since a mark, so that each counts only in its turn.
    fn take_back(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            let cell = &mut self.cells[undo.cell];
            cell.applied = undo.applied;
            // An only assignment has nothing to add to, and its value saves running it again.
            if undo.for_lambda || cell.setters.len() > 1 {
                if !undo.for_lambda {
                    cell.taken_back.get_or_insert_with(|| cell.value.clone());
                }
                cell.value = undo.value;
                cell.is_assigned = undo.is_assigned;
                cell.answer_follows = false;
                cell.is_forecast |= cell.setters.len() > 1;
            }
        }
    }

    /// A variable whose last setter's turn is over keeps its value.
    fn settle(&mut self, frame: u32, index: usize) {
        let cell = &self.cells[index];
        let is_open = cell.answer.is_none() || cell.is_forecast;
        let is_over = |last: Setter| {
            (frame == TOP && last.turn < self.turn)
                || (cell.is_forecast && last.assignment.0 == cell.applied)
        };
        if is_open && self.last_setter(index).is_some_and(is_over) {
            let cell = &mut self.cells[index];
            cell.keep_answer();
            cell.is_forecast = false;
        }
    }

    fn last_setter(&self, index: usize) -> Option<Setter> {
        let setters = self.cells[index].setters;
        Some(self.code.nth(setters, (setters.len() as u32).checked_sub(1)?))
    }

    /// `is_part` is for an assignment with a path, such as `a.b = 1`.
    pub(crate) fn store(&mut self, frame: u32, index: usize, value: Value<'a>, is_part: bool) {
        self.cells[index].taken_back = None;
        if let Some(ahead) = self.frames[frame as usize].ahead {
            self.settle(frame, index);
            let cell = &mut self.cells[index];
            self.undo.push(Undo {
                cell: index,
                value: cell.value.clone(),
                applied: cell.applied,
                is_assigned: cell.is_assigned,
                for_lambda: ahead.is_undone,
            });
            if ahead.is_undone {
                (cell.value, cell.is_assigned) = (value, true);
                return;
            }
        }
        // Official KCL loses track of the statement once another has run inside it.
        let is_last =
            self.last_setter(index).is_some_and(|last| last.assignment.0 == self.latest_statement);
        let cell = &mut self.cells[index];
        (cell.value, cell.is_assigned) = (value, true);
        let reads_itself = std::mem::take(&mut cell.reads_itself);
        if std::mem::take(&mut cell.answer_follows) && is_part {
            cell.keep_answer();
            cell.answer_follows = frame != TOP || !cell.ran_ahead;
        }
        if cell.ahead > 0 {
            return;
        }
        cell.stores += 1;
        let is_answer = if reads_itself && frame == TOP && !is_part {
            is_last || !cell.ran_ahead
        } else {
            cell.answer.is_none() && (is_last || cell.stores as usize >= cell.setters.len())
        };
        if is_answer {
            cell.keep_answer();
        }
    }
}
