//! `=`, `+=` and its like, and `name: Schema {}`.

use crate::code::nodes::{BinaryOp, Expr, Root, Stmt, Target, Type};
use crate::code::{List, Ref};
use crate::value::{Result, Value};

use crate::eval::Release;
use crate::eval::lazy::TOP;
use crate::eval::machine::Machine;
use crate::eval::statements::Outcome;

/// What an assignment makes of the value so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Replace,
    /// `a += [1]`, or `a = a + [1]`
    BuildOn,
    /// `a.b = 1`
    Part,
}

impl Change {
    fn of(target: Target, reads_target: bool) -> Self {
        if !target.path.is_empty() {
            Self::Part
        } else if reads_target {
            Self::BuildOn
        } else {
            Self::Replace
        }
    }
}

impl<'a> Machine<'a> {
    pub(crate) fn assign(
        &mut self,
        at: Ref<Stmt>,
        targets: List<Target>,
        ty: Option<Ref<Type>>,
        value: Ref<Expr>,
        reads_target: bool,
        outcome: Outcome,
    ) -> Result<Value<'a>> {
        let last = self.code.nth(targets, targets.len() as u32 - 1);
        let change = Change::of(last, reads_target);
        if targets.len() == 1 && !self.may_start(at, last.root, change) {
            return Ok(Value::Undefined);
        }
        self.assigning(at, last.root, |this| {
            let value = this.once(at, |this| this.eval(value))?;
            let value = this.coerce(value, ty)?;
            let result = if outcome == Outcome::Wanted { value.clone() } else { Value::Undefined };
            if targets.len() > 1 {
                this.put_copies(at, targets, reads_target, &value)?;
            } else if this.may_assign(at, last.root, change) {
                this.put(at, last, change, this.assigned(value)?)?;
            }
            Ok(result)
        })
    }

    /// From 0.12.4 on, an assignment copies its value.
    fn assigned(&self, value: Value<'a>) -> Result<Value<'a>> {
        if self.settings.release == Release::V0_12_3 { Ok(value) } else { value.unshared() }
    }

    /// `a = b = value`, which in every release gives each target a copy.
    fn put_copies(
        &mut self,
        at: Ref<Stmt>,
        targets: List<Target>,
        reads_target: bool,
        value: &Value<'a>,
    ) -> Result<()> {
        // Both targets of `a.x = a.y = 1` are in one variable, so all are asked before any is set.
        let mut admitted = Vec::with_capacity(targets.len());
        for target in self.code.each(targets) {
            let change = Change::of(target, reads_target);
            if self.may_assign(at, target.root, change) {
                admitted.push((target, change));
            }
        }
        for (target, change) in admitted {
            self.put(at, target, change, value.clone().unshared()?)?;
        }
        Ok(())
    }

    pub(crate) fn update(
        &mut self,
        at: Ref<Stmt>,
        target: Target,
        op: BinaryOp,
        value: Ref<Expr>,
    ) -> Result<Value<'a>> {
        let change = Change::of(target, true);
        if !self.may_start(at, target.root, change) {
            return Ok(Value::Undefined);
        }
        self.assigning(at, target.root, |this| {
            let right = this.once(at, |this| this.eval(value))?;
            if !this.may_assign(at, target.root, change) {
                return Ok(Value::Undefined);
            }
            let mut left = this.read_root(target.root)?;
            for step in this.code.each(target.path) {
                let step = this.eval(step)?;
                left = this.index(&left, &step)?;
            }
            let value = this.binary(left, op, right)?;
            this.put(at, target, change, value.clone()).map(|()| value)
        })
    }

    /// `name: Schema {}` is `name |= Schema {}`, but in a lambda it starts anew.
    pub(crate) fn unify_into(
        &mut self,
        at: Ref<Stmt>,
        root: Root,
        value: Ref<Expr>,
    ) -> Result<Value<'a>> {
        let target = Target { root, path: List::default() };
        if !matches!(root, Root::Local { .. }) {
            return self.update(at, target, BinaryOp::BitOr, value);
        }
        let value = self.assigning(at, root, |this| this.eval(value))?;
        self.put(at, target, Change::Replace, value.clone()).map(|()| value)
    }

    /// Whether an assignment's value is to be worked out.
    #[inline(always)]
    pub(crate) fn may_start(&mut self, at: Ref<Stmt>, root: Root, change: Change) -> bool {
        let is_waiting = self.cell(root).is_some_and(|(_, cell)| self.is_waiting(cell, at));
        !is_waiting && self.may_assign(at, root, change)
    }

    /// Whether an assignment is still to take effect. Working out its value may have run it ahead.
    #[inline(always)]
    pub(crate) fn may_assign(&mut self, at: Ref<Stmt>, root: Root, change: Change) -> bool {
        let Some((frame, cell)) = self.cell(root) else { return true };
        let is_admitted = self.admit(cell, at, change == Change::Replace);
        if !is_admitted && frame == TOP && change == Change::BuildOn {
            self.note_built_on(cell, at);
        }
        is_admitted
    }

    /// Runs an assignment, during which a read of `root` gives its value so far.
    pub(crate) fn assigning<T>(
        &mut self,
        at: Ref<Stmt>,
        root: Root,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let target = self.cell(root).map(|(_, cell)| cell);
        let outer = std::mem::replace(&mut self.target, target);
        let evaluating =
            target.map(|cell| (cell, std::mem::replace(&mut self.cells[cell].evaluating, at.0)));
        let result = run(self);
        if let Some((cell, outer)) = evaluating {
            self.cells[cell].evaluating = outer;
        }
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

    fn put(
        &mut self,
        at: Ref<Stmt>,
        target: Target,
        change: Change,
        mut value: Value<'a>,
    ) -> Result<()> {
        // While a lambda runs, official KCL takes a schema's assignments for the lambda's own. One that
        // runs ahead leaves the attribute as it is, and the config is not applied after one to a part.
        let is_lambdas = self.context.under_lambda && matches!(target.root, Root::Attribute { .. });
        let is_ahead = self.frames[self.context.frame as usize].ahead.is_some();
        if is_lambdas && is_ahead && change != Change::Part {
            return Ok(());
        }

        let cell = self.cell(target.root).map(|(_, cell)| cell);
        if change == Change::Part {
            let path = self.values(target.path)?;
            let whole = self.read_root(target.root)?;
            cell.map_or(Ok(()), |cell| self.note_early(cell, at, true))?;
            value = self.replace(whole, &path, value, false)?;
        } else if let Some(cell) = cell {
            self.note_early(cell, at, false)?;
        }

        match target.root {
            Root::Local { slot } => {
                self.bindings.bind(slot, value, self.context.frame);
                return Ok(());
            }
            Root::Attribute { .. } if is_lambdas && change == Change::Part => {}
            Root::Attribute { attribute } => value = self.configured(attribute, value, change)?,
            Root::Variable { variable } if change == Change::BuildOn => {
                self.note_built_on(variable as usize, at);
            }
            Root::Variable { .. } => {}
        }
        if let Some(cell) = cell {
            self.store(cell, at, value);
        }
        Ok(())
    }
}
