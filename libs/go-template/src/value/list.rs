//! Slices.

use std::cell::Cell;

use crate::{Arena, Value};

/// The type of a slice's items.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListKind {
    /// `[]any`.
    Any,
    /// `[]string`.
    Strings,
    /// `[]int`.
    Ints,
    /// `[][]any`.
    Lists,
}

impl ListKind {
    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Any => "[]interface {}",
            Self::Strings => "[]string",
            Self::Ints => "[]int",
            Self::Lists => "[][]interface {}",
        }
    }
}

/// A slice.
pub struct List<'a> {
    kind: ListKind,
    nil: bool,
    length: usize,
    /// The items, then room for more.
    slots: &'a [Cell<Value<'a>>],
    /// Whether a longer list has taken that room.
    extended: Cell<bool>,
}

impl<'a> List<'a> {
    fn new(kind: ListKind, slots: &'a [Cell<Value<'a>>], length: usize) -> Self {
        Self { kind, nil: false, length, slots, extended: Cell::new(false) }
    }

    /// A slice of these items.
    pub fn of(
        arena: &'a Arena,
        kind: ListKind,
        items: impl IntoIterator<Item = Value<'a>>,
    ) -> Value<'a> {
        let slots =
            bumpalo::collections::Vec::from_iter_in(items.into_iter().map(Cell::new), arena)
                .into_bump_slice();
        Value::List(arena.alloc(Self::new(kind, slots, slots.len())))
    }

    /// A nil slice, which is empty, and `null` in JSON.
    pub fn nil(arena: &'a Arena, kind: ListKind) -> Value<'a> {
        Value::List(arena.alloc(Self { nil: true, ..Self::new(kind, &[], 0) }))
    }

    /// The type of its items.
    pub fn kind(&self) -> ListKind {
        self.kind
    }

    /// Whether it is a nil slice.
    pub fn is_nil(&self) -> bool {
        self.nil
    }

    /// Its items.
    pub fn items(
        &self,
    ) -> impl DoubleEndedIterator<Item = Value<'a>> + ExactSizeIterator + use<'a> {
        self.slots().iter().map(Cell::get)
    }

    /// Its items, to change in place.
    pub fn slots(&self) -> &'a [Cell<Value<'a>>] {
        &self.slots[..self.length]
    }

    /// A part that shares its items; `None` if that is out of range.
    pub fn slice(&self, arena: &'a Arena, range: std::ops::Range<usize>) -> Option<Value<'a>> {
        let slots = self.slots().get(range)?;
        Some(Value::List(arena.alloc(Self::new(self.kind, slots, slots.len()))))
    }

    /// A `[]any` with one more item. Appending in a loop takes linear time and memory.
    pub fn append(&self, arena: &'a Arena, item: Value<'a>) -> Value<'a> {
        let mut slots = self.slots;
        if self.length == slots.len() || self.extended.replace(true) {
            let copy = |index| Cell::new(self.slots().get(index).map_or(Value::Nil, Cell::get));
            slots = arena.alloc_slice_fill_with(self.length * 2 + 1, copy);
        }
        slots[self.length].set(item);
        Value::List(arena.alloc(Self::new(ListKind::Any, slots, self.length + 1)))
    }
}
