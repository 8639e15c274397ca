use bulkhead_shares::{CacheStats, FairCache, Tenant};

async fn fill(cache: &FairCache<u32, u32>, tenant: &str, keys: std::ops::Range<u32>) {
    Tenant::new(tenant).scope(async { keys.for_each(|key| cache.insert(key, key, 1)) }).await;
}

fn kept(cache: &FairCache<u32, u32>, keys: std::ops::Range<u32>) -> Vec<u32> {
    keys.filter_map(|key| cache.get(&key)).collect()
}

#[tokio::test]
async fn a_flood_costs_a_smaller_holder_nothing() {
    let cache = FairCache::new(10);
    fill(&cache, "quiet", 0..4).await;
    fill(&cache, "noisy", 100..1000).await;
    assert_eq!(kept(&cache, 0..1000), [0, 1, 2, 3, 994, 995, 996, 997, 998, 999]);
}

#[tokio::test]
async fn a_newcomer_gets_room_from_the_largest_holders_least_used() {
    let cache = FairCache::new(6);
    fill(&cache, "early", 0..6).await;
    cache.get(&0);
    fill(&cache, "late", 10..12).await;
    assert_eq!(kept(&cache, 0..20), [0, 3, 4, 5, 10, 11]);
}

#[test]
fn weights_follow_replacement_and_removal() {
    let cache = FairCache::new(10);
    cache.insert("a", 1, 4);
    cache.insert("a", 2, 5);
    assert_eq!(cache.get_or_insert_with("a", 1, || 3), 2);
    assert_eq!(cache.get_or_insert_with("too heavy", 11, || 4), 4);
    assert_eq!(cache.stats(), CacheStats { hits: 1, misses: 1, weight: 5 });
    assert_eq!((cache.remove(&"a"), cache.stats().weight), (Some(2), 0));
}
