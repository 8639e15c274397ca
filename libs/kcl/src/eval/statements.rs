//! Statements.

use crate::code::nodes::{BinaryOp, Block, Check, Expr, Root, Stmt, Target, Type};
use crate::code::{List, Place, Ref};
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
        self.latest_statement = at.0;
        match self.code.get(at) {
            Stmt::Expr { value } => return self.eval(value),
            Stmt::If { condition, then, otherwise } => {
                return self.nested(|this| this.branch(condition, then, otherwise, outcome));
            }
            Stmt::Assign { targets, ty, value, place } => {
                return self
                    .assign(at, targets, ty, value, outcome)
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
                let root = Root::Attribute { attribute };
                if !self.holds(root, at) {
                    self.declare(attribute, default, unions).map_err(|error| error.at(place))?;
                    self.note_applied(root, at);
                }
            }
            Stmt::Deprecate { name, attribute, arguments } => {
                self.deprecate(name, attribute, arguments)?
            }
        }
        Ok(Value::Undefined)
    }

    fn branch(
        &mut self,
        condition: Ref<Expr>,
        then: Block,
        otherwise: Block,
        outcome: Outcome,
    ) -> Result<Value<'a>> {
        let holds = self.holds_true(condition)?;
        let block = if holds { then } else { otherwise };
        let frame = self.context.frame as usize;
        if self.context.in_lambda || self.frames[frame].ahead.is_none() {
            return self.block(block, outcome);
        }
        if self.frames[frame].only_if.take().is_some_and(|wanted| wanted != holds) {
            return Ok(Value::Undefined);
        }
        for statement in self.code.each(block) {
            self.statement(statement)?;
            if let Some(ahead) = &mut self.frames[frame].ahead {
                ahead.is_done |= statement == ahead.assignment;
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

    fn assign(
        &mut self,
        at: Ref<Stmt>,
        targets: List<Target>,
        ty: Option<Ref<Type>>,
        value: Ref<Expr>,
        outcome: Outcome,
    ) -> Result<Value<'a>> {
        let root = self.code.nth(targets, targets.len() as u32 - 1).root;
        if targets.len() == 1 && (self.holds(root, at) || self.has_had_its_turn(root)) {
            return Ok(Value::Undefined);
        }
        self.assigning(root, |this| {
            let value = this.eval(value)?;
            let value = this.coerce(value, ty)?;
            let result = if outcome == Outcome::Wanted { value.clone() } else { Value::Undefined };
            let mut targets = this.code.each(targets);
            if targets.len() > 1 {
                this.put_copies(at, targets, &value)?;
            } else if let Some(target) = targets.next() {
                this.put_once(at, target, this.assigned(value)?)?;
            }
            Ok(result)
        })
    }

    /// From 0.12.4 on, an assignment copies its value.
    fn assigned(&self, value: Value<'a>) -> Result<Value<'a>> {
        if self.settings.release == Release::V0_12_3 { Ok(value) } else { value.unshared() }
    }

    /// Whether a read has already run a variable's only assignment.
    fn has_had_its_turn(&self, root: Root) -> bool {
        let Root::Variable { variable } = root else { return false };
        let cell = &self.cells[variable as usize];
        cell.ran_ahead && cell.is_assigned && cell.setters.len() == 1
    }

    /// Whether the value of a variable or an attribute has this assignment, or a later one, in it.
    fn holds(&self, root: Root, assignment: Ref<Stmt>) -> bool {
        self.cell(root).is_some_and(|(_, cell)| self.cells[cell].applied >= assignment.0)
    }

    fn note_applied(&mut self, root: Root, assignment: Ref<Stmt>) {
        if let Some((_, cell)) = self.cell(root) {
            self.cells[cell].applied = assignment.0;
        }
    }

    fn update(
        &mut self,
        at: Ref<Stmt>,
        target: Target,
        op: BinaryOp,
        value: Ref<Expr>,
    ) -> Result<Value<'a>> {
        if self.holds(target.root, at) {
            return Ok(Value::Undefined);
        }
        self.assigning(target.root, |this| {
            let right = this.eval(value)?;
            let mut left = this.read_root(target.root)?;
            for step in this.code.each(target.path) {
                let step = this.eval(step)?;
                left = this.index(&left, &step)?;
            }
            let value = this.binary(left, op, right)?;
            this.put_once(at, target, value.clone()).map(|()| value)
        })
    }

    fn unify_into(&mut self, at: Ref<Stmt>, root: Root, value: Ref<Expr>) -> Result<Value<'a>> {
        if self.holds(root, at) || self.has_had_its_turn(root) {
            return Ok(Value::Undefined);
        }
        self.assigning(root, |this| {
            let right = this.eval(value)?;
            let left = match root {
                Root::Local { .. } => Value::Undefined,
                _ => this.read_root(root)?,
            };
            let value = this.binary(left, BinaryOp::BitOr, right)?;
            let target = Target { root, path: List::default() };
            this.put_once(at, target, value.clone()).map(|()| value)
        })
    }

    /// Runs an assignment, during which a read of `root` gives its value so far.
    pub(crate) fn assigning<T>(
        &mut self,
        root: Root,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let target = self.cell(root).map(|(_, cell)| cell);
        let outer = std::mem::replace(&mut self.target, target);
        let result = run(self);
        self.target = outer;
        result
    }

    /// The frame and the cell of a variable or an attribute.
    fn cell(&self, root: Root) -> Option<(u32, usize)> {
        let frame = self.context.frame;
        match root {
            Root::Local { .. } => None,
            Root::Variable { variable } => Some((TOP, variable as usize)),
            Root::Attribute { attribute } => {
                Some((frame, self.frames[frame as usize].first_cell + attribute as usize))
            }
        }
    }

    fn read_root(&mut self, root: Root) -> Result<Value<'a>> {
        match (root, self.cell(root)) {
            (Root::Local { slot }, _) => self.name(slot),
            (_, cell) => cell.map_or(Ok(Value::Undefined), |(frame, cell)| self.read(frame, cell)),
        }
    }

    /// A read in an assignment may have run that very assignment, which then is done.
    fn put_once(&mut self, at: Ref<Stmt>, target: Target, value: Value<'a>) -> Result<()> {
        if self.holds(target.root, at) { Ok(()) } else { self.put(at, target, value) }
    }

    /// `a = b = value`, which in every release gives each target a copy.
    fn put_copies(
        &mut self,
        at: Ref<Stmt>,
        targets: impl Iterator<Item = Target>,
        value: &Value<'a>,
    ) -> Result<()> {
        for (nth, target) in targets.enumerate() {
            // Both targets of `a.x = a.y = 1` are in one variable.
            let is_second_part = nth > 0 && !target.path.is_empty();
            if is_second_part || !self.holds(target.root, at) {
                self.put(at, target, value.clone().unshared()?)?;
            }
        }
        Ok(())
    }

    fn put(&mut self, at: Ref<Stmt>, target: Target, mut value: Value<'a>) -> Result<()> {
        let is_part = !target.path.is_empty();
        if is_part {
            let path = self.values(target.path)?;
            let mut whole = self.read_root(target.root)?;
            // A change in place could not be taken back.
            if !self.context.in_lambda && self.frames[self.context.frame as usize].ahead.is_some() {
                whole = whole.unshared()?;
            }
            value = self.replace(whole, &path, value, false)?;
        }

        match target.root {
            Root::Local { slot } => self.bindings.bind(slot, value, self.context.frame),
            Root::Variable { variable } => self.store(TOP, variable as usize, value, is_part),
            Root::Attribute { attribute } => self.set_attribute(attribute, value, is_part)?,
        }
        self.note_applied(target.root, at);
        Ok(())
    }
}
