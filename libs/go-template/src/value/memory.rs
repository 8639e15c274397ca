//! What counting references leaves to do: to grow large buffers, and free deep values and cycles.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use crate::Value;

/// A larger buffer grows by an eighth. Doubling would fail once it fills half of the memory.
const MAX_DOUBLED_BYTES: usize = 1 << 20;

/// How many containers inside each other are freed by recursion.
const MAX_DROP_DEPTH: usize = 32;

/// How many values a quick look passes to rule out a new cycle. Most stored values are smaller.
const QUICK_LOOK: usize = 64;

/// A search for cycles waits for this many more suspects, and for one more for each
/// [`MEMBERS_PER_SUSPECT`] live members that the last search passed. So all take linear time.
const MIN_NEW_SUSPECTS: usize = 32;
const MEMBERS_PER_SUSPECT: usize = 4;

thread_local! {
    static DROP_DEPTH: Cell<usize> = const { Cell::new(0) };
    static POSTPONED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
    /// The containers that took a member which may lead back to them. Every cycle has one.
    static SUSPECTS: RefCell<Vec<Weak<dyn Container>>> = const { RefCell::new(Vec::new()) };
    static NEXT_SEARCH: Cell<usize> = const { Cell::new(MIN_NEW_SUSPECTS) };
}

/// What holds values, and so can be part of a cycle.
pub trait Container {
    fn count(&self) -> usize;

    fn for_each_member(&self, visit: &mut dyn FnMut(&Value));

    /// Lets go of the members, if it can change.
    fn clear(&self);
}

/// Makes room for more items.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize) {
    if buffer.capacity() - buffer.len() < more {
        grow(buffer, more);
    }
}

#[cold]
fn grow<T>(buffer: &mut Vec<T>, more: usize) {
    if size_of_val(buffer.as_slice()) < MAX_DOUBLED_BYTES {
        buffer.reserve(more);
    } else {
        buffer.reserve_exact(more.max(buffer.len() / 8));
    }
}

/// Drops a container's members with a bounded stack, however deep they nest.
pub fn release(members: impl Any) {
    let depth = DROP_DEPTH.get();
    if depth == MAX_DROP_DEPTH {
        return POSTPONED.with_borrow_mut(|postponed| postponed.push(Box::new(members)));
    }
    DROP_DEPTH.set(depth + 1);
    drop(members);
    if depth == 0 {
        while let Some(members) = POSTPONED.with_borrow_mut(Vec::pop) {
            drop(members);
        }
    }
    DROP_DEPTH.set(depth);
}

/// Notes that a container takes a member, and now and then frees the cycles that nothing holds.
pub fn watch<T: Container + 'static>(container: &Rc<T>, member: &Value) {
    let is_suspect = Rc::weak_count(container) > 0;
    let mut budget = QUICK_LOOK;
    if is_suspect || !may_lead_to(member, Rc::as_ptr(container).addr(), &mut budget) {
        return;
    }
    let container: Weak<T> = Rc::downgrade(container);
    SUSPECTS.with_borrow_mut(|suspects| {
        suspects.push(container);
        if suspects.len() >= NEXT_SEARCH.get() {
            let live_members = free_cycles(suspects);
            suspects.retain(|suspect| suspect.strong_count() > 0);
            NEXT_SEARCH.set(suspects.len() + MIN_NEW_SUSPECTS + live_members / MEMBERS_PER_SUSPECT);
        }
    });
}

fn may_lead_to(value: &Value, target: usize, budget: &mut usize) -> bool {
    let Some(container) = value.container() else { return false };
    if address(&container) == target || container.count() > *budget {
        return true;
    }
    *budget -= container.count();
    let mut may_lead = false;
    container
        .for_each_member(&mut |member| may_lead = may_lead || may_lead_to(member, target, budget));
    may_lead
}

struct Reached {
    container: Rc<dyn Container>,
    /// How many of its references are those of the search, or of other containers that it reached.
    references: usize,
}

fn address(container: &Rc<dyn Container>) -> usize {
    Rc::as_ptr(container).addr()
}

/// Trial deletion: a container with references that the search cannot account for is held from
/// outside. What no such container leads to is garbage. Returns the count of live members.
fn free_cycles(suspects: &[Weak<dyn Container>]) -> usize {
    let mut reached = reach(suspects);
    let held = reached.extract_if(.., |_, own| Rc::strong_count(&own.container) > own.references);
    let mut live: Vec<_> = held.map(|(_, own)| own.container).collect();
    let mut live_members = 0;
    while let Some(container) = live.pop() {
        container.for_each_member(&mut |member| {
            live_members += 1;
            let inner = member.container().and_then(|inner| reached.remove(&address(&inner)));
            live.extend(inner.map(|inner| inner.container));
        });
    }
    for garbage in reached.values() {
        garbage.container.clear();
    }
    live_members
}

/// The suspects and all that they lead to, by address.
fn reach(suspects: &[Weak<dyn Container>]) -> BTreeMap<usize, Reached> {
    let first_seen = |container| Reached { container, references: 1 };
    let mut pending: Vec<_> = suspects.iter().filter_map(Weak::upgrade).collect();
    let mut reached = BTreeMap::new();
    for suspect in &pending {
        reached.insert(address(suspect), first_seen(suspect.clone()));
    }
    while let Some(container) = pending.pop() {
        container.for_each_member(&mut |member| {
            let Some(inner) = member.container() else { return };
            let entry = reached.entry(address(&inner)).or_insert_with(|| {
                pending.push(inner.clone());
                first_seen(inner)
            });
            entry.references += 1;
        });
    }
    reached
}
