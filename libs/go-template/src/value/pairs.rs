//! Maps with keys of any type.

use super::memory::Container;
use crate::Value;

/// A `map[any]any`, in the order of its keys, which are scalars. Only YAML makes one, and nothing
/// changes it.
pub struct Pairs(pub(crate) Vec<(Value, Value)>);

impl Pairs {
    pub(crate) fn get(&self, key: &Value) -> Option<Value> {
        self.0.iter().find(|(own, _)| own.deep_equals(key)).map(|(_, value)| value.clone())
    }
}

impl Container for Pairs {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn for_each_member(&self, visit: &mut dyn FnMut(&Value)) {
        self.0.iter().for_each(|(_, value)| visit(value));
    }

    fn clear(&self) {}
}
