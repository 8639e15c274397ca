//! Slices.

use std::cell::{Ref, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::memory::{self, Container};
use crate::Value;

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
#[derive(Clone)]
pub struct List {
    pub(super) array: Rc<Array>,
    range: Range<usize>,
}

/// The items that slices share.
pub(super) struct Array {
    kind: ListKind,
    nil: bool,
    items: RefCell<Vec<Value>>,
}

impl List {
    fn new(kind: ListKind, nil: bool, items: Vec<Value>) -> Self {
        let range = 0..items.len();
        Self { array: Rc::new(Array { kind, nil, items: RefCell::new(items) }), range }
    }

    /// A slice of these items.
    pub fn of(kind: ListKind, items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(Self::new(kind, false, Vec::from_iter(items)))
    }

    /// A nil slice, which is empty, and `null` in JSON.
    pub fn nil(kind: ListKind) -> Value {
        Value::List(Self::new(kind, true, Vec::new()))
    }

    /// The type of its items.
    pub fn kind(&self) -> ListKind {
        self.array.kind
    }

    /// Whether it is a nil slice.
    pub fn is_nil(&self) -> bool {
        self.array.nil
    }

    /// How many items it has.
    pub fn count(&self) -> usize {
        self.range.len()
    }

    /// Its items. No template may run while they are borrowed.
    pub fn items(&self) -> Ref<'_, [Value]> {
        Ref::map(self.array.items.borrow(), |items| &items[self.range.clone()])
    }

    /// Replaces its items, in every slice that shares them, by values that hold no others.
    pub(crate) fn overwrite(&self, items: impl IntoIterator<Item = Value>) {
        let mut slots = self.array.items.borrow_mut();
        slots[self.range.clone()].iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
    }

    /// A part that shares its items; `None` if that is out of range.
    pub(crate) fn slice(&self, part: Range<usize>) -> Option<Value> {
        self.items().get(part.clone())?;
        let range = self.range.start + part.start..self.range.start + part.end;
        Some(Value::List(Self { array: self.array.clone(), range }))
    }

    /// A `[]any` with one more item. Appending in a loop takes linear time.
    pub(crate) fn append(&self, item: Value) -> Value {
        let is_whole = self.count() == self.array.count();
        if !is_whole || self.is_nil() || self.kind() != ListKind::Any {
            return Self::of(ListKind::Any, self.items().iter().cloned().chain([item]));
        }
        memory::watch(&self.array, &item);
        let mut items = self.array.items.borrow_mut();
        memory::reserve(&mut items, 1);
        items.push(item);
        Value::List(Self { array: self.array.clone(), range: 0..items.len() })
    }
}

impl Container for Array {
    fn count(&self) -> usize {
        self.items.borrow().len()
    }

    fn for_each_member(&self, visit: &mut dyn FnMut(&Value)) {
        self.items.borrow().iter().for_each(visit);
    }

    fn clear(&self) {
        memory::release(self.items.take());
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        self.clear();
    }
}
