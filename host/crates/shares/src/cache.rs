//! A cache that one tenant cannot flush for the others.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Tenant;

/// A cache of bounded weight. Any tenant may read an entry; it counts against the one that put it in.
///
/// The tenant that holds most makes the room, with what was least recently used of its own.
pub struct FairCache<K, V>(Mutex<Entries<K, V>>);

/// What a cache holds, and how it has served.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CacheStats {
    /// Lookups that found an entry.
    pub hits: u64,
    /// Lookups that found none.
    pub misses: u64,
    /// The weight of all entries.
    pub weight: u64,
}

struct Entries<K, V> {
    capacity: u64,
    stats: CacheStats,
    by_key: HashMap<K, Entry<V>>,
    owners: HashMap<Arc<str>, Owner<K>>,
    clock: u64,
}

struct Entry<V> {
    value: V,
    weight: u64,
    owner: Arc<str>,
    /// Its key in its owner's order. A lookup leaves that alone so as to stay cheap, and `evict`
    /// brings it up to date.
    ordered_at: u64,
    used_at: u64,
}

struct Owner<K> {
    weight: u64,
    order: BTreeMap<u64, K>,
}

impl<K: Hash + Eq + Clone, V: Clone> FairCache<K, V> {
    /// An empty cache, whose entries may weigh this much together.
    pub fn new(capacity: u64) -> Self {
        Self(Mutex::new(Entries {
            capacity,
            stats: CacheStats::default(),
            by_key: HashMap::new(),
            owners: HashMap::new(),
            clock: 0,
        }))
    }

    /// The value under a key.
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.lock().get(key)
    }

    /// Keeps a value for the current tenant, in place of any under the key.
    pub fn insert(&self, key: K, value: V, weight: u64) {
        let _dropped_after_the_lock = self.0.lock().insert(key, value, weight);
    }

    /// The value under a key, or else a new one. `make` runs under the lock: for slow work, keep a
    /// cell and fill it afterwards.
    pub fn get_or_insert_with(&self, key: K, weight: u64, make: impl FnOnce() -> V) -> V {
        let mut entries = self.0.lock();
        if let Some(value) = entries.get(&key) {
            return value;
        }
        let value = make();
        let _dropped_after_the_lock = entries.insert(key, value.clone(), weight);
        drop(entries);
        value
    }

    /// Takes a key out.
    pub fn remove(&self, key: &K) -> Option<V> {
        self.0.lock().remove(key)
    }

    /// What it holds, and how it has served.
    pub fn stats(&self) -> CacheStats {
        self.0.lock().stats
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Entries<K, V> {
    fn get<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let Some(entry) = self.by_key.get_mut(key) else {
            self.stats.misses += 1;
            return None;
        };
        self.stats.hits += 1;
        self.clock += 1;
        entry.used_at = self.clock;
        Some(entry.value.clone())
    }

    /// Returns the values that had to go.
    fn insert(&mut self, key: K, value: V, weight: u64) -> Vec<V> {
        let mut gone = Vec::from_iter(self.remove(&key));
        if weight > self.capacity {
            return gone;
        }
        self.clock += 1;
        let owner = Tenant::current().key().clone();
        let now = self.clock;
        let new_owner = || Owner { weight: 0, order: BTreeMap::new() };
        let holding = self.owners.entry(owner.clone()).or_insert_with(new_owner);
        holding.weight += weight;
        holding.order.insert(now, key.clone());
        self.stats.weight += weight;
        self.by_key.insert(key, Entry { value, weight, owner, ordered_at: now, used_at: now });
        while self.stats.weight > self.capacity {
            gone.extend(self.evict());
        }
        gone
    }

    fn evict(&mut self) -> Option<V> {
        // Of equal holders, the one with the oldest entry.
        let rank = |owner: &&mut Owner<K>| {
            (owner.weight, std::cmp::Reverse(owner.order.keys().next().copied()))
        };
        let order = &mut self.owners.values_mut().max_by_key(rank)?.order;
        loop {
            let (_, key) = order.pop_first()?;
            let entry = self.by_key.get_mut(&key)?;
            if entry.used_at == entry.ordered_at {
                return self.remove(&key);
            }
            entry.ordered_at = entry.used_at;
            order.insert(entry.ordered_at, key);
        }
    }

    fn remove(&mut self, key: &K) -> Option<V> {
        let entry = self.by_key.remove(key)?;
        self.stats.weight -= entry.weight;
        let owner = self.owners.get_mut(&entry.owner)?;
        owner.weight -= entry.weight;
        owner.order.remove(&entry.ordered_at);
        if owner.order.is_empty() {
            self.owners.remove(&entry.owner);
        }
        Some(entry.value)
    }
}
