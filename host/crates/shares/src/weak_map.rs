//! A map whose values live only while someone else holds them.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub struct WeakMap<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K, V> Default for WeakMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> WeakMap<K, V> {
    /// The value that others hold under a key, or else a new one.
    pub fn get_or_insert_with(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        self.get_or_replace(key, |_| true, make)
    }

    /// The same, but a value that is no longer usable is replaced too.
    pub fn get_or_replace(
        &self,
        key: K,
        is_usable: impl FnOnce(&V) -> bool,
        make: impl FnOnce() -> V,
    ) -> Arc<V> {
        let mut map = self.0.lock();
        if let Some(value) = map.get(&key).and_then(Weak::upgrade)
            && is_usable(&value)
        {
            return value;
        }
        // Sweeping only when the map would grow keeps the cost of an insertion constant.
        if map.len() == map.capacity() {
            map.retain(|_, value| value.strong_count() > 0);
        }
        let value = Arc::new(make());
        map.insert(key, Arc::downgrade(&value));
        value
    }
}
