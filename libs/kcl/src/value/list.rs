//! Lists.

use std::cell::{Ref, RefCell, RefMut};
use std::fmt;
use std::rc::Rc;

use crate::value::Value;
use crate::value::release::{Holder, release};

/// A list. A clone is the same list.
#[derive(Clone, Default)]
pub struct List<'a>(pub(super) Rc<Items<'a>>);

#[derive(Default)]
pub(super) struct Items<'a>(pub(super) RefCell<Vec<Value<'a>>>);

impl<'a> List<'a> {
    /// The items. Nothing can change the list while they are borrowed.
    #[inline]
    pub fn items(&self) -> Ref<'_, [Value<'a>]> {
        Ref::map(self.0.0.borrow(), Vec::as_slice)
    }

    /// The items, to change them for all who hold the list.
    #[inline]
    pub(crate) fn items_mut(&self) -> RefMut<'_, Vec<Value<'a>>> {
        self.0.0.borrow_mut()
    }

    /// How many items it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.items().len()
    }

    /// Whether it has no items.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.items().is_empty()
    }

    /// One item.
    #[inline]
    pub fn get(&self, at: usize) -> Option<Value<'a>> {
        self.items().get(at).cloned()
    }

    /// Each item as it is when its turn comes. Items that are added meanwhile get no turn.
    pub fn iter(&self) -> impl Iterator<Item = Value<'a>> {
        (0..self.len()).map_while(|at| self.get(at))
    }

    /// Whether both are the same list.
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    #[inline]
    pub(crate) fn is_shared(&self) -> bool {
        Rc::strong_count(&self.0) > 1
    }

    /// Becomes a list of its own with the same items, unless nobody else holds it.
    #[inline]
    pub(crate) fn detach(&mut self) {
        if self.is_shared() {
            let items = self.items().to_vec();
            *self = items.into();
        }
    }
}

impl<'a> From<Vec<Value<'a>>> for List<'a> {
    #[inline]
    fn from(items: Vec<Value<'a>>) -> Self {
        Self(Rc::new(Items(RefCell::new(items))))
    }
}

impl<'a> Holder<'a> for Vec<Value<'a>> {
    fn give_up(&mut self, parts: &mut Vec<Value<'a>>) {
        parts.append(self);
    }
}

impl Drop for Items<'_> {
    fn drop(&mut self) {
        release(self.0.get_mut());
    }
}

impl fmt::Debug for List<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
