//! Statements.

use crate::code::nodes::{Block, Check, Expr, Stmt};
use crate::code::{Place, Ref};
use crate::value::{Error, Result, Value};

use crate::eval::Release;
use crate::eval::lazy::TOP;
use crate::eval::machine::Machine;

/// Whether a statement's value is used. If not, an assignment need not copy what it has just made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Wanted,
    Unused,
}

impl<'a> Machine<'a> {
    /// Runs statements, and gives the value of the last, which is a lambda's result.
    pub(crate) fn block(&mut self, block: Block, outcome: Outcome) -> Result<Value<'a>> {
        let mut statements = self.code.each(block);
        while let Some(statement) = statements.next() {
            if statements.len() == 0 {
                return self.execute(statement, outcome);
            }
            self.statement(statement)?;
        }
        Ok(Value::Undefined)
    }

    pub(crate) fn statement(&mut self, at: Ref<Stmt>) -> Result<()> {
        self.execute(at, Outcome::Unused).map(drop)
    }

    fn execute(&mut self, at: Ref<Stmt>, outcome: Outcome) -> Result<Value<'a>> {
        let frame = self.context.frame as usize;
        let statement = self.code.get(at);
        let is_in_turn = !self.context.in_lambda && self.frames[frame].ahead.is_none();
        // An `if` has its position after those of its branches.
        if is_in_turn && !matches!(statement, Stmt::If { .. }) {
            self.frames[frame].passed = at.0 - 1;
        }
        let value = self.perform(at, statement, outcome);
        if is_in_turn {
            self.frames[frame].passed = at.0;
        }
        value
    }

    #[inline(always)]
    fn perform(&mut self, at: Ref<Stmt>, statement: Stmt, outcome: Outcome) -> Result<Value<'a>> {
        match statement {
            Stmt::Expr { value } if self.context.in_lambda => return self.eval(value),
            Stmt::Expr { value } => self.for_effect(at, value)?,
            Stmt::If { condition, then, otherwise } => {
                return self.nested(|this| this.branch(at, condition, then, otherwise, outcome));
            }
            Stmt::Assign { targets, ty, value, reads_target, place } => {
                return self
                    .assign(at, targets, ty, value, reads_target, outcome)
                    .map_err(|error| error.at(place));
            }
            Stmt::Update { target, op, value, place } => {
                return self.update(at, target, op, value).map_err(|error| error.at(place));
            }
            Stmt::Unify { root, value, place } => {
                return self.unify_into(at, root, value).map_err(|error| error.at(place));
            }
            Stmt::Export { value, place } => self.export(value, place)?,
            Stmt::Assert { check } => self.check(check, "an assertion failed")?,
            Stmt::Declare { attribute, default, unions, place } => {
                self.declare(at, attribute, default, unions).map_err(|error| error.at(place))?;
            }
            Stmt::Deprecate { name, attribute, arguments } => {
                self.deprecate(name, attribute, arguments)?
            }
            Stmt::StartChild => self.start_child(),
        }
        Ok(Value::Undefined)
    }

    fn for_effect(&mut self, at: Ref<Stmt>, value: Ref<Expr>) -> Result<()> {
        if self.has_had_its_turn(at) {
            return Ok(());
        }
        let run = |this: &mut Self| {
            this.effects += 1;
            this.eval(value)
        };
        self.once(at, run).map(drop)
    }

    fn branch(
        &mut self,
        at: Ref<Stmt>,
        condition: Ref<Expr>,
        then: Block,
        otherwise: Block,
        outcome: Outcome,
    ) -> Result<Value<'a>> {
        let holds = self.once(at, |this| this.holds_true(condition).map(Value::Bool))?.is_truthy();
        let block = if holds { then } else { otherwise };
        let frame = self.context.frame as usize;
        let ahead = self.frames[frame].ahead.as_mut().filter(|_| !self.context.in_lambda);
        let Some(ahead) = ahead else { return self.block(block, outcome) };
        if ahead.only_if.is_some_and(|wanted| wanted != holds) {
            return Ok(Value::Undefined);
        }
        // 0.12.3 asks the same of every `if` inside this one.
        if self.settings.release != Release::V0_12_3 {
            ahead.only_if = None;
        }
        for statement in self.code.each(block) {
            self.statement(statement)?;
            if let Some(ahead) = &mut self.frames[frame].ahead {
                ahead.is_done |= statement == ahead.setter.assignment;
                if ahead.is_done {
                    break;
                }
            }
        }
        Ok(Value::Undefined)
    }

    fn export(&mut self, value: Ref<Expr>, place: Place) -> Result<()> {
        let value = self.eval(value)?;
        if !value.is_nullish() && self.frames[TOP as usize].ahead.is_none() {
            let value = value.unshared().map_err(|error| error.at(place))?;
            let merged = match self.exported.take() {
                Some((earlier, _)) => {
                    self.unify_output(earlier, value).map_err(|error| error.at(place))?
                }
                None => value,
            };
            self.exported = Some((merged, place));
        }
        Ok(())
    }

    pub(crate) fn check(&mut self, check: Check, failure: &str) -> Result<()> {
        let applies = check.guard.map_or(Ok(true), |guard| self.holds_true(guard))?;
        if !applies || self.holds_true(check.test)? {
            return Ok(());
        }
        let said = check.message.map(|message| self.eval(message)?.to_text()).transpose()?;
        let mut error = Error::new(match &said {
            Some(said) => format!("{failure}: {said}"),
            None => failure.to_owned(),
        });
        error.0.said = Some(said.unwrap_or_default());
        Err(error.at(check.place))
    }
}
