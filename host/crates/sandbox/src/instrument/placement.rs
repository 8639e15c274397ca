//! Finds where a function needs fuel checks.
//!
//! 1. No path through a function runs more than [`MAX_UNCHECKED`] of its instructions without one.
//! 2. No path leads from a call to a return without one.
//!
//! So between two checks lie at most the end of one function and a part of its caller. The second
//! rule adds far fewer checks than one after each call would.
//!
//! One pass sees every path, since the only jumps backwards go to loops, which wasmtime checks.

use std::mem::take;

use wasmparser::{FunctionBody, Operator, Result};

/// Long enough that ordinary code seldom needs a check for it, and short beside a slice.
pub const MAX_UNCHECKED: u32 = 1000;

/// What has run since the last check, on the worst of the paths to some place.
#[derive(Clone, Copy, Default)]
struct Unchecked {
    instructions: u32,
    has_call: bool,
}

impl Unchecked {
    fn join(&mut self, other: Self) {
        self.instructions = self.instructions.max(other.instructions);
        self.has_call |= other.has_call;
    }
}

/// A `block`, `if` or `loop` that has begun.
#[derive(Default)]
struct Block {
    is_loop: bool,
    /// The paths that jump to its end.
    at_end: Unchecked,
    /// For an `if` that is in its first arm, the path that skips that arm.
    at_else: Unchecked,
}

/// The offsets of the instructions before which a valid function needs a check, in order.
pub fn missing_checks(body: &FunctionBody<'_>) -> Result<Vec<usize>> {
    let mut offsets = Vec::new();
    let mut blocks: Vec<Block> = Vec::new();
    let mut unchecked = Unchecked::default();
    let mut labels = Vec::new();
    for item in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = item?;
        read_labels(&operator, &mut labels)?;

        // The outermost label is the function's own.
        let may_return = is_return(&operator)
            || labels.contains(&(blocks.len() as u32))
            || (blocks.is_empty() && matches!(operator, Operator::End));
        if unchecked.instructions >= MAX_UNCHECKED || (may_return && unchecked.has_call) {
            offsets.push(offset);
            unchecked = Unchecked::default();
        }
        unchecked.instructions += 1;

        for label in &labels {
            if let Some(target) = blocks.iter_mut().nth_back(*label as usize)
                && !target.is_loop
            {
                target.at_end.join(unchecked);
            }
        }
        match operator {
            Operator::Block { .. } => blocks.push(Block::default()),
            Operator::If { .. } => blocks.push(Block { at_else: unchecked, ..Block::default() }),
            Operator::Loop { .. } => {
                blocks.push(Block { is_loop: true, ..Block::default() });
                unchecked = Unchecked::default();
            }
            Operator::Else => {
                if let Some(block) = blocks.last_mut() {
                    block.at_end.join(unchecked);
                    unchecked = take(&mut block.at_else);
                }
            }
            Operator::End => {
                if let Some(block) = blocks.pop() {
                    unchecked.join(block.at_end);
                    unchecked.join(block.at_else);
                }
            }
            // The count goes on, since the callee may be the host's, and begin with no check.
            Operator::Call { .. } | Operator::CallIndirect { .. } | Operator::CallRef { .. } => {
                unchecked.has_call = true;
            }
            _ if !falls_through(&operator) => unchecked = Unchecked::default(),
            _ => {}
        }
    }
    Ok(offsets)
}

/// Sets `labels` to those that an instruction may jump to.
fn read_labels(operator: &Operator<'_>, labels: &mut Vec<u32>) -> Result<()> {
    labels.clear();
    match operator {
        Operator::Br { relative_depth }
        | Operator::BrIf { relative_depth }
        | Operator::BrOnNull { relative_depth }
        | Operator::BrOnNonNull { relative_depth }
        | Operator::BrOnCast { relative_depth, .. }
        | Operator::BrOnCastFail { relative_depth, .. } => labels.push(*relative_depth),
        Operator::BrTable { targets } => {
            labels.push(targets.default());
            for label in targets.targets() {
                labels.push(label?);
            }
        }
        _ => {}
    }
    Ok(())
}

/// A tail call counts, since one to the host returns with no check.
fn is_return(operator: &Operator<'_>) -> bool {
    matches!(
        operator,
        Operator::Return
            | Operator::ReturnCall { .. }
            | Operator::ReturnCallIndirect { .. }
            | Operator::ReturnCallRef { .. }
    )
}

fn falls_through(operator: &Operator<'_>) -> bool {
    !is_return(operator)
        && !matches!(
            operator,
            Operator::Br { .. } | Operator::BrTable { .. } | Operator::Unreachable
        )
}
