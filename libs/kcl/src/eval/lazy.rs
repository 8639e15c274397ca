//! Variables and attributes.
//!
//! Statements run in order, but a read wants the value after the *last* assignment. So it runs that
//! assignment at once, and keeps the answer. If that assignment reads the name too, it gets the
//! one before. Real Compositions depend on the details of this, which follow official KCL.
//!
//! Unlike there, no assignment takes effect twice. One whose turn is over never runs again. One that
//! ran ahead is left out in its turn, unless an assignment before it has yet to run: that one takes
//! it back first.

use std::rc::Weak;

use rustc_hash::FxHashMap;

use crate::code::nodes::{Setter, Stmt, Turn};
use crate::code::{List, Ref, Text};
use crate::value::{Dict, Entry, Result, Value};

use crate::eval::Release;
use crate::eval::machine::{Context, Machine};

/// The frame of the packages' variables.
pub(crate) const TOP: u32 = 0;

/// A variable or an attribute.
pub(crate) struct Cell<'a> {
    /// What the assignments so far have left.
    pub(crate) value: Value<'a>,
    pub(crate) answer: Answer<'a>,
    /// What the instance's config says of an attribute.
    pub(crate) configured: Option<Entry<'a>>,
    pub(crate) setters: List<Setter>,
    /// How many of the last setters are running ahead of their turn.
    running: u32,
    /// The position of the assignment whose value is being worked out, or 0.
    pub(crate) evaluating: u32,
    /// The assignments that `value` holds before their turn, in the order of the source.
    early: Vec<Early<'a>>,
    pub(crate) is_assigned: bool,
}

/// What a read of a cell gets.
pub(crate) enum Answer<'a> {
    /// The next read finds out.
    Open,
    /// The cell's value, whatever that is by then.
    Current,
    /// What the last setter left when it ran ahead.
    Fixed(Value<'a>),
}

/// An assignment that ran ahead of its turn.
struct Early<'a> {
    statement: Ref<Stmt>,
    /// The cell's value until then, if it had one.
    before: Option<Value<'a>>,
    /// See [`Ahead::is_local`].
    is_local: bool,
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
    /// The mark of the bindings when its body started.
    pub(crate) first_binding: usize,
    /// The statements up to this position have had their turn. Positions grow down a schema's body,
    /// and down one statement of a package.
    pub(crate) passed: u32,
    pub(crate) ahead: Option<Ahead>,
    /// The values that were worked out ahead and changed something meanwhile, by their statement.
    pub(crate) results: FxHashMap<u32, Value<'a>>,
}

/// A setter that runs ahead of its turn.
#[derive(Clone, Copy)]
pub(crate) struct Ahead {
    pub(crate) setter: Setter,
    /// A setter in an `if` runs only if the condition has this value. From 0.12.5 on, any other that
    /// runs while the condition is worked out lifts this.
    pub(crate) only_if: Option<bool>,
    pub(crate) is_done: bool,
    /// The read is in a config, a loop or a lambda, and official KCL leaves the variables in there:
    /// a schema does not see them.
    is_local: bool,
}

impl<'a> Cell<'a> {
    pub(crate) fn new(setters: List<Setter>) -> Self {
        Self {
            value: Value::Undefined,
            answer: Answer::Open,
            configured: None,
            setters,
            running: 0,
            evaluating: 0,
            early: Vec::new(),
            is_assigned: false,
        }
    }

    /// All that it holds once its statements have had their turn.
    pub(crate) fn values(&self) -> impl Iterator<Item = &Value<'a>> {
        let answer = if let Answer::Fixed(answer) = &self.answer { Some(answer) } else { None };
        let configured = self.configured.as_ref().map(|entry| &entry.value);
        [Some(&self.value), answer, configured].into_iter().flatten()
    }

    /// The value that a schema sees in a variable, if it has one yet.
    pub(crate) fn seen_by_schemas(&self) -> Option<&Value<'a>> {
        match self.early.iter().find(|early| early.is_local) {
            Some(early) => early.before.as_ref(),
            None => self.is_assigned.then_some(&self.value),
        }
    }

    /// Undoes the assignments that ran ahead, but for the first `kept`.
    fn take_back(&mut self, kept: usize) {
        if let Some(first) = self.early.drain(kept..).next() {
            self.is_assigned = first.before.is_some();
            self.value = first.before.unwrap_or_default();
        }
    }
}

impl<'a> Machine<'a> {
    pub(crate) fn read(&mut self, frame: u32, index: usize) -> Result<Value<'a>> {
        let cell = &self.cells[index];
        match &cell.answer {
            Answer::Current => Ok(cell.value.clone()),
            _ if self.target == Some(index) && cell.running == 0 => Ok(cell.value.clone()),
            Answer::Fixed(answer) => Ok(answer.clone()),
            Answer::Open => self.read_ahead(frame, index),
        }
    }

    fn read_ahead(&mut self, frame: u32, index: usize) -> Result<Value<'a>> {
        let Cell { setters, running, .. } = self.cells[index];
        let next = (setters.len() as u32).checked_sub(running + 1);
        let setter = next.map(|next| self.code.nth(setters, next));
        let Some(setter) = setter.filter(|setter| !self.is_over(frame, setter, setter.assignment))
        else {
            if running == 0 {
                self.cells[index].answer = Answer::Current;
            }
            return Ok(self.cells[index].value.clone());
        };
        let is_0_12_3 = self.settings.release == Release::V0_12_3;
        // From 0.12.5 on, nothing in the running statement runs ahead for a variable that has a value.
        let is_in_this_statement = frame == TOP && running == 0 && setter.turn == self.turn;
        if is_in_this_statement && !is_0_12_3 && self.cells[index].is_assigned {
            return Ok(self.cells[index].value.clone());
        }

        self.cells[index].running += 1;
        let answer = self.run_ahead(frame, setter).and_then(|()| {
            let cell = &mut self.cells[index];
            if frame == TOP || is_0_12_3 || !matches!(cell.value, Value::Undefined) {
                return Ok(cell.value.clone());
            }
            // An attribute that this setter left unset gets the one before.
            cell.answer = Answer::Open;
            self.nested(|this| this.read_ahead(frame, index))
        });
        let is_due = self.is_due(setter);
        let cell = &mut self.cells[index];
        cell.running -= 1;
        if is_due {
            cell.early.clear();
        }
        answer.inspect(|answer| cell.answer = Answer::Fixed(answer.clone()))
    }

    fn run_ahead(&mut self, frame: u32, setter: Setter) -> Result<()> {
        let is_local = self.context.under_lambda
            || self.context.frame != TOP
            || self.open_configs > 0
            || self.bindings.mark() > 0;
        let ahead = Ahead { setter, only_if: Some(!setter.otherwise), is_done: false, is_local };
        let outer = self.frames[frame as usize].ahead.replace(ahead);
        let round = self.bindings.round;
        let context = Context {
            frame,
            in_instance: frame != TOP,
            under_lambda: self.context.under_lambda,
            ..Context::TOP
        };
        let ran = self.within(context, |this| {
            if frame != TOP {
                this.bindings.put_under(frame, this.frames[frame as usize].first_binding);
            }
            this.statement(setter.outermost)
        });
        if self.is_due(setter) {
            self.bindings.round = round;
        }
        let lifts = self.settings.release != Release::V0_12_3;
        self.frames[frame as usize].ahead =
            outer.map(|outer| Ahead { only_if: outer.only_if.filter(|_| !lifts), ..outer });
        ran
    }

    /// Whether a definition that waits for its first read would have run by now.
    pub(crate) fn is_due(&self, setter: Setter) -> bool {
        setter.waits && setter.turn < self.turn
    }

    /// Whether the turn is over of a statement that is, or is in, a setter's outermost one.
    fn is_over(&self, frame: u32, setter: &Setter, statement: Ref<Stmt>) -> bool {
        let turn = if frame == TOP { self.turn } else { Turn::MAX };
        !setter.waits && (setter.turn, statement.0) <= (turn, self.frames[frame as usize].passed)
    }

    /// Whether a statement outside any lambda comes up again after its turn.
    pub(crate) fn has_had_its_turn(&self, statement: Ref<Stmt>) -> bool {
        let frame = self.context.frame;
        let ahead = self.frames[frame as usize].ahead;
        ahead.is_some_and(|ahead| self.is_over(frame, &ahead.setter, statement))
    }

    /// Whether an assignment comes up on the way to a setter that its own value is waiting for.
    /// 0.12.3 runs it there, and reads get that result.
    pub(crate) fn is_waiting(&self, index: usize, statement: Ref<Stmt>) -> bool {
        let ahead = &self.frames[self.context.frame as usize].ahead;
        self.cells[index].evaluating == statement.0
            && self.settings.release != Release::V0_12_3
            && ahead.is_some_and(|ahead| ahead.setter.assignment != statement)
    }

    /// Whether an assignment to a cell is to run. If so, the cell no longer holds any that follow it.
    pub(crate) fn admit(&mut self, index: usize, statement: Ref<Stmt>, replaces: bool) -> bool {
        if self.has_had_its_turn(statement) {
            return false;
        }
        let cell = &mut self.cells[index];
        if cell.early.is_empty() {
            return true;
        }
        let frame = &self.frames[self.context.frame as usize];
        let earlier = cell.early.partition_point(|early| early.statement.0 < statement.0);
        let is_held = cell.early.get(earlier).is_some_and(|early| early.statement == statement);
        if frame.ahead.is_some() {
            if !is_held {
                cell.take_back(earlier);
            }
            return !is_held;
        }

        // Official KCL runs it again, when what it reads may have changed. We follow where that doubles
        // nothing there: if the statement replaces the value, or its first result stayed local.
        let runs_once = self.context.frame == TOP
            && cell.setters.len() == 1
            && cell.evaluating != statement.0
            && self.settings.release != Release::V0_12_3;
        let runs_again = || {
            (replaces || cell.early[earlier].is_local)
                && !runs_once
                && !frame.results.contains_key(&statement.0)
        };
        if is_held && !runs_again() {
            cell.early.drain(..=earlier);
            return false;
        }
        cell.take_back(0);
        true
    }

    /// Notes what a cell has before an assignment, if that runs ahead of its turn.
    pub(crate) fn note_early(
        &mut self,
        index: usize,
        statement: Ref<Stmt>,
        changes_in_place: bool,
    ) -> Result<()> {
        let Some(Ahead { is_local, .. }) = self.frames[self.context.frame as usize].ahead else {
            return Ok(());
        };
        // In official KCL, any assignment ends the round of the loops around the read.
        self.bindings.next_round();
        let cell = &mut self.cells[index];
        if cell.early.last().is_some_and(|last| last.statement == statement) {
            return Ok(());
        }
        let has_value = cell.is_assigned || !matches!(cell.value, Value::Undefined);
        let mut before = has_value.then(|| cell.value.clone());
        if changes_in_place {
            before = before.map(Value::unshared).transpose()?;
        }
        cell.early.push(Early { statement, before, is_local });
        Ok(())
    }

    /// Gives a cell the value of an assignment.
    pub(crate) fn store(&mut self, index: usize, statement: Ref<Stmt>, value: Value<'a>) {
        // The last setter settles the answer also when it only runs on the way to another.
        let is_passing = self.frames[self.context.frame as usize].ahead.is_some()
            && self.cells[index].running == 0;
        let settles = is_passing && self.is_last(index, statement);
        let cell = &mut self.cells[index];
        if settles && matches!(cell.answer, Answer::Open) {
            cell.answer = Answer::Fixed(value.clone());
        }
        cell.value = value;
        cell.is_assigned = true;
    }

    fn is_last(&self, index: usize, statement: Ref<Stmt>) -> bool {
        let setters = self.cells[index].setters;
        self.code.nth(setters, setters.len() as u32 - 1).assignment == statement
    }

    /// From 0.12.5 on, once an assignment has built on a variable, reads no longer run ahead.
    pub(crate) fn note_built_on(&mut self, index: usize, statement: Ref<Stmt>) {
        let cell = &self.cells[index];
        if self.settings.release == Release::V0_12_3 || cell.running > 0 {
            return;
        }
        if !matches!(cell.answer, Answer::Fixed(_)) || self.is_last(index, statement) {
            self.cells[index].answer = Answer::Current;
        }
    }

    /// Works out a statement's value. If that changes a list or a dict that others hold, as
    /// `{a = _list, a += [1]}` does, the statement gets the same value whenever it comes up again.
    #[inline(always)]
    pub(crate) fn once(
        &mut self,
        statement: Ref<Stmt>,
        evaluate: impl FnOnce(&mut Self) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        if self.context.in_lambda {
            return evaluate(self);
        }
        let frame = self.context.frame as usize;
        if let Some(result) = self.frames[frame].results.get(&statement.0) {
            return Ok(result.clone());
        }
        let effects = self.effects;
        let result = evaluate(self)?;
        let frame = &mut self.frames[frame];
        if self.effects != effects && frame.ahead.is_some() {
            frame.results.insert(statement.0, result.clone());
        }
        Ok(result)
    }

    /// Counts a change to a value as an effect, if it has more holders than these.
    pub(crate) fn note_change(&mut self, value: &Value<'a>, own_holders: usize) {
        if value.holders().is_some_and(|(_, holders)| holders > own_holders) {
            self.effects += 1;
        }
    }
}
