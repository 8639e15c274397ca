//! Parameters, loop variables, a lambda's variables and a config's keys.
//!
//! Official KCL scopes these dynamically: a binding is seen by all code of its package that runs
//! while it lasts, and hides a variable of that name. So a slot holds the innermost binding of its
//! name, and the bindings that it hides wait on a stack.

use crate::value::Value;

/// Stands for a frame in a binding that every attribute hides.
const NO_FRAME: u32 = u32::MAX - 1;
const UNBOUND: u32 = u32::MAX;

/// No loop is in this round.
const NO_ROUND: u64 = 0;

#[derive(Clone)]
struct Binding<'a> {
    value: Value<'a>,
    /// The frame whose attributes it hides.
    hides: u32,
    /// While this is the current round, the name is a variable when it is written as a key.
    round: u64,
}

pub(crate) struct Bindings<'a> {
    slots: Vec<Binding<'a>>,
    hidden: Vec<(u32, Binding<'a>)>,
    pub(crate) round: u64,
    last_round: u64,
}

impl<'a> Bindings<'a> {
    pub(crate) fn new(slots: usize) -> Self {
        let unbound = Binding { value: Value::Undefined, hides: UNBOUND, round: NO_ROUND };
        Self { slots: vec![unbound; slots], hidden: Vec::new(), round: 1, last_round: 1 }
    }

    /// The value, if it hides the attributes of `frame`. Outside a lambda, a loop variable does
    /// so only in its round.
    #[inline(always)]
    pub(crate) fn over(&self, slot: u32, frame: u32, in_lambda: bool) -> Option<Value<'a>> {
        let binding = &self.slots[slot as usize];
        (binding.hides == frame
            && (in_lambda || binding.round == NO_ROUND || binding.round == self.round))
            .then(|| binding.value.clone())
    }

    pub(crate) fn get(&self, slot: u32) -> Option<Value<'a>> {
        let binding = &self.slots[slot as usize];
        (binding.hides != UNBOUND).then(|| binding.value.clone())
    }

    /// The value, if the name is a variable when it is written as a key.
    pub(crate) fn looped(&self, slot: u32) -> Option<Value<'a>> {
        let binding = &self.slots[slot as usize];
        (binding.round == self.round).then(|| binding.value.clone())
    }

    /// Binds a name over the attributes of `frame`.
    pub(crate) fn bind(&mut self, slot: u32, value: Value<'a>, frame: u32) {
        let binding = &mut self.slots[slot as usize];
        let inner = Binding { value, hides: frame, round: binding.round };
        self.hidden.push((slot, std::mem::replace(binding, inner)));
    }

    /// Binds a name under the attributes of `frame`, unless its last binding was over them.
    pub(crate) fn bind_under(&mut self, slot: u32, value: Value<'a>, frame: u32) {
        let stays_over = self.slots[slot as usize].hides == frame;
        self.bind(slot, value, if stays_over { frame } else { NO_FRAME });
    }

    /// Puts the bindings since a mark under the attributes of `frame`.
    pub(crate) fn put_under(&mut self, frame: u32, mark: usize) {
        for at in mark..self.hidden.len() {
            let slot = self.hidden[at].0;
            let binding = &self.slots[slot as usize];
            if binding.hides == frame {
                self.bind(slot, binding.value.clone(), NO_FRAME);
            }
        }
    }

    pub(crate) fn bind_looped(&mut self, slot: u32, value: Value<'a>, frame: u32) {
        // As in official KCL, an outer loop's variable of this name stops being a key for good.
        self.slots[slot as usize].round = NO_ROUND;
        self.bind(slot, value, frame);
        self.slots[slot as usize].round = self.round;
    }

    /// Makes the loop variables so far plain names when they are written as keys.
    pub(crate) fn next_round(&mut self) {
        self.last_round += 1;
        self.round = self.last_round;
    }

    pub(crate) fn mark(&self) -> usize {
        self.hidden.len()
    }

    /// Ends the bindings since a mark.
    #[inline(always)]
    pub(crate) fn leave(&mut self, mark: usize) {
        while self.hidden.len() > mark
            && let Some((slot, binding)) = self.hidden.pop()
        {
            self.slots[slot as usize] = binding;
        }
    }
}
