//! Frees values of any depth. A program can nest a million lists, and a plain drop would recurse
//! as deep.

use std::cell::Cell;
use std::rc::Rc;

use crate::value::{Function, Value};

/// Drops recurse this deep, which is fastest, and go on in a loop from there.
const MAX_RECURSION: u32 = 64;

thread_local! {
    static RECURSION: Cell<u32> = const { Cell::new(0) };
}

/// What holds values.
pub(super) trait Holder<'a>: Default {
    /// Moves all its values out.
    fn give_up(&mut self, parts: &mut Vec<Value<'a>>);
}

/// Drops all that a holder holds.
#[inline(always)]
pub(super) fn release<'a>(holder: &mut impl Holder<'a>) {
    let depth = RECURSION.get();
    if depth == MAX_RECURSION {
        return release_in_a_loop(holder);
    }
    RECURSION.set(depth + 1);
    drop(std::mem::take(holder));
    RECURSION.set(depth);
}

#[cold]
fn release_in_a_loop<'a>(holder: &mut impl Holder<'a>) {
    let mut parts = Vec::new();
    holder.give_up(&mut parts);
    while let Some(mut part) = parts.pop() {
        match &mut part {
            Value::List(list) => {
                if let Some(items) = Rc::get_mut(&mut list.0) {
                    items.0.get_mut().give_up(&mut parts);
                }
            }
            Value::Dict(dict) => {
                if let Some(body) = Rc::get_mut(&mut dict.0) {
                    body.content.get_mut().give_up(&mut parts);
                }
            }
            Value::Function(function) => {
                if let Some(Function::Closure(closure)) = Rc::get_mut(function) {
                    closure.captured.give_up(&mut parts);
                }
            }
            _ => {}
        }
    }
}
